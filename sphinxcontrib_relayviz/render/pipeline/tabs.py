"""Draws one tab of one step, which needs nothing from any other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...errors import Diagnostic, OptionError
from ...graph import Node
from ...options import ViewOptions
from ...views.graph.model import Vertex
from ...views.graph.steps import ViewTab
from ...views.graph.text.excerpt import program_text
from ...views.graph.text.kernel_links import kernels_by_vertex
from ...views.graph.text.trimming import trimmed_program
from ...views.scene.details import table
from ...views.scene.model import Extent, Scene, SceneSet
from ...views.unimported import lacking_line
from ..compact import compact_json
from ..drawing import Tab, Target
from ..parts import GraphPictures, Note, Part, Picture, Program
from .choice import Chooser
from .costs import TabCosts
from .loops import LoopsPicture, add_loops
from .pictures import Painter
from .placing import Placer
from .timeline import goes_by_blocks, timeline

StyleCallback = Callable[[Node], Mapping[str, Any] | None]


class DrawnTab(NamedTuple):
    """A tab that does not yet refer to others, and what is needed to join it to them."""

    tab: Tab
    #: What each of its pictures says, without the numbers that tie it to its own step.
    contents: list[Hashable]
    #: Where each serial number is among its vertices.
    positions: dict[int, int]
    operators: set[str]
    warnings: list[Diagnostic]
    #: A warning for each selector or name in the options that it has no match for.
    unmatched: dict[str, Diagnostic]
    #: The same for ``group`` and ``open``. None if it is no overview.
    unmatched_blocks: dict[str, Diagnostic] | None
    #: The same for the options that trim its text.
    unmatched_text: dict[str, Diagnostic]
    layouts: list[str]


class TabRenderer:
    def __init__(
        self, options: ViewOptions, target: Target, placer: Placer, style: StyleCallback | None
    ) -> None:
        self._options, self._target, self._placer = options, target, placer
        self._callback = style
        self._painter = Painter(target, placer)

    def draw(self, tab: ViewTab, anchors: Mapping[str, Vertex]) -> DrawnTab:
        placer, is_html = self._placer, self._target == "html"
        costs = TabCosts(tab)
        chooser = Chooser(
            replace(self._options, detail="overview")
            if goes_by_blocks(tab, costs)
            else self._options,
            None if self._target == "text" else placer,
            self._style if self._callback else None,
        )
        scene_set, note = chooser.choose(tab.view_graph, costs.annotated)
        parts = costs.above()
        view = self._options.view
        scenes: Sequence[Scene] = ()
        if view in ("table", "memory"):
            parts += costs.table(scene_set) if view == "table" else timeline(tab, costs, scene_set)
        # In a page a timeline's bars lead to their cards, so the graph stands under it.
        if view != "table" and (view != "memory" or is_html):
            graph, scene_set = self._pictures(tab, scene_set, anchors, chooser, costs)
            scenes = scene_set.scenes
            parts += [graph, *costs.below()]
        parts += map(Note, filter(None, (lacking_line(tab.module), *tab.module.notes)))
        vertices = scene_set.vertices
        program, unmatched_text = self._program(tab, vertices)
        summary = ". ".join(filter(None, (tab.summary, note)))
        return DrawnTab(
            Tab(tab.subject.label, summary, tab.marks, parts + program),
            list(map(_content, scenes)),
            {tab.serials[v]: at for at, v in enumerate(vertices) if is_html and v in tab.serials},
            {vertex.node.op for vertex in vertices if vertex.node.kind == "op"},
            [*placer.warnings, *chooser.warnings],
            {**tab.unmatched, **costs.unmatched()},
            chooser.unmatched,
            unmatched_text,
            list(placer.geometries),
        )

    def _pictures(
        self,
        tab: ViewTab,
        scene_set: SceneSet,
        anchors: Mapping[str, Vertex],
        chooser: Chooser,
        costs: TabCosts,
    ) -> tuple[GraphPictures, SceneSet]:
        """The pictures, and the scene set that they show: it gains the loops of its kernels."""
        is_html, order = self._target == "html", costs.order(scene_set)
        marked = _by_card(anchors, scene_set)
        loops: Sequence[LoopsPicture] = ()
        if is_html or self._options.blocks != "none":
            scene_set, loops = add_loops(scene_set, tab.loops, chooser)
        else:
            scene_set = _without_blocks(scene_set)
        titled = zip(scene_set.titles, scene_set.scenes, strict=True)
        pictures = [
            self._painter.picture(scene, title, tab.description, marked[number])
            for number, (title, scene) in enumerate(titled)
        ]
        details = ""
        if is_html:
            kernels = kernels_by_vertex(tab.view_graph, tab.generated)
            details = compact_json(table(scene_set, costs.facts(scene_set), kernels))
        graph = GraphPictures(_paired(pictures, loops), details, (), order, *costs.exact_totals())
        return graph, scene_set

    def _program(
        self, tab: ViewTab, vertices: Sequence[Vertex]
    ) -> tuple[list[Part], dict[str, Diagnostic]]:
        """The text that ``ir`` adds, and ``DrawnTab.unmatched_text``."""
        if not self._options.ir:
            return [], {}
        text = program_text(tab.module, tab.earlier_module, tab.view_graph, vertices, tab.focused)
        if text is None:
            return [], {}
        text, unmatched = trimmed_program(text, self._options)
        return [Program(text)], unmatched

    def _style(self, node: Node) -> tuple[tuple[str, str], ...]:
        assert self._callback
        which = node.op or node.name or node.kind
        try:
            attributes = self._callback(node)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise OptionError(f"the node style callback failed on {which}: {cause}") from error
        if attributes is not None and not isinstance(attributes, Mapping):
            raise OptionError(
                f"the node style callback returned {attributes!r} for {which}. "
                "It must return a dict of Graphviz attributes, or None."
            )
        return tuple((str(name), str(value)) for name, value in (attributes or {}).items())


def _by_card(
    anchors: Mapping[str, Vertex], scene_set: SceneSet
) -> dict[int, dict[int, list[tuple[str, int]]]]:
    """By scene and card, each anchor with the position of its vertex."""
    found: dict[int, dict[int, list[tuple[str, int]]]] = defaultdict(dict)
    for name, vertex in anchors.items():
        position = scene_set.vertices.index(vertex)
        number, card = scene_set.locate(position)
        found[number].setdefault(card, []).append((name, position))
    return found


def _without_blocks(scene_set: SceneSet) -> SceneSet:
    """The first scene alone, with no sign or number on a card for a picture that is not there."""
    scene = scene_set.scenes[0]
    cards = tuple(replace(card, extent=_opening_nothing(card.extent)) for card in scene.cards)
    frames = tuple(replace(each, extent=_opening_nothing(each.extent)) for each in scene.groups)
    closed = replace(scene, cards=cards, groups=frames)
    return replace(scene_set, scenes=[closed], titles=scene_set.titles[:1])


def _opening_nothing(extent: Extent | None) -> Extent | None:
    return extent and extent._replace(opens=None, base=None)


def _paired(pictures: list[Picture], loops: Sequence[LoopsPicture]) -> list[Picture]:
    for each in loops:
        dataflow, nest = pictures[each.dataflow], pictures[each.number]
        pictures[each.dataflow] = dataflow._replace(loops=each.number, loops_first=each.first)
        pictures[each.number] = nest._replace(base=each.base)
    return pictures


def _content(scene: Scene) -> Hashable:
    cards = tuple(replace(card, extent=None) for card in scene.cards)
    return cards, scene.edges, tuple(replace(frame, extent=None) for frame in scene.groups)
