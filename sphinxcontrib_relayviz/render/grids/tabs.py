"""The views ``layout`` and ``access``, as the tabs of one step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...collector import collecting_seldom
from ...errors import Diagnostic, OptionError
from ...indexing import Indexing
from ...views.grids.accesses import Accesses, changes_text
from ...views.grids.kernels import chosen_kernels
from ...views.grids.layouts import layout_pictures
from ...views.grids.model import GridPicture
from ...views.grids.stepping import loop_pictures
from ..drawing import Tab
from ..parts import Chart, Frame, Note
from ..pipeline.step_to_draw import StepToDraw
from .arrangement import Arrangement, arrange
from .data import script_data
from .scales import best_arrangement
from .svg import paint
from .text import as_text


@collecting_seldom()
def layout_tabs(step: StepToDraw) -> list[Tab]:
    """For each kernel or layout, a tab of its elements and one of the places that hold them."""
    kernels = chosen_kernels(step.graph, step.options.function, "layout")
    tabs, unmatched = [], []
    for kernel in kernels:
        found = layout_pictures(kernel, _earlier(step, kernel), step.options)
        unmatched.append(found.unmatched)
        marks = {"changed": found.moved} if found.moved else {}
        notes = [Note(each) for each in found.notes]
        for label, pictures in (("Elements", found.by_element), ("Inverse", found.by_place)):
            if pictures:
                names = (kernel.name if len(kernels) > 1 else "", label if found.by_place else "")
                charts = [_chart(each, best_arrangement(each), step) for each in pictures]
                tabs.append(
                    Tab(": ".join(filter(None, names)), found.summary, marks, [*charts, *notes])
                )
                notes = []
    step.unmatched.update(_in_all(unmatched))
    return tabs


@collecting_seldom()
def access_tabs(step: StepToDraw) -> list[Tab]:
    """A tab for each kernel."""
    if step.graph.ir == "layout":
        raise OptionError("the view 'access' needs a kernel, and this is a layout alone", "view")
    kernels = chosen_kernels(step.graph, step.options.function, "access")
    tabs, unmatched = [], []
    for kernel in kernels:
        accesses, before = Accesses(kernel, step.options), _earlier_accesses(step, kernel)
        unmatched.append(accesses.unmatched)
        changes = accesses.changes_from(before) if before else {}
        said, changed = changes_text(changes)
        picture = accesses.picture(changes)
        arranged = best_arrangement(picture)
        chart = _chart(picture, arranged, step)
        if step.is_interactive:
            chart = replace(chart, frames=list(_frames(accesses, arranged)))
        tabs.append(
            Tab(
                kernel.name if len(kernels) > 1 else "",
                ". ".join(filter(None, (accesses.summary(), said))),
                {"changed": changed} if changed else {},
                [chart, *map(Note, accesses.notes())],
            )
        )
    step.unmatched.update(_in_all(unmatched))
    return tabs


def _earlier(step: StepToDraw, kernel: Indexing) -> Indexing | None:
    """The kernel in the step before. Two kernels that are compared need not have one name."""
    known = [each for each in step.earlier.indexing if not each.fault] if step.earlier else []
    if len(known) == len(step.graph.indexing) == 1:
        return known[0] if bool(known[0].name) == bool(kernel.name) else None
    return next((each for each in known if each.name == kernel.name), None)


def _earlier_accesses(step: StepToDraw, kernel: Indexing) -> Accesses | None:
    try:
        return Accesses(before, step.options) if (before := _earlier(step, kernel)) else None
    except OptionError:  # Its own step says why.
        return None


def _in_all(unmatched: Sequence[dict[str, Diagnostic]]) -> dict[str, Diagnostic]:
    """A name may be meant for one kernel only."""
    return {key: each for key, each in unmatched[0].items() if all(key in e for e in unmatched)}


def _chart(picture: GridPicture, arranged: Arrangement, step: StepToDraw) -> Chart:
    painting = paint(picture, arranged, "those that are small" if step.is_interactive else "all")
    data = script_data(picture, arranged, painting) if step.is_interactive else ""
    return Chart("", picture.alt, *painting.size, painting.shapes, as_text(picture), "grid", data)


def _frames(accesses: Accesses, first: Arrangement) -> Iterator[Frame]:
    """The frames of each fixed loop. That of the value which the chart itself shows is empty."""
    nest, stepped = accesses.nest, {}
    for loop, value, picture in loop_pictures(accesses):
        stepped[loop] = turns = len(nest.values(loop))
        arranged = arrange(picture, first.scale)
        painting = paint(picture, arranged, "none")
        data = script_data(picture, arranged, painting)
        yield Frame(loop, value, turns, *painting.size, painting.shapes, data)
    for loop, turns in stepped.items():
        yield Frame(loop, accesses.choice.fixed[loop], turns)
