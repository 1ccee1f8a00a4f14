"""Chooses which of a drawing's pictures the option ``blocks`` asks for."""

from collections.abc import Iterator
from typing import NamedTuple

from ..drawing import Drawing, Tab
from ..parts import Chart, Picture
from .pages import Size, pages_taken, size_in_rows

#: In a book, for all the pictures that follow the first, and for the blocks among them.
MOST_PAGES, MOST_PAGES_OF_BLOCKS = 10, 4


class Position(NamedTuple):
    """Where a picture is in its drawing. Number 0 is its tab's first picture."""

    step: int
    tab: int
    number: int


class ShownPictures(NamedTuple):
    shown: set[Position]
    #: For a picture that is not shown again, the one that is.
    repeats: dict[Position, Position]
    #: Those that a book has no room for.
    cut: set[Position]


def choose(drawing: Drawing, blocks: str, in_book: bool) -> ShownPictures:
    pictures = {
        Position(step, tab, number): picture
        for step, each_step in enumerate(drawing.steps)
        for tab, each_tab in enumerate(each_step.tabs)
        for number, picture in enumerate(pictures_of(each_tab))
    }
    if blocks == "all":
        return ShownPictures(set(pictures), {}, set())
    first_of: dict[tuple[int, ...], Position] = {}
    originals = {}
    for position in _wanted(drawing, blocks):
        same = tuple(pictures[position].same_as or position)
        originals[position] = first_of.setdefault(same, position)
    distinct = list(first_of.values())
    shown = _fitting(distinct, pictures) if in_book else set(distinct)
    repeats = {at: first for at, first in originals.items() if first != at and first in shown}
    return ShownPictures(shown, repeats, originals.keys() - shown - repeats.keys())


def pictures_of(tab: Tab) -> list[Picture]:
    """A tab's pictures. With no graph, its charts count as one, to be printed or left out."""
    if tab.graph or not (charts := tab.parts_of(Chart)):
        return tab.pictures
    width, height = size_in_rows([(chart.width, chart.height) for chart in charts])
    return [Picture("", "", changed=True, size=(round(width), round(height)))]


def _wanted(drawing: Drawing, blocks: str) -> Iterator[Position]:
    known: set[str] = set()
    for step, each_step in enumerate(drawing.steps):
        for tab, each in enumerate(each_step.tabs):
            is_new = each.label not in known
            known.add(each.label)
            if not (pictures := pictures_of(each)):
                continue
            first = pictures[0]
            # A pass that only regroups marks nothing, and yet its picture is another.
            if is_new or first.changed or not tab or not first.same_as:
                yield Position(step, tab, 0)
            if blocks == "auto":
                yield from (Position(step, tab, number) for number in _blocks(each, is_new))


def _blocks(tab: Tab, is_new: bool) -> Iterator[int]:
    """A kernel's loops stand for it only where nothing else of it has changed."""
    loops = {picture.loops for picture in tab.pictures}
    for number, picture in enumerate(tab.pictures):
        if picture.loops_first and picture.loops is not None:
            yield picture.loops
        elif number and number not in loops and (is_new or picture.changed):
            yield number


def _fitting(wanted: list[Position], pictures: dict[Position, Picture]) -> set[Position]:
    """The pictures that a book has room for.

    The last step has the first claim, then the other steps, further tabs, and each tab's blocks.
    """
    if not wanted:
        return set()
    last = max(position.step for position in wanted)
    tops = [position for position in wanted[1:] if not position.number]
    kept: list[Position] = []
    for position in sorted(tops, key=lambda at: (at.tab, at.step != last, at.step)):
        if _pages([*kept, position], pictures) > MOST_PAGES:
            break
        kept.append(position)
    dropped = {position[:2] for position in tops if position not in kept}
    by_tab: dict[tuple[int, int], list[Position]] = {}
    for position in wanted:
        if position.number and position[:2] not in dropped:
            by_tab.setdefault(position[:2], []).append(position)
    turns = sorted((turn, at) for each in by_tab.values() for turn, at in enumerate(each))
    blocks: list[Position] = []
    for _, position in turns:
        more = [*blocks, position]
        if _pages(more, pictures) > MOST_PAGES_OF_BLOCKS:
            break
        if _pages([*kept, *more], pictures) > MOST_PAGES:
            break
        blocks = more
    return {wanted[0], *kept, *blocks}


def _pages(positions: list[Position], pictures: dict[Position, Picture]) -> float:
    tops: dict[tuple[int, int], Size] = {}
    blocks: dict[tuple[int, int], list[Size]] = {}
    for position in sorted(positions):
        row = blocks.setdefault(position[:2], [])
        if position.number:
            row.append(pictures[position].size)
        else:
            tops[position[:2]] = pictures[position].size
    return pages_taken((tops.get(tab), row) for tab, row in blocks.items())
