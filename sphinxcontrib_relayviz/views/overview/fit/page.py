"""The overview of one view graph: the author's blocks, and as much open as fits the page."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from ....errors import Diagnostic
from ....selector import Selector, parse_groups, parse_selectors
from ...graph.model import Vertex, ViewGraph
from ...graph.selection.select import select
from ...scene.model import Scene, SceneSet
from ..blocks import Block
from ..structure.groups import GroupRequest
from ..wording.titles import Names, describe
from .boxes import SINGLE_OPERATIONS
from .compose import Composer, Style
from .functions import Functions

if TYPE_CHECKING:
    from ....options import ViewOptions

#: The overviews to try, by their number of cards, until one fits the page. More than the first
#: never fit. Each one more costs a layout, and with fewer, a picture loses more cards than it must.
_BUDGETS = (28, 24, 21, 18, 15, 11, 7, 4)


class Overview(NamedTuple):
    scene_set: SceneSet
    warnings: list[Diagnostic]
    #: For each selector of ``group`` and ``open`` that matches nothing here, a warning.
    unmatched: dict[str, Diagnostic]


def overview(
    view_graph: ViewGraph,
    options: ViewOptions,
    excess: Callable[[SceneSet], float],
    style: Style | None = None,
) -> Overview:
    """The overview that best fits the page. ``excess`` says how many times too large one is."""
    vertices = view_graph.vertices
    groups = parse_groups(options.group) if options.group else []
    unmatched = dict(
        _unmatched("group", selector, "nothing")
        for _, selectors in groups
        for selector in selectors
        if not select(selector, vertices)
    )
    requests = [GroupRequest.of(title, selectors, vertices) for title, selectors in groups]
    functions = Functions(view_graph, is_overview=True, groups=requests)
    # The author's blocks are in the first picture.
    wanted = _holders(functions, lambda block: block.kind == "group") if groups else set()
    for selector in parse_selectors(options.open) if options.open else ():
        found = _to_open(functions, selector, vertices)
        if not found and not select(selector, vertices):
            unmatched.update([_unmatched("open", selector, "no block's title and no operator")])
        wanted |= found
    composer = Composer(functions, options.attrs, style, wanted)
    budget = _best_budget(composer, excess, may_overflow=bool(options.open))
    return Overview(composer.scene_set(budget), functions.trees.warnings, unmatched)


def _best_budget(
    composer: Composer, excess: Callable[[SceneSet], float], may_overflow: bool
) -> int:
    """The most cards that fit the page. If none do, those that come nearest."""
    tried: dict[Scene, tuple[float, int]] = {}
    for budget in _BUDGETS:
        sketch = composer.sketch(budget)
        if (scene := sketch.scenes[0]) not in tried:
            if (size := excess(sketch)) <= 1:
                return budget
            tried[scene] = round(size, 1), -budget
    # What the author opens may fit no page, and then the rest need not be squeezed.
    return _BUDGETS[0] if may_overflow else -min(tried.values())[1]


def _to_open(functions: Functions, selector: Selector, vertices: list[Vertex]) -> set[Block]:
    """The blocks with such a title and those around them, or else those around such operators."""
    titled = [
        block
        for region, names in functions.names.items()
        for block in functions.roots[region].walk()
        if block.parts and not selector.tests and _is_called(block, names, selector)
    ]
    if (nth := selector.nth) is not None:
        titled = [titled[nth]] if -len(titled) <= nth < len(titled) else []
    if blocks := set(titled):
        return blocks | _holders(functions, blocks.__contains__)
    matches = set(select(selector, vertices))
    return _holders(
        functions, lambda b: b.kind in SINGLE_OPERATIONS and not matches.isdisjoint(b.vertices)
    )


def _is_called(block: Block, names: Names, selector: Selector) -> bool:
    """Whether a selector matches the title of a block, or the end of its module's path."""
    if block.kind == "bundle" or (block.region and block.region.parent is None):
        return False
    words = [describe(block), names.title(block)]
    # A layer or norm is only opened by its title: its module's name asks for the block around it.
    if block.kind not in SINGLE_OPERATIONS and (name := names.name(block)):
        words += [name, *(".".join(block.path[at:]) for at in range(len(block.path)))]
    return any(map(selector.name.fullmatch, words))


def _holders(functions: Functions, is_sought: Callable[[Block], bool]) -> set[Block]:
    """The blocks that have one that is sought somewhere inside them."""
    found: set[Block] = set()
    for region in functions.names:
        for block in reversed(list(functions.roots[region].walk())):
            holds = any(part in found or is_sought(part) for part in block.parts)
            if holds and block.kind not in SINGLE_OPERATIONS:
                found.add(block)
    return found


def _unmatched(option: str, selector: Selector, what: str) -> tuple[str, Diagnostic]:
    message = f"{option} {selector.text!r} matches {what}."
    return f"{option} {selector.text}", Diagnostic("option", message, option=option)
