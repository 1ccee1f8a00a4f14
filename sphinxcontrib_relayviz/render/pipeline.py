"""Series to drawing: the one pipeline behind the directive, ``show()`` and ``relayviz render``."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ..cache.keys import key_of
from ..errors import Diagnostic, OptionError
from ..graph import Node, Series
from ..options import ViewOptions
from ..selector import parse_selectors
from ..views.graph.model import ViewGraph
from ..views.graph.select import select
from ..views.graph.steps import ViewStep, view_steps
from ..views.overview.compose import compose
from ..views.scene.details import table
from ..views.scene.model import Scene, SceneSet
from ..views.scene.stubs import cut_long_edges, ranks
from ..views.wording import printable
from .dot.source import dot_graph, to_dot
from .drawing import Drawing, Picture, StepDrawing
from .layout.engine import Engine, LayoutGaveUp
from .layout.geometry import Geometry
from .palette import backend_tints
from .svg.picture import to_svg
from .text.listing import to_text

if TYPE_CHECKING:
    from ..cache.store import Store

#: ``html``: SVG for the viewer. ``svg``: self-contained. ``dot``: for Graphviz to draw.
Target = Literal["html", "svg", "dot", "text"]
StyleCallback = Callable[[Node], Mapping[str, Any] | None]

PAGE = 800, 1600
#: The overviews to try, by their number of cards, until one fits the page.
_BUDGETS = (23, 16, 11, 7, 4)
#: No more cards or rows than this fit a page, so a layout need not be tried.
_MOST_CARDS_ON_A_PAGE, _MOST_ROWS_ON_A_PAGE = 150, 36
_MOST_LINES_OF_TEXT = 60
MOST_CARDS = 5_000
#: How many ranks the long edges of a picture may pass, in all, before the longest are cut.
_EDGE_ALLOWANCE = 600


class _Placed(NamedTuple):
    #: The scene as it was laid out, with any stubs.
    scene: Scene
    geometry: Geometry
    hasty: bool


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
    return Renderer(series, options, target, engine, store, style).draw(dict(anchors or {}))


class Renderer:
    def __init__(
        self,
        series: Series,
        options: ViewOptions,
        target: Target,
        engine: Engine,
        store: Store | None,
        style: StyleCallback | None,
    ) -> None:
        self.series, self.options, self.target = series, options, target
        self.engine, self.store, self.callback = engine, store, style
        self.tints = backend_tints({f.backend for step in series for f in step.graph.functions})
        self.placed: dict[Scene, _Placed] = {}
        self.layouts: set[str] = set()
        self.warnings: list[Diagnostic] = []

    def draw(self, anchors: dict[str, str]) -> Drawing:
        steps, operators, found = [], set[str](), list[str]()
        every = list(view_steps(self.series, self.options))
        for view_step in every:
            scene_set, note = self._choose(view_step.view_graph)
            marked = dict(_find_anchors(anchors, view_step.view_graph, scene_set))
            found += marked
            anchors = {name: text for name, text in anchors.items() if name not in marked}
            operators.update(
                vertex.node.op for vertex in scene_set.vertices if vertex.node.kind == "op"
            )
            details = _compact(table(scene_set)) if self.target == "html" else ""
            summary = ". ".join(filter(None, (view_step.summary.rstrip("."), note)))
            pictures = list(self._pictures(scene_set, view_step, marked))
            steps.append(StepDrawing(view_step.label, summary, view_step.marks, pictures, details))
        # A selector may be meant for one step only.
        for selector, warning in every[-1].unmatched.items():
            if all(selector in view_step.unmatched for view_step in every):
                self.warnings.append(warning)
        warnings = list(dict.fromkeys(self.warnings))
        alt = every[0].description
        return Drawing(alt, steps, warnings, sorted(operators), found, sorted(self.layouts))

    def _choose(self, view_graph: ViewGraph) -> tuple[SceneSet, str]:
        """The scene set that the ``detail`` option asks for, and why if it is another."""
        detail, note = self.options.detail, ""
        if view_graph.form != "dataflow":
            return self._compose(view_graph, None), ""
        cards = sum(not vertex.in_kernel for vertex in view_graph.vertices)
        if detail in ("ops", "full") and cards > MOST_CARDS:
            note = f"An overview, as {cards:,} cards are too many for one picture"
        elif detail in ("ops", "full") or (detail == "auto" and cards <= _MOST_CARDS_ON_A_PAGE):
            scene_set = self._compose(view_graph, None)
            try:
                if detail == "auto" and self._fits(scene_set.scenes[0]):
                    return scene_set, ""
                if detail != "auto" and (self.target == "text" or self._place(scene_set.scenes[0])):
                    return scene_set, ""
            except LayoutGaveUp as error:
                note = "An overview, as the whole could not be laid out"
                self._warn_of(error, "an overview is drawn")
        tried = []
        for budget in _BUDGETS:
            scene_set = self._compose(view_graph, budget)
            if self.target == "text" or (excess := self._excess(scene_set.scenes[0])) <= 1:
                return scene_set, note
            tried.append((round(excess, 1), -budget, scene_set))
        return min(tried)[2], note

    def _compose(self, view_graph: ViewGraph, budget: int | None) -> SceneSet:
        return compose(
            view_graph, self.options.attrs, budget, self._style if self.callback else None
        )

    def _style(self, node: Node) -> tuple[tuple[str, str], ...]:
        assert self.callback
        which = node.op or node.name or node.kind
        try:
            attributes = self.callback(node)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise OptionError(f"the node style callback failed on {which}: {cause}") from error
        if attributes is not None and not isinstance(attributes, Mapping):
            raise OptionError(
                f"the node style callback returned {attributes!r} for {which}. "
                "It must return a dict of Graphviz attributes, or None."
            )
        return tuple((str(name), str(value)) for name, value in (attributes or {}).items())

    def _fits(self, scene: Scene) -> bool:
        if self.target == "text":
            return len(scene.cards) <= _MOST_LINES_OF_TEXT
        rows = max(ranks(scene).values(), default=0)
        return rows < _MOST_ROWS_ON_A_PAGE and self._excess(scene) <= 1

    def _excess(self, scene: Scene) -> float:
        """How many times too large for the page it is."""
        try:
            geometry = self._place(scene).geometry
        except LayoutGaveUp:
            return 0
        width, height = PAGE[::-1] if self.options.direction in ("LR", "RL") else PAGE
        return max(geometry.width / width, geometry.height / height)

    def _place(self, scene: Scene) -> _Placed:
        if scene not in self.placed:
            try:
                self.placed[scene] = self._lay_out(cut_long_edges(scene, _EDGE_ALLOWANCE), False)
            except LayoutGaveUp as error:
                self.placed[scene] = self._lay_out(cut_long_edges(scene, 0), True)
                self._warn_of(error, "every long edge is cut into stubs")
        return self.placed[scene]

    def _lay_out(self, scene: Scene, hasty: bool) -> _Placed:
        direction = self.options.direction
        source = dot_graph(to_dot(scene, direction, self.tints, lettered=False, hasty=hasty))
        format = "json" if any(card.style for card in scene.cards) else "json0"
        key = key_of(source, format, self.engine.version)
        self.layouts.add(key)
        # Graphviz letters styled cards, and it would be text from the cache that went in the page.
        store = self.store if format == "json0" else None
        if store and (text := store.get("layouts", key)):
            try:
                return _Placed(scene, _checked(Geometry(text), scene), hasty)
            except ValueError:
                pass
        text = self.engine.run(source, format).decode()
        if store:
            store.put("layouts", key, _compact(json.loads(text, strict=False)))
        return _Placed(scene, Geometry(text), hasty)

    def _pictures(
        self, scene_set: SceneSet, view_step: ViewStep, marked: Mapping[str, int]
    ) -> Iterator[Picture]:
        anchors: dict[int, dict[int, list[tuple[str, int]]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for name, vertex in marked.items():
            number, card = scene_set.locate(vertex)
            anchors[number][card].append((name, vertex))
        in_diff = bool(view_step.marks)
        for number, (title, scene) in enumerate(
            zip(scene_set.titles, scene_set.scenes, strict=True)
        ):
            if self.target == "text":
                yield Picture(printable(title), to_text(scene))
                continue
            try:
                scene, geometry, hasty = self._place(scene)
            except LayoutGaveUp as error:
                raise _gave_up(f"{error}, even on an overview") from None
            if self.target == "dot":
                direction = self.options.direction
                body = to_dot(
                    scene, direction, self.tints, lettered=True, in_diff=in_diff, hasty=hasty
                )
            else:
                body = to_svg(
                    scene,
                    geometry,
                    title or view_step.description,
                    self.tints,
                    in_diff=in_diff,
                    anchors=anchors[number] if self.target == "html" else None,
                    standalone=self.target == "svg",
                )
            yield Picture(printable(title), body)

    def _warn_of(self, error: LayoutGaveUp, instead: str) -> None:
        self.warnings.append(_gave_up(f"{error}, so {instead}").diagnostic)


def _gave_up(message: str) -> LayoutGaveUp:
    return LayoutGaveUp(
        message,
        remedy="Draw less with the option focus or function, or raise relayviz_layout_timeout.",
        command_remedy="Draw less with --focus or --function, or raise --layout-timeout.",
    )


def _find_anchors(
    anchors: Mapping[str, str], view_graph: ViewGraph, scene_set: SceneSet
) -> Iterator[tuple[str, int]]:
    for name, text in anchors.items():
        found = (
            vertex for each in parse_selectors(text) for vertex in select(each, view_graph.vertices)
        )
        if (vertex := next(found, None)) is not None:
            yield name, scene_set.vertices.index(vertex)


def _checked(geometry: Geometry, scene: Scene) -> Geometry:
    frames = set(range(len(scene.groups)))
    if set(geometry.cards) != set(range(len(scene.cards))) or not set(geometry.frames) <= frames:
        raise ValueError("it is the layout of another scene")
    return geometry


def _compact(data: Any) -> str:
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return text.encode("utf-8", "backslashreplace").decode()  # No page can hold half a character.
