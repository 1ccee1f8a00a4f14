"""Sheets as HTML. A sheet is what a diagram shows at one time: one tab of one step."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from html import escape

from ...views.scene.model import MARK_SIGNS
from ..drawing import Drawing, StepDrawing, Tab
from ..svg.markup import for_page, scaled_width, with_attributes
from .listings import generated_html, highlighted, text_html


class Sheet:
    def __init__(self, number: int, step: StepDrawing, tab: Tab | None, width: str) -> None:
        """``tab`` is None for generated code. ``width`` is the author's, as a CSS length."""
        self.number, self.step, self.tab, self.width = number, step, tab, width
        self.pictures = tab.pictures if tab else []
        self.text = tab.text if tab else None
        self.name = ", ".join(filter(None, (step.label, tab.label if tab else "")))

    @cached_property
    def lines(self) -> list[str]:
        text = self.text
        return highlighted(text.text, text.language, text.signs) if text else []

    @cached_property
    def listing(self) -> str:
        """All of its text, or of its generated code."""
        if self.text:
            return text_html(self.text, self.lines)
        return "".join(map(generated_html, self.step.generated))

    def first_picture(self, svg: str, alt: str) -> str:
        """With the figure's options, and the totals."""
        assert self.tab
        costs = self.tab.costs
        given = {"width": self.width, "aria-label": alt}
        given |= {"data-params": _integer(costs.params), "data-macs": _integer(costs.macs)}
        return with_attributes(svg, {name: value for name, value in given.items() if value})

    def html(self, canvas: str, listing: str, blocks: str = "") -> str:
        width = f' data-width="{escape(self.width)}"' if self.width else ""
        parts = (*self._heading(), *self._legend(), canvas, listing, *self._totals(), blocks)
        return f'<div class="rv-sheet" data-sheet="{self.number}"{width}>{"".join(parts)}</div>'

    def _heading(self) -> Iterator[str]:
        tab = self.tab
        summary, marks = (tab.summary, tab.marks) if tab else (self.step.summary, {})
        parts = [f'<strong class="rv-step">{escape(self.name)}</strong>'] if self.name else []
        parts += [f"<span>{escape(summary)}</span>"] if summary else []
        parts += [
            _key(mark, sign, f"{marks[mark]:,} {mark}")
            for mark, sign in MARK_SIGNS.items()
            if marks.get(mark)
        ]
        if tab and tab.costs.moved:
            parts.append(f"<span>{escape(tab.costs.moved)}</span>")
        if parts:
            yield f'<p class="rv-summary">{" ".join(parts)}</p>'

    def _legend(self) -> Iterator[str]:
        if self.tab and self.tab.costs.legend:
            keys = (
                _key(shade, "", words) if shade else f"<span>{escape(words)}</span>"
                for shade, words in self.tab.costs.legend
            )
            yield f'<p class="rv-legend">{" ".join(keys)}</p>'

    def _totals(self) -> Iterator[str]:
        if self.tab and self.tab.costs.totals:
            yield f'<p class="rv-totals">{escape(self.tab.costs.totals)}</p>'


def sheets_of(drawing: Drawing, width: str, scale: int) -> list[Sheet]:
    sheets: list[Sheet] = []
    for step in drawing.steps:
        for tab in step.tabs:
            asked = width or scale != 100
            length = scaled_width(tab.pictures[0].body, width, scale) if asked else ""
            sheets.append(Sheet(len(sheets), step, tab, length))
        if step.generated:
            sheets.append(Sheet(len(sheets), step, None, ""))
    return sheets


def numbered_bodies(drawing: Drawing) -> dict[str, int]:
    """The distinct pictures by length, which puts like ones together, where they pack best."""
    return {body: number for number, body in enumerate(sorted(drawing.bodies(), key=len))}


def step_summary(step: StepDrawing) -> str:
    """What is said of the whole step, and on none of its sheets."""
    return "" if step.generated or step.summary in (t.summary for t in step.tabs) else step.summary


class Unfolded:
    """Every sheet in a row, with each distinct picture once. It needs no script."""

    def __init__(self, drawing: Drawing, sheets: Sequence[Sheet], prefix: str) -> None:
        self.drawing, self.sheets, self.prefix = drawing, sheets, prefix
        self.bodies = numbered_bodies(drawing)
        #: Where each picture first stands: a sheet, and its number there.
        self.homes: dict[str, tuple[Sheet, int]] = {}
        for sheet in sheets:
            for number, picture in enumerate(sheet.pictures):
                self.homes.setdefault(picture.body, (sheet, number))

    def html(self, links: Mapping[str, str], alt: str, only_diffs: bool = False) -> str:
        """With ``only_diffs``, a text that has changes gives only those."""
        parts = []
        for step in self.drawing.steps:
            if summary := step_summary(step):
                label = f"<strong>{escape(step.label)}</strong> " if step.label else ""
                parts.append(f'<p class="rv-between">{label}{escape(summary)}</p>')
            for sheet in (each for each in self.sheets if each.step is step):
                listing = sheet.listing
                if only_diffs and sheet.text and (diff := sheet.text.diff()):
                    listing = text_html(sheet.text, highlighted(diff, "diff"))
                canvas = self.canvas(sheet, 0, links, alt) if sheet.tab else ""
                parts.append(sheet.html(canvas, listing, self._blocks(sheet, links)))
        return "".join(parts)

    def canvas(
        self, sheet: Sheet, number: int, links: Mapping[str, str], alt: str = "", page: str = ""
    ) -> str:
        """``page`` is the URL of the page that has the blocks, if it is another."""
        body = sheet.pictures[number].body
        if self.homes[body] != (sheet, number):
            return f'<div class="rv-canvas">{self._pointer(body)}</div>'
        svg = for_page(body, lambda n: page + self._fragment(sheet.pictures[n].body), links)
        if number == 0:
            svg = sheet.first_picture(svg, "" if sheet.number else alt)
        own_id = "" if page else f' id="{self._fragment(body)[1:]}"'
        return f'<div class="rv-canvas"{own_id} data-body="{self.bodies[body]}">{svg}</div>'

    def _blocks(self, sheet: Sheet, links: Mapping[str, str]) -> str:
        parts = []
        for number, picture in enumerate(sheet.pictures[1:], 1):
            title = f"[{number}] {escape(picture.title)}"
            if self.homes[picture.body] == (sheet, number):
                canvas = self.canvas(sheet, number, links)
                parts.append(f"<details><summary>{title}</summary>{canvas}</details>")
            else:
                parts.append(f"<p>{title}: {self._pointer(picture.body)}</p>")
        summary = f"<summary>Inside the blocks ({len(parts)})</summary>"
        return f'<details class="rv-blocks">{summary}{"".join(parts)}</details>' if parts else ""

    def _fragment(self, body: str) -> str:
        sheet, number = self.homes[body]
        return f"#{escape(self.prefix)}-{sheet.number}-{number}"

    def _pointer(self, body: str) -> str:
        sheet, number = self.homes[body]
        where = " of ".join(filter(None, (f"[{number}]" * bool(number), sheet.name)))
        return f'<a href="{self._fragment(body)}">As in {escape(where or "the first picture")}</a>'


def _key(name: str, sign: str, words: str) -> str:
    return f'<span class="rv-key rv-key-{escape(name)}"><b>{sign}</b> {escape(words)}</span>'


def _integer(number: int | None) -> str:
    return "" if number is None else str(number)
