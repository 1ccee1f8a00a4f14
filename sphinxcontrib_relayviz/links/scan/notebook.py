"""A Jupyter notebook as a text that is made of its prose cells, and written back into its JSON."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import RelayvizError
from . import rst
from .markup import Markup, Syntax
from .source import FileKind, SourceFile
from .text import BOM, LinePart, split_lines

_REST_TYPES = ("text/restructuredtext", "text/x-rst")
_DECODER = json.JSONDecoder()
_GAP = re.compile(r"[\s,:]*")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
#: One character of a JSON string, as it is spelled there.
_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|.")


class _JsonValue(NamedTuple):
    """A value, and the offsets between which it is written."""

    value: Any
    start: int
    end: int


class _ProseCell(NamedTuple):
    """A cell's `source`, and the strings that it consists of."""

    source: _JsonValue
    strings: list[_JsonValue]
    is_rest: bool

    @property
    def text(self) -> str:
        return "".join(each.value for each in self.strings)


class NotebookFile(SourceFile):
    """A notebook whose `text` is its Markdown cells and, under nbsphinx, its raw reST cells."""

    def __init__(self, path: Path, syntax: Syntax) -> None:
        super().__init__(path, FileKind.MARKDOWN, "utf-8", syntax)
        self._json = self.text
        try:
            self.metadata = dict(json.loads(self._json.removeprefix(BOM)).get("metadata", {}))
            self._cells = list(self._prose_cells())
            texts = [cell.text for cell in self._cells]
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise RelayvizError(f"{path}: not a notebook of format 4: {error!r}") from error
        #: The line that ends each cell in the text, and occurs in none.
        self._cell_end = "\0" * (1 + sum(text.count("\0") for text in texts))
        texts = [f"{text}\n{self._cell_end}\n" for text in texts]
        self.text = "".join(texts)
        self._starts = [0, *accumulate(map(len, texts))]

    def encode(self, text: str) -> bytes:
        written = self._json
        parts = list(zip(self._cells, text.split(f"{self._cell_end}\n")[:-1], strict=True))
        for cell, new in reversed(parts):
            if new != f"{cell.text}\n":
                # After a removal, the cell's last line may bring its own kind of line end.
                source = self._source(cell, re.sub(r"\r?\n\Z", "", new))
                written = written[: cell.source.start] + source + written[cell.source.end :]
        return super().encode(written)

    def position(self, offset: int) -> tuple[int, int]:
        number = bisect_right(self._starts, offset) - 1
        cell, index = self._cells[number], offset - self._starts[number]
        start = cell.source.start
        for string in cell.strings:
            if index < len(string.value):
                start = string.start + 1 + len("".join(self._characters(string)[:index]))
                break
            index -= len(string.value)
        return self._json.count("\n", 0, start) + 1, start - self._json.rfind("\n", 0, start)

    def _scan(self, found: Markup) -> None:
        from . import markdown  # only a project with Markdown has its parser

        cells = []
        for cell, start in zip(self._cells, self._starts, strict=False):
            lines = split_lines(self.text, start, start + len(cell.text))
            if cell.is_rest:
                rst.scan(lines, found)
            else:  # a rule on the first line would open front matter
                cells.append([LinePart(start, ""), *lines])
        # pandoc is given one cell at a time, so there a definition holds only in its own cell.
        for passages in [cells] if self.syntax is Syntax.MYST else ([each] for each in cells):
            markdown.scan(passages, found, self.syntax)
        found.headings.sort(key=lambda each: each[0].title.start)

    def _ends_block(self, text: str) -> bool:
        return text == self._cell_end or super()._ends_block(text)

    def _prose_cells(self) -> Iterator[_ProseCell]:
        for cell in self._children(self._member(self._json.index("{"), "cells").start):
            kind, metadata = cell.value["cell_type"], cell.value.get("metadata", {})
            is_rest = kind == "raw" and metadata.get("raw_mimetype", "").lower() in _REST_TYPES
            if self.syntax is Syntax.MYST:
                is_shown = {"remove-cell", "remove_cell"}.isdisjoint(metadata.get("tags", ()))
            else:
                is_shown = metadata.get("nbsphinx") != "hidden"
            if is_shown and (kind == "markdown" or (is_rest and self.syntax is Syntax.PANDOC)):
                source = self._member(cell.start, "source")
                is_list = isinstance(source.value, list)
                strings = list(self._children(source.start)) if is_list else [source]
                yield _ProseCell(source, strings, is_rest)

    def _children(self, start: int) -> Iterator[_JsonValue]:
        """The items of the array at `start`, or the keys and values of the object, in turn."""
        end = start + 1
        while (gap := _GAP.match(self._json, end)) and self._json[gap.end()] not in "]}":
            value, end = _DECODER.raw_decode(self._json, gap.end())
            yield _JsonValue(value, gap.end(), end)

    def _member(self, start: int, name: str) -> _JsonValue:
        children = self._children(start)
        return {key.value: value for key, value in zip(children, children, strict=True)}[name]

    def _characters(self, string: _JsonValue) -> list[str]:
        return _CHARACTER.findall(self._json, string.start + 1, string.end - 1)

    def _source(self, cell: _ProseCell, text: str) -> str:
        """The JSON for the cell's new text, in the layout and with the escapes of the old."""
        spelled = [each for string in cell.strings for each in self._characters(string)]
        old, new = _LINE.findall(cell.text), _LINE.findall(text)
        starts, lines = [0, *accumulate(map(len, old))], []
        for tag, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if tag == "equal":
                lines += ["".join(spelled[starts[n] : starts[n + 1]]) for n in range(i, j)]
                continue
            # Tools differ in what they escape, such as `é` or `<`. The nearest example decides.
            spelling = dict(zip(cell.text, spelled, strict=True))
            spelling.update(zip("".join(old[i:j]), spelled[starts[i] : starts[j]], strict=True))
            lines += ["".join(spelling.get(c) or self._spell(c) for c in line) for line in new[k:m]]
        if not isinstance(cell.source.value, list):
            return f'"{"".join(lines)}"'
        first, last = cell.strings[0], cell.strings[-1]
        opening = self._json[cell.source.start : first.start]
        comma = (
            f",{opening[1:]}" if first is last else self._json[first.end : cell.strings[1].start]
        )
        strings = comma.join(f'"{line}"' for line in lines)
        return opening + strings + self._json[last.end : cell.source.end] if lines else "[]"

    def _spell(self, character: str) -> str:
        is_escaped = not character.isascii() and self._json.isascii() and "\\u" in self._json
        return json.dumps(character, ensure_ascii=is_escaped)[1:-1]
