"""The words around a drawing's pictures, as plain text."""

from __future__ import annotations

from collections.abc import Iterator

from ..drawing import Drawing, Sheet

SIGNS = {"added": "+", "removed": "−", "changed": "~"}


def legend(sheet: Sheet) -> list[tuple[str, str]]:
    """Each mark that the sheet has, with its words."""
    return [(mark, f"{sheet.marks[mark]:,} {mark}") for mark in SIGNS if sheet.marks.get(mark)]


def heading(sheet: Sheet) -> str:
    marks = ", ".join(f"{SIGNS[mark]} {words}" for mark, words in legend(sheet))
    label = "" if sheet.summary.startswith(f"{sheet.label} ") else sheet.label
    return ": ".join(filter(None, (label, sheet.summary))) + (f" ({marks})" if marks else "")


def listing(drawing: Drawing) -> str:
    """The whole of a drawing whose pictures are text."""

    def paragraphs() -> Iterator[str]:
        for sheet in drawing.sheets:
            for number, (title, body) in enumerate(sheet.pictures):
                above = f"[{number}] {title}" if number else heading(sheet) or drawing.alt
                yield f"{above}\n{body}".rstrip()

    return "\n\n".join(paragraphs())
