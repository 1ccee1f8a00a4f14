"""Pieces of a file's text with their offsets, so that markup can be edited wherever it is."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

BOM = "\ufeff"
_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n)|([^\r\n]+)")


class TextEdit(NamedTuple):
    """A replacement of a file's characters from `start` to `end`, within one line."""

    start: int
    end: int
    text: str


class LinePart(NamedTuple):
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

    def cut(self, begin: int, end: int | None = None) -> "LinePart":
        return LinePart(self.start + min(begin, len(self.text)), self.text[begin:end])

    def stripped(self) -> "LinePart":
        return self.cut(len(self.text) - len(self.text.lstrip()), len(self.text.rstrip()))

    def edited(self, edits: Iterable[TextEdit]) -> str:
        """The text after those of `edits` that fall in this line."""
        text = self.text
        for start, end, new in sorted(edits, reverse=True):
            if self.start <= start and end <= self.end:
                text = text[: start - self.start] + new + text[end - self.start :]
        return text


def split_lines(text: str, start: int = 0, end: int | None = None) -> list[LinePart]:
    start = start or int(text.startswith(BOM))
    matches = _LINE.finditer(text, start, len(text) if end is None else end)
    return [LinePart(match.start(), match[1] or match[2] or "") for match in matches]


def dedented(lines: Sequence[LinePart]) -> list[LinePart]:
    margins = [line.stripped().start - line.start for line in lines if not line.blank]
    margin = min(margins, default=0)
    return [line.cut(margin) for line in lines]


class Paragraph:
    """Lines that are read as one string, such as a paragraph, without their indentation."""

    def __init__(self, lines: Iterable[LinePart]) -> None:
        self.lines = [line.stripped() for line in lines]
        self.text = "\n".join(line.text for line in self.lines)
        self._starts = [0, *accumulate(len(line.text) + 1 for line in self.lines)]

    def offset(self, index: int) -> int:
        """Where a character of `text` is in the file."""
        row = bisect_right(self._starts, index) - 1
        return self.lines[row].start + index - self._starts[row]

    def span(self, begin: int, end: int) -> "TextRange":
        pieces = (
            line.cut(max(begin - start, 0), end - start)
            for line, start in zip(self.lines, self._starts, strict=False)
            if start < end and begin <= start + len(line.text)
        )
        return TextRange(tuple(pieces))


@dataclass(frozen=True)
class TextRange:
    """The characters of one construct, line by line."""

    pieces: tuple[LinePart, ...]

    @property
    def start(self) -> int:
        return self.pieces[0].start

    @property
    def text(self) -> str:
        return "\n".join(piece.text for piece in self.pieces)

    def replace(self, text: str) -> Iterator[TextEdit]:
        """The edits that put `text` in place of this range.

        If `text` has fewer lines, its last line still goes where the range ends, so that it stays
        next to what follows.
        """
        *first, last = text.split("\n")
        rows = [*first, *[""] * (len(self.pieces) - len(first) - 1), last]
        for piece, row in zip(self.pieces, rows, strict=True):
            yield TextEdit(piece.start, piece.end, row)
