"""A drawing: the finished pictures of one diagram, as plain data that can be cached."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from ..errors import Diagnostic
from .svg.markup import is_inert


class Picture(NamedTuple):
    #: Empty for the first picture; the block's name for the others.
    title: str
    #: SVG, DOT's statements or a listing, as was asked for.
    body: str


class StepDrawing(NamedTuple):
    """One step of a series."""

    #: Empty where there is one step only.
    label: str
    #: Such as "33 → 21 operators", and whatever else the reader must be told.
    summary: str
    #: How many cards are ``added``, ``removed`` and ``changed``.
    marks: dict[str, int]
    pictures: list[Picture]
    #: JSON for the viewer: see ``views.details``.
    details: str = ""


class Drawing(NamedTuple):
    alt: str
    steps: list[StepDrawing]
    warnings: list[Diagnostic]
    #: The operators that may link to their documentation.
    operators: list[str]
    #: The anchors that were asked for and match a card.
    anchors: list[str]
    #: The cache's layouts that it was made from.
    layouts: list[str]

    def dumps(self) -> str:
        return json.dumps(self, ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def loads(cls, text: str, target: str) -> Drawing | None:
        """None for anything but a well-formed drawing that is safe to put in a page."""
        try:
            alt, steps, warnings, *lists = json.loads(text)
            drawing = cls(
                _text(alt),
                [_step(*step) for step in steps],
                [
                    Diagnostic(_text(kind), _text(message), *rest)
                    for kind, message, *rest in warnings
                ],
                *([_text(item) for item in each] for each in lists),
            )
        except (ValueError, TypeError, AttributeError, RecursionError):
            return None
        bodies = [picture.body for step in drawing.steps for picture in step.pictures]
        safe = target not in ("html", "svg") or all(is_inert(b, target == "svg") for b in bodies)
        return drawing if bodies and safe else None


def _step(label: Any, summary: Any, marks: Any, pictures: Any, details: Any) -> StepDrawing:
    first, *others = (Picture(_text(title), _text(body)) for title, body in pictures)
    counts = {mark: int(marks[mark]) for mark in ("added", "removed", "changed") if mark in marks}
    return StepDrawing(_text(label), _text(summary), counts, [first, *others], _text(details))


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected text, not {type(value).__name__}")
    return value
