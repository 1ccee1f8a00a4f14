"""Sheets as HTML. A sheet is what a diagram shows at one time: one tab of one step."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from html import escape
from itertools import groupby

from ...views.wording import MARK_SIGNS
from ..drawing import Drawing, StepDrawing, Tab
from ..parts import Chart, GraphPictures, Legend, Note, Part, Program
from ..svg.markup import for_page, scaled_width, with_attributes
from .listings import highlighted, text_html
from .parts import charts_html, key_html, part_html


class Sheet:
    def __init__(self, number: int, step: StepDrawing, tab: Tab, width: str, scale: int) -> None:
        """``width`` and ``scale`` are the figure's options."""
        self.number, self.step, self.tab = number, step, tab
        self.graph, self.pictures, self.text = tab.graph, tab.pictures, tab.text
        self.name = ", ".join(filter(None, (step.label, tab.label)))
        self._size = width, scale
        is_sized = self.graph and (width or scale != 100)
        #: The width that the author asks of its graph, as a CSS length.
        self.width = scaled_width(self.pictures[0].body, width, scale) if is_sized else ""

    @cached_property
    def lines(self) -> list[str]:
        text = self.text
        return highlighted(text.text, text.language, text.signs) if text else []

    @cached_property
    def listing(self) -> str:
        """All of the program's text."""
        return text_html(self.text, self.lines) if self.text else ""

    def first_picture(self, svg: str, alt: str) -> str:
        """The picture of its graph, with the figure's options and the exact totals."""
        assert self.graph
        given = {"width": self.width, "aria-label": alt}
        given |= {
            "data-params": _integer(self.graph.params),
            "data-macs": _integer(self.graph.macs),
        }
        return with_attributes(svg, {name: value for name, value in given.items() if value})

    def html(self, canvas: str, listing: str, blocks: str = "", alt: str = "") -> str:
        """The sheet, with ``canvas`` where its graph stands and ``listing`` where its text does.

        ``alt`` is the author's description of its first chart.
        """
        pieces = list(self._heading())
        for kind, run in groupby(self._in_page_order(), type):
            if kind is GraphPictures:
                pieces.append(canvas)
            elif kind is Program:
                pieces.append(listing)
            elif kind is Chart:
                charts = [part for part in run if isinstance(part, Chart)]
                pieces.append(charts_html(charts, *self._size, alt))
                alt = ""
            else:
                pieces += (self._markup(part) for part in run)
        width = f' data-width="{escape(self.width)}"' if self.width else ""
        content = "".join(pieces) + blocks
        return f'<div class="rv-sheet" data-sheet="{self.number}"{width}>{content}</div>'

    @cached_property
    def _markup(self) -> Callable[[Part], str]:
        """A sheet is written several times over, and highlighting its code is slow."""
        written: dict[int, str] = {}
        return lambda part: written.get(id(part)) or written.setdefault(id(part), part_html(part))

    def _in_page_order(self) -> list[Part]:
        """A graph may be taller than the window, so its legend goes above it."""
        in_heading = [*self._notes("summary"), *self._notes("item")]
        parts = [part for part in self.tab.parts if part not in in_heading]
        return sorted(parts, key=lambda part: not isinstance(part, Legend)) if self.graph else parts

    def _notes(self, role: str) -> list[Note]:
        return [note for note in self.tab.parts_of(Note) if note.role == role]

    def _heading(self) -> Iterator[str]:
        summary, marks = self.tab.summary, self.tab.marks
        parts = [f'<strong class="rv-step">{escape(self.name)}</strong>'] if self.name else []
        parts += [f"<span>{escape(summary)}</span>"] if summary else []
        parts += [
            key_html(mark, sign, f"{marks[mark]:,} {mark}")
            for mark, sign in MARK_SIGNS.items()
            if marks.get(mark)
        ]
        parts += [f"<span>{escape(note.text)}</span>" for note in self._notes("summary")]
        if parts:
            yield f'<p class="rv-summary">{" ".join(parts)}</p>'
        if items := "".join(f"<li>{escape(note.text)}</li>" for note in self._notes("item")):
            yield f'<ul class="rv-items">{items}</ul>'


def sheets_of(drawing: Drawing, width: str, scale: int) -> list[Sheet]:
    tabs = ((step, tab) for step in drawing.steps for tab in step.tabs)
    return [Sheet(number, step, tab, width, scale) for number, (step, tab) in enumerate(tabs)]


def numbered_bodies(drawing: Drawing) -> dict[str, int]:
    """The distinct pictures by length, which puts like ones together, where they pack best."""
    return {body: number for number, body in enumerate(sorted(drawing.bodies(), key=len))}


def step_summary(step: StepDrawing) -> str:
    """What is said of the whole step, and on none of its sheets."""
    return "" if step.summary in (t.summary for t in step.tabs) else step.summary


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
        """The markup of every sheet. With ``only_diffs``, a changed text shows only its changes."""
        parts = []
        for step in self.drawing.steps:
            if summary := step_summary(step):
                label = f"<strong>{escape(step.label)}</strong> " if step.label else ""
                parts.append(f'<p class="rv-between">{label}{escape(summary)}</p>')
            for sheet in (each for each in self.sheets if each.step is step):
                listing = sheet.listing
                if only_diffs and sheet.text and (diff := sheet.text.diff()):
                    listing = text_html(sheet.text, highlighted(diff, "diff"))
                canvas = self.canvas(sheet, 0, links, alt) if sheet.graph else ""
                blocks = self._blocks(sheet, links)
                parts.append(sheet.html(canvas, listing, blocks, "" if sheet.number else alt))
        return "".join(parts)

    def canvas(
        self, sheet: Sheet, number: int, links: Mapping[str, str], alt: str = "", page: str = ""
    ) -> str:
        """One picture, or a link to where it first stands.

        ``page`` is the URL of the page that has the blocks, if it is another.
        """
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


def _integer(number: int | None) -> str:
    return "" if number is None else str(number)
