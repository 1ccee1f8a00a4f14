"""The words around a drawing's pictures, as plain text."""

from collections.abc import Iterator

from ...views.scene.model import MARK_SIGNS
from ..drawing import Drawing, StepDrawing


def legend(step: StepDrawing) -> list[tuple[str, str]]:
    """Each mark that the step has, with its words."""
    return [(mark, f"{step.marks[mark]:,} {mark}") for mark in MARK_SIGNS if step.marks.get(mark)]


def heading(step: StepDrawing) -> str:
    marks = ", ".join(f"{MARK_SIGNS[mark]} {words}" for mark, words in legend(step))
    label = "" if step.summary.startswith(f"{step.label} ") else step.label
    return ": ".join(filter(None, (label, step.summary))) + (f" ({marks})" if marks else "")


def listing(drawing: Drawing) -> str:
    """The whole of a drawing whose pictures are text."""

    def paragraphs() -> Iterator[str]:
        for step in drawing.steps:
            for number, (title, body) in enumerate(step.pictures):
                above = f"[{number}] {title}" if number else heading(step) or drawing.alt
                yield f"{above}\n{body}".rstrip()

    return "\n\n".join(paragraphs())
