"""Draws each tab of each step."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ...errors import Diagnostic, OptionError
from ...graph import Node, Series
from ...options import ViewOptions
from ...selector import parse_selectors
from ...views.graph.model import Vertex
from ...views.graph.select import select
from ...views.graph.steps import ViewTab, view_steps
from ...views.graph.text import program_text
from ...views.scene.details import table
from ...views.scene.model import SceneSet
from ..drawing import Drawing, Picture, StepDrawing, Tab
from ..layout.engine import Engine
from ..palette import backend_tints
from .choice import Chooser
from .costs import TabCosts
from .loops import LoopsPicture, add_loops
from .pictures import Painter, Target
from .placing import Placer, compact

if TYPE_CHECKING:
    from ...cache.store import Store

StyleCallback = Callable[[Node], Mapping[str, Any] | None]

_NO_TEXT = Diagnostic(
    "option",
    "ir needs the program's text, and this graph has none",
    "Only TVM's programs have one, and a saved graph only if it was saved with ir.",
    option="ir",
)


def draw(
    series: Series,
    options: ViewOptions,
    target: Target,
    engine: Engine,
    *,
    store: Store | None = None,
    style: StyleCallback | None = None,
    anchors: Mapping[str, str] | None = None,
) -> Drawing:
    """``anchors`` has a selector for each id that should mark a card. Raises RelayvizError."""
    tints = backend_tints({f.backend for step in series for f in step.graph.functions})
    placer = Placer(engine, store, options.direction, tints)
    return Renderer(options, target, placer, style, anchors or {}).draw(series)


class Renderer:
    def __init__(
        self,
        options: ViewOptions,
        target: Target,
        placer: Placer,
        style: StyleCallback | None,
        anchors: Mapping[str, str],
    ) -> None:
        self._options, self._target, self._placer = options, target, placer
        self._callback = style
        self._chooser = Chooser(
            options, None if target == "text" else placer, self._style if style else None
        )
        self._painter = Painter(target, placer)
        #: The anchors that mark no card yet, and those that do.
        self._wanted, self._found = dict(anchors), list[str]()
        self._operators: set[str] = set()
        #: For each tab, where each serial number was among its vertices when it was last drawn.
        self._positions: dict[str, dict[int, int]] = {}

    def draw(self, series: Series) -> Drawing:
        steps, every = [], list[ViewTab]()
        for index, step in enumerate(view_steps(series, self._options)):
            tabs = [self._tab(tab, (index, at)) for at, tab in enumerate(step.tabs)]
            summary = tabs[0].summary if len(tabs) == 1 else step.summary
            steps.append(
                StepDrawing(step.label, summary, step.marks, tabs, step.unchanged, step.generated)
            )
            every += step.tabs
        # A selector may be meant for one step or tab only.
        warnings = self._placer.warnings + self._chooser.warnings()
        warnings += [
            warning
            for selector, warning in every[0].unmatched.items()
            if all(selector in tab.unmatched for tab in every)
        ]
        if self._options.ir and not any(step.graph.text for step in series):
            warnings.append(_NO_TEXT)
        return Drawing(
            every[0].description,
            steps,
            list(dict.fromkeys(warnings)),
            sorted(self._operators),
            self._found,
            sorted(self._placer.geometries),
        )

    def _tab(self, tab: ViewTab, place: tuple[int, int]) -> Tab:
        costs = TabCosts(tab)
        tab.unmatched = {**tab.unmatched, **costs.unmatched()}
        scene_set, note = self._chooser.choose(tab.view_graph, costs.annotated)
        totals = costs.summary(scene_set)
        anchors = self._anchors(tab, scene_set)
        scene_set, loops = add_loops(scene_set, tab.loops, self._chooser)
        vertices, is_html = scene_set.vertices, self._target == "html"
        self._operators.update(vertex.node.op for vertex in vertices if vertex.node.kind == "op")
        pictures = [
            self._painter.picture(scene, title, tab.description, anchors[number], (*place, number))
            for number, (title, scene) in enumerate(
                zip(scene_set.titles, scene_set.scenes, strict=True)
            )
        ]
        text = None
        if self._options.ir:
            text = program_text(
                tab.module, tab.earlier_module, tab.view_graph, vertices, tab.focused
            )
        return Tab(
            tab.subject.label,
            ". ".join(filter(None, (tab.summary, note))),
            tab.marks,
            _paired(pictures, loops),
            compact(table(scene_set, costs.facts)) if is_html else "",
            text,
            tuple(self._earlier(tab, vertices)) if is_html else (),
            totals,
        )

    def _anchors(
        self, tab: ViewTab, scene_set: SceneSet
    ) -> dict[int, dict[int, list[tuple[str, int]]]]:
        """By scene and card, the anchors that match here for the first time."""
        anchors: dict[int, dict[int, list[tuple[str, int]]]] = defaultdict(dict)
        for name, text in list(self._wanted.items()):
            selectors = parse_selectors(text)
            matches = (v for each in selectors for v in select(each, tab.view_graph.vertices))
            if (vertex := next(matches, None)) is not None:
                position = scene_set.vertices.index(vertex)
                number, card = scene_set.locate(position)
                anchors[number].setdefault(card, []).append((name, position))
                self._found.append(name)
                del self._wanted[name]
        return anchors

    def _earlier(self, tab: ViewTab, vertices: Sequence[Vertex]) -> Iterator[tuple[int, int, int]]:
        before = self._positions.get(tab.subject.label, {})
        now = {tab.serials[v]: at for at, v in enumerate(vertices) if v in tab.serials}
        self._positions[tab.subject.label] = now
        start, old_start, length = 0, 0, 0
        for here, there in ((at, before[serial]) for serial, at in now.items() if serial in before):
            if (here, there) != (start + length, old_start + length):
                if length:
                    yield start, old_start, length
                start, old_start, length = here, there, 0
            length += 1
        if length:
            yield start, old_start, length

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


def _paired(pictures: list[Picture], loops: Sequence[LoopsPicture]) -> list[Picture]:
    for each in loops:
        dataflow, nest = pictures[each.dataflow], pictures[each.number]
        pictures[each.dataflow] = dataflow._replace(loops=each.number, loops_first=each.first)
        pictures[each.number] = nest._replace(base=each.base)
    return pictures
