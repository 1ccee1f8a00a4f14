"""The words above a step's or a tab's pictures, as plain text."""

from ...views.wording import MARK_SIGNS
from ..drawing import StepDrawing, Tab


def legend(part: StepDrawing | Tab) -> list[tuple[str, str]]:
    """Each mark that it has, with its words."""
    return [(mark, f"{part.marks[mark]:,} {mark}") for mark in MARK_SIGNS if part.marks.get(mark)]


def heading(part: StepDrawing | Tab) -> str:
    marks = ", ".join(f"{MARK_SIGNS[mark]} {words}" for mark, words in legend(part))
    label = "" if part.summary.startswith(f"{part.label} ") else part.label
    return ": ".join(filter(None, (label, part.summary))) + (f" ({marks})" if marks else "")
