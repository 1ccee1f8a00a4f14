"""The overview of one view graph: the author's blocks, and as much open as fits the page."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from ....errors import Diagnostic
from ....selector import Selector, parse_groups, parse_selectors
from ...graph.model import Vertex, ViewGraph
from ...graph.selection.select import select
from ...scene.model import Scene, SceneSet
from ..blocks import Block
from ..structure.groups import Wish
from ..wording.titles import Names, describe
from .compose import Composer, Style
from .cut import STEPS

if TYPE_CHECKING:
    from ....options import ViewOptions

#: The overviews to try, by their number of cards, until one fits the page.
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
    """``excess`` says how many times too large for the page a first picture is."""
    vertices = view_graph.vertices
    groups = parse_groups(options.group) if options.group else []
    wishes = [Wish.of(title, selectors, vertices) for title, selectors in groups]
    unmatched = dict(
        _unmatched("group", selector, "nothing")
        for _, selectors in groups
        for selector in selectors
        if not select(selector, vertices)
    )
    composer = Composer(view_graph, options.attrs, style, overview=True, wishes=wishes)
    for region in composer.names:
        # The author's blocks are in the first picture.
        composer.wanted.update(
            _holders(composer.roots[region], lambda block: block.kind == "group")
        )
    for selector in parse_selectors(options.open) if options.open else ():
        found = set(_to_open(composer, selector, vertices))
        if not found and not select(selector, vertices):
            unmatched.update([_unmatched("open", selector, "no block's title and no operator")])
        composer.wanted |= found
    tried: dict[Scene, tuple[float, int]] = {}
    for budget in _BUDGETS:
        sketch = composer.sketch(budget)
        if (scene := sketch.scenes[0]) not in tried:
            if (size := excess(sketch)) <= 1:
                break
            tried[scene] = round(size, 1), -budget
    else:
        # What the author opens may fit no page, and then the rest need not be squeezed.
        budget = _BUDGETS[0] if options.open else -min(tried.values())[1]
    return Overview(composer.scene_set(budget), composer.trees.warnings, unmatched)


def _to_open(composer: Composer, selector: Selector, vertices: list[Vertex]) -> Iterator[Block]:
    """The blocks with such a title and those around them, or else those around such operators."""
    titled = [
        (composer.roots[region], block)
        for region, names in composer.names.items()
        for block in composer.roots[region].walk()
        if block.parts and not selector.tests and _is_called(block, names, selector)
    ]
    if (nth := selector.nth) is not None:
        titled = [titled[nth]] if -len(titled) <= nth < len(titled) else []
    blocks = {block for _, block in titled}
    matches = set() if titled else set(select(selector, vertices))
    yield from blocks
    for region in composer.names:
        yield from _holders(
            composer.roots[region],
            lambda b: b in blocks or (b.kind in STEPS and not matches.isdisjoint(b.vertices)),
        )


def _is_called(block: Block, names: Names, selector: Selector) -> bool:
    if block.kind == "bundle" or (block.region and block.region.parent is None):
        return False
    name = names.name(block)
    words = [describe(block), names.title(block), name]
    words += [".".join(block.path[at:]) for at in range(len(block.path))] if name else []
    # "attention" is no step of a model, but "layer norm" is, and only its title opens it.
    return any(map(selector.name.fullmatch, words[:2] if block.kind in STEPS else words))


def _holders(root: Block, is_sought: Callable[[Block], bool]) -> list[Block]:
    """The blocks that have one that is sought somewhere inside them."""
    found: dict[Block, None] = {}
    for block in reversed(list(root.walk())):
        if block.kind not in STEPS and any(p in found or is_sought(p) for p in block.parts):
            found[block] = None
    return list(found)


def _unmatched(option: str, selector: Selector, what: str) -> tuple[str, Diagnostic]:
    message = f"{option} {selector.text!r} matches {what}."
    return f"{option} {selector.text}", Diagnostic("option", message, option=option)
