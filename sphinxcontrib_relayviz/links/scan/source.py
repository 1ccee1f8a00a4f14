"""A file that people write, kept exactly as it was saved."""

import codecs
import io
import re
import tokenize
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from enum import Enum
from functools import cached_property
from pathlib import Path

from ...errors import RelayvizError
from . import python, rst
from .markup import Markup, Syntax
from .text import LinePart, TextEdit, TextRange, split_lines
from .wrapping import Wrapper

_LONGEST_HEADER = 2000
_OPT_OUT = re.compile(r"(?:\.\.|#|%|<!--)\s*relayviz:\s*ignore\b(?:\s*-->)?")


class FileKind(Enum):
    """A kind of file. The value matches a line that its markup takes as blank."""

    REST = r"\s*"
    MARKDOWN = r"[\s>]*"
    GALLERY_SCRIPT = r"#?\s*"
    MODULE = r"[ \t]*"


class SourceFile:
    """A file's bytes, its text, and the markup in that text."""

    def __init__(self, path: Path, kind: FileKind, encoding: str, syntax: Syntax) -> None:
        self.path, self.kind, self.syntax = path, kind, syntax
        try:
            self.saved = path.read_bytes()
            if self.is_python:
                encoding, _ = tokenize.detect_encoding(io.BytesIO(self.saved).readline)
            # A byte order mark stays in the text, and so is written back.
            self._encoding = codecs.lookup(encoding).name.removesuffix("-sig")
            if self._encoding == "utf-16":  # That codec would write this machine's byte order.
                self._encoding += "-be" if self.saved.startswith(codecs.BOM_UTF16_BE) else "-le"
            self.text = self.saved.decode(self._encoding, "surrogateescape")
        except (OSError, SyntaxError, UnicodeError) as error:
            raise RelayvizError(f"{path}: cannot be read: {error}") from error

    @property
    def is_python(self) -> bool:
        return self.kind in (FileKind.GALLERY_SCRIPT, FileKind.MODULE)

    @property
    def is_notebook(self) -> bool:
        return self.path.suffix == ".ipynb" or "jupytext:" in self.text[:_LONGEST_HEADER]

    def editor_lines(self, content: bytes) -> list[str]:
        """The lines of some version of this file, as `position` counts them."""
        return [
            line.text for line in split_lines(content.decode(self._encoding, "surrogateescape"))
        ]

    def encode(self, text: str) -> bytes:
        return text.encode(self._encoding, "surrogateescape")

    @cached_property
    def lines(self) -> list[LinePart]:
        return split_lines(self.text)

    @cached_property
    def markups(self) -> list[Markup]:
        """The scanned markup: one for each docstring of a module, and one for any other file."""
        if self.kind is FileKind.MODULE:
            markups = [Markup() for _ in self._passages]
            for passage, markup in zip(self._passages, markups, strict=True):
                rst.scan(passage, markup)
        else:
            markups = [Markup()]
            self._scan(markups[0])
        for markup in markups:
            markup.connect()
        return markups

    def _scan(self, found: Markup) -> None:
        if self.syntax is Syntax.REST:
            for passage in self._passages:
                rst.scan(passage, found)
        else:
            from . import markdown  # only a project with Markdown has its parser

            markdown.scan(self._passages, found, self.syntax)

    def syntax_at(self, offset: int) -> Syntax | None:
        """The syntax of the backquoted text, label or comment that begins here. None in code."""
        return self._marks.get(offset)

    @cached_property
    def _marks(self) -> dict[int, Syntax]:
        return {start: syntax for each in self.markups for start, syntax in each.marks.items()}

    @cached_property
    def code_comments(self) -> list[LinePart]:
        """A Python file's comments, other than a gallery's text blocks."""
        prose = {line.end for passage in self._passages for line in passage}
        return [line for line in python.comments(self.lines) if line.end not in prose]

    @cached_property
    def _passages(self) -> list[list[LinePart]]:
        try:
            if self.kind is FileKind.GALLERY_SCRIPT:
                return list(python.gallery_passages(self.text, self.lines))
            if self.kind is FileKind.MODULE:
                return python.docstring_passages(self.text, self.lines)
        except (SyntaxError, ValueError) as error:
            line, cause = getattr(error, "lineno", 1), getattr(error, "msg", error)
            raise RelayvizError(
                f"{self.path}:{line}: not valid Python: {cause}. Mend it, or use --exclude."
            ) from error
        return [self.lines]

    def row(self, offset: int) -> int:
        return bisect_right(self.lines, offset, key=lambda line: line.start) - 1

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column that an editor shows, from 1."""
        row = self.row(offset)
        return row + 1, offset - self.lines[row].start + 1

    def backslash(self, offset: int) -> str:
        """How to write a backslash at this offset. It is doubled in a docstring that is not raw."""
        for passage in self._passages if self.is_python else ():
            if passage and passage[0].start <= offset <= passage[-1].end:
                opening = self.text[: passage[0].start].rstrip(" \t")
                if re.search(r"""(?<![rR"'])["']+$""", opening[-4:]):
                    return "\\\\"
        return "\\"

    def opts_out(self, where: TextRange | LinePart) -> bool:
        pieces = where.pieces if isinstance(where, TextRange) else [where]
        return any(self.row(piece.start) in self.opted_out for piece in pieces)

    @cached_property
    def opted_out(self) -> set[int]:
        """The rows that `relayviz: ignore` comments cover.

        Such a comment covers its own line. If it stands alone, it also covers the next lines, up to
        a blank one.
        """
        rows = set()
        for comment in _OPT_OUT.finditer(self.text):
            row = self.row(comment.start())
            rows.add(row)
            if self._is_blank(self.text[self.lines[row].start : comment.start()].strip()):
                below = range(row + 1, len(self.lines))
                blank = [self._is_blank(self.lines[n].text) for n in below]
                first = blank.index(False) if False in blank else 0
                rows.update(below[first : [*blank, True].index(True, first)])
        return rows

    def insertion(self, before: LinePart, rows: Iterable[str]) -> TextEdit:
        """An edit that adds lines above `before`, with its margin and the file's line ends."""
        line = self.lines[self.row(before.start)]
        margin = self.text[line.start : before.start]
        ending = re.compile(r"\r\n?|\n").search(self.text, line.start) or ["\n"]
        text = "".join((margin + row).rstrip() + ending[0] for row in rows)
        return TextEdit(line.start, line.start, text)

    def rewritten(self, edits: Iterable[TextEdit]) -> str:
        """The text after `edits`, with layouts mended and emptied lines removed."""
        edits = list(edits)
        for markup in self.markups:
            edits += [edit for heading, _ in markup.headings for edit in heading.resize(edits)]
            for table in markup.tables:
                edits = table.realign(edits)
        edits = self._rewrapped(edits)
        by_row = defaultdict(list)
        for edit in edits:
            by_row[self.row(edit.start)].append(edit)

        kept: list[tuple[str, str]] = []
        after_removal = False
        ends = [*(line.start for line in self.lines[1:]), len(self.text)]
        for row, (line, end) in enumerate(zip(self.lines, ends, strict=True)):
            text = line.edited(by_row[row]) if row in by_row else line.text
            if self._is_blank(text) and not self._is_blank(line.text):
                after_removal = True
                continue
            # The blank line that set the removed lines apart goes with them.
            if after_removal and not kept and self._is_blank(text):
                continue
            if after_removal and self._ends_block(text) and self._is_blank(kept[-1][0]):
                kept.pop()
            kept.append((text, self.text[line.end : end]))
            after_removal = False
        if after_removal and kept and self._is_blank(kept[-1][0]):
            kept.pop()
        return self.text[: self.lines[0].start] + "".join(text + end for text, end in kept)

    def _rewrapped(self, edits: list[TextEdit]) -> list[TextEdit]:
        if self.is_notebook:  # Its other file, if it has one, must get the very same lines.
            return edits
        paragraphs = [each for markup in self.markups for each in markup.paragraphs]
        lines = {part: self.lines[self.row(part.start)] for p in paragraphs for part in p.lines}
        ending = re.search(r"\r\n?|\n", self.text) or ["\n"]
        return Wrapper(paragraphs, lines, ending[0]).rewrapped(edits)

    def _is_blank(self, text: str) -> bool:
        return bool(re.fullmatch(self.kind.value, text))

    def _ends_block(self, text: str) -> bool:
        return self._is_blank(text) or (self.is_python and text.strip() in ('"""', "'''"))
