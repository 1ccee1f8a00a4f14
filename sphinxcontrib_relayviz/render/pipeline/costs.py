"""What costs add to one tab: lines and shades on its cards, its details, totals and table."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from ...cache.keys import key_of
from ...errors import Diagnostic
from ...graph import Graph
from ...shapes import parse_shapes
from ...views.costs import wording
from ...views.costs.cards import CardCosts, legend
from ...views.costs.program import Cost, ProgramCosts
from ...views.costs.shapes import faults_in, symbol_values
from ...views.costs.table import COLUMNS, block_rows, shares_note
from ...views.graph.model import Vertex, ViewGraph
from ...views.graph.steps import ViewTab
from ...views.graph.tabs import Subject
from ...views.scene.model import SceneSet
from ..drawing import Costs


class TabCosts:
    def __init__(self, tab: ViewTab) -> None:
        self._tab, self._options = tab, tab.options
        self._shapes = parse_shapes(tab.options.shapes)
        #: Loops and calls have totals, but their cards are no operators.
        self._has_operators = tab.subject.view == "dataflow" and tab.view_graph.form == "dataflow"
        self._facts: dict[Cost, list[tuple[str, str]]] = {}

    @cached_property
    def _program(self) -> ProgramCosts:
        tab = self._tab
        is_whole = self._has_operators and not tab.focused and self._options.detail != "full"
        return self._costs_of(tab.module, tab.view_graph if is_whole else None)

    def _costs_of(self, module: Graph, view_graph: ViewGraph | None) -> ProgramCosts:
        roots = self._roots(module)
        values = symbol_values(module, roots, self._shapes)
        return ProgramCosts(module, roots, values, view_graph if roots else ViewGraph([]))

    def _roots(self, module: Graph) -> Sequence[int]:
        return Subject("", "dataflow", self._tab.subject.function).roots(module)

    @cached_property
    def _own_vertices(self) -> set[Vertex]:
        return set(self._tab.view_graph.vertices if self._has_operators else ())

    def annotated(self, scene_set: SceneSet) -> SceneSet:
        """Before layout, since a line makes a card larger."""
        options = self._options
        lines = options.costs and options.view != "table"
        if not self._has_operators or not (lines or options.color_by != "family"):
            return scene_set
        return CardCosts(scene_set, self._program).annotated(lines, options.color_by)

    def facts(self, vertices: Sequence[Vertex]) -> Iterable[tuple[str, str]]:
        """The rows that the details of these vertices' card have."""
        if not vertices or vertices[0] not in self._own_vertices:
            return ()
        cost = self._program.of(vertices)
        if (facts := self._facts.get(cost)) is None:
            facts = self._facts[cost] = list(wording.facts(cost, self._program.whole))
        return facts

    def summary(self, scene_set: SceneSet) -> Costs:
        options, tab = self._options, self._tab
        positions = (vertex.position for vertex in scene_set.vertices)
        costs = Costs(order=key_of(" ".join(map(str, positions))) * self._has_operators)
        if options.costs:
            now = self._program.whole, self._program.memory
            costs = costs._replace(
                totals=wording.totals(*now), params=now[0].params.number, macs=now[0].macs.number
            )
            if tab.earlier_module:
                before = self._costs_of(tab.earlier_module, None)
                costs = costs._replace(moved=wording.moved((before.whole, before.memory), now))
        if options.color_by != "family" and self._has_operators and options.view != "table":
            costs = costs._replace(legend=legend(self._program.whole, options.color_by))
        if options.view == "table":
            cards = CardCosts(scene_set, self._program)
            totals = f"{costs.totals} {shares_note(cards)}".strip()
            costs = costs._replace(columns=COLUMNS, rows=block_rows(cards), totals=totals)
        return costs

    def unmatched(self) -> dict[str, Diagnostic]:
        """A warning for each name in ``shapes`` that does not fit this tab's program."""
        module = self._tab.module
        faults = faults_in(module, self._roots(module), self._shapes) if self._shapes else ()
        return {
            f"shapes {name}": Diagnostic("option", f"shapes {name!r} {words}", option="shapes")
            for name, words in faults
        }
