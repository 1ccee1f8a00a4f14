"""What costs add to one tab: lines and shades on its cards, its details, totals and table."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from ...cache.keys import key_of
from ...errors import Diagnostic
from ...graph import Graph
from ...shapes import parse_shapes
from ...views.costs import wording
from ...views.costs.cards import CardCosts, legend
from ...views.costs.program import ProgramCosts
from ...views.costs.shapes import faults_in, symbol_values
from ...views.costs.table import COLUMNS, block_rows, shares_note
from ...views.graph.model import Vertex, ViewGraph
from ...views.graph.steps import ViewTab
from ...views.graph.tabs import Subject
from ...views.scene.model import SceneSet
from ..parts import Legend, Note, Part, Table


class TabCosts:
    def __init__(self, tab: ViewTab) -> None:
        self._tab, self._options = tab, tab.options
        self._shapes = parse_shapes(tab.options.shapes)
        #: Loops and calls have totals, but their cards are no operators.
        self._has_operators = tab.subject.view == "dataflow" and tab.view_graph.form == "dataflow"
        #: By the `id` of a cost. The program keeps its costs, and gives equal layers the same one.
        self._facts: dict[int, list[tuple[str, str]]] = {}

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
        """The scenes with costs on their cards. Do this before layout: a line enlarges a card."""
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
        if (facts := self._facts.get(id(cost))) is None:
            facts = self._facts[id(cost)] = list(wording.facts(cost, self._program.whole))
        return facts

    def order(self, scene_set: SceneSet) -> str:
        """As ``GraphPictures.order``."""
        positions = (vertex.position for vertex in scene_set.vertices)
        return key_of(" ".join(map(str, positions))) if self._has_operators else ""

    def exact_totals(self) -> tuple[int | None, int | None]:
        """The parameters and the multiply-adds, where they are asked for and known."""
        if not self._options.costs:
            return None, None
        return self._program.whole.params.number, self._program.whole.macs.number

    def above(self) -> list[Part]:
        """A sentence on what the step moved, if it moved anything."""
        if not self._options.costs or not self._tab.earlier_module:
            return []
        before, now = self._costs_of(self._tab.earlier_module, None), self._program
        moved = wording.moved((before.whole, before.memory), (now.whole, now.memory))
        return [Note(moved, "summary")] if moved else []

    def below(self) -> list[Part]:
        """The legend and the totals that go with a picture."""
        parts: list[Part] = []
        if self._options.color_by != "family" and self._has_operators:
            parts.append(Legend(tuple(legend(self._program.whole, self._options.color_by))))
        if totals := self._totals():
            parts.append(Note(totals, "totals"))
        return parts

    def table(self, scene_set: SceneSet) -> list[Part]:
        """``view: table``, with its totals."""
        cards = CardCosts(scene_set, self._program)
        table = Table(COLUMNS, tuple(block_rows(cards)), 2, self.order(scene_set))
        totals = f"{self._totals()} {shares_note(cards)}".strip()
        return [table, Note(totals, "totals")] if totals else [table]

    def _totals(self) -> str:
        if not self._options.costs:
            return ""
        return wording.totals(self._program.whole, self._program.memory)

    def unmatched(self) -> dict[str, Diagnostic]:
        """A warning for each name in ``shapes`` that does not fit this tab's program."""
        module = self._tab.module
        faults = faults_in(module, self._roots(module), self._shapes) if self._shapes else ()
        return {
            f"shapes {name}": Diagnostic("option", f"shapes {name!r} {words}", option="shapes")
            for name, words in faults
        }
