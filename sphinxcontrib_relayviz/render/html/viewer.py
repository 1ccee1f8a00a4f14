"""A drawing as HTML. It is whole without the script: steps stand in a row, and blocks fold out."""

from collections.abc import Iterator, Mapping
from html import escape

from ...views.scene.model import MARK_SIGNS
from ..drawing import Drawing, StepDrawing
from ..svg.markup import adjusted, for_page
from ..text.headings import legend


def to_html(
    drawing: Drawing,
    prefix: str,
    links: Mapping[str, str],
    *,
    alt: str = "",
    width: str = "",
    scale: int = 100,
) -> str:
    """``prefix`` is unique on the page. ``links`` has the URL of each operator that has one."""
    parts: list[str] = []
    for index, step in enumerate(drawing.steps):
        pictures = [for_page(each.body, f"{prefix}-{index}", links) for each in step.pictures]
        pictures[0] = adjusted(pictures[0], alt * (index == 0), width, scale)
        parts += _step(step, f"{prefix}-{index}", pictures)
    return f'<div class="rv-viewer">{"".join(parts)}</div>'


def _step(step: StepDrawing, prefix: str, pictures: list[str]) -> Iterator[str]:
    yield '<div class="rv-sheet">'
    if step.label or step.summary:
        label = f'<strong class="rv-step">{escape(step.label)}</strong> ' if step.label else ""
        keys = "".join(
            f' <span class="rv-key rv-key-{mark}"><b>{MARK_SIGNS[mark]}</b> {words}</span>'
            for mark, words in legend(step)
        )
        yield f'<p class="rv-summary">{label}<span>{escape(step.summary)}</span>{keys}</p>'
    first, *blocks = pictures
    yield f'<div class="rv-canvas" id="{prefix}-0">{first}</div>'
    if blocks:
        yield f'<details class="rv-blocks"><summary>Inside the blocks ({len(blocks)})</summary>'
        for number, svg in enumerate(blocks, 1):
            yield f"<details><summary>[{number}] {escape(step.pictures[number].title)}</summary>"
            yield f'<div class="rv-canvas" id="{prefix}-{number}">{svg}</div></details>'
        yield "</details>"
    # In JSON, "<" only occurs inside strings, where this spelling means the same.
    details = step.details.replace("<", "\\u003c")
    yield f'<script type="application/json">{details}</script></div>'
