"""Markup as it lies in a file: behind `#`, inside quotes, or in a table's cell."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

BOM = "\ufeff"
_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n)|([^\r\n]+)")


class Edit(NamedTuple):
    """Put `text` in place of a file's characters from `start` to `end`, within one line."""

    start: int
    end: int
    text: str


class Line(NamedTuple):
    """A line, or a part of one, and its offset in the file."""

    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def blank(self) -> bool:
        return not self.text.strip()

    @property
    def indent(self) -> int:
        return self.column(len(self.text) - len(self.text.lstrip()))

    def column(self, index: int) -> int:
        return len(self.text[:index].expandtabs())

    def cut(self, begin: int, end: int | None = None) -> "Line":
        return Line(self.start + min(begin, len(self.text)), self.text[begin:end])

    def stripped(self) -> "Line":
        return self.cut(len(self.text) - len(self.text.lstrip()), len(self.text.rstrip()))

    def edited(self, edits: Iterable[Edit]) -> str:
        """The text after those of `edits` that fall in this line."""
        text = self.text
        for start, end, new in sorted(edits, reverse=True):
            if self.start <= start and end <= self.end:
                text = text[: start - self.start] + new + text[end - self.start :]
        return text


def split_lines(text: str, start: int = 0, end: int | None = None) -> list[Line]:
    start = start or int(text.startswith(BOM))
    matches = _LINE.finditer(text, start, len(text) if end is None else end)
    return [Line(match.start(), match[1] or match[2] or "") for match in matches]


def dedented(lines: Sequence[Line]) -> list[Line]:
    margin = min(
        (line.stripped().start - line.start for line in lines if not line.blank), default=0
    )
    return [line.cut(margin) for line in lines]


class Run:
    """Lines that are read as one string, such as a paragraph, without their indentation."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self.lines = [line.stripped() for line in lines]
        self.text = "\n".join(line.text for line in self.lines)
        self._starts = [0, *accumulate(len(line.text) + 1 for line in self.lines)]

    def offset(self, index: int) -> int:
        """Where a character of `text` is in the file."""
        row = bisect_right(self._starts, index) - 1
        return self.lines[row].start + index - self._starts[row]

    def span(self, begin: int, end: int) -> "Span":
        return Span(
            tuple(
                line.cut(max(begin - start, 0), end - start)
                for line, start in zip(self.lines, self._starts, strict=False)
                if start < end and begin <= start + len(line.text)
            )
        )


@dataclass(frozen=True)
class Span:
    """The characters of one construct, line by line."""

    pieces: tuple[Line, ...]

    @property
    def start(self) -> int:
        return self.pieces[0].start

    @property
    def text(self) -> str:
        return "\n".join(piece.text for piece in self.pieces)

    def replace(self, text: str) -> Iterator[Edit]:
        """`text` may have fewer lines. Its last stays with whatever follows the span."""
        *first, last = text.split("\n")
        rows = [*first, *[""] * (len(self.pieces) - len(first) - 1), last]
        for piece, row in zip(self.pieces, rows, strict=True):
            yield Edit(piece.start, piece.end, row)
