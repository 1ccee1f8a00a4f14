"""The numbers in one tab: on its cards, in its details, in its totals and in its table."""

from collections.abc import Sequence
from functools import cached_property

from ...cache.keys import key_of
from ...errors import Diagnostic
from ...graph import Graph
from ...shapes import parse_shapes
from ...views.costs import wording
from ...views.costs.cards import COST_NOUNS, CardCosts
from ...views.costs.details import CostDetails
from ...views.costs.program import ProgramCosts
from ...views.costs.shades import legend
from ...views.costs.shapes import faults_in, symbol_values
from ...views.costs.table import COLUMNS, block_rows, shares_note
from ...views.graph.model import ViewGraph
from ...views.graph.steps import ViewTab
from ...views.graph.tabs import Subject
from ...views.scene.details import Facts
from ...views.scene.model import SceneSet
from ..parts import Legend, Note, Part, Table
from .metrics import TabMetrics


class TabCosts:
    def __init__(self, tab: ViewTab) -> None:
        self._tab, self._options = tab, tab.options
        self._shapes = parse_shapes(tab.options.shapes)
        #: Loops and calls have totals, but their cards are no operators.
        self._has_operators = tab.subject.view == "dataflow" and tab.view_graph.form == "dataflow"
        self._metrics = TabMetrics(tab, self._has_operators)
        color_by = tab.options.color_by
        #: The cost that shades the cards, or empty. A metric may have a cost's name, and then wins.
        self._shading_cost = color_by if color_by in COST_NOUNS.keys() - tab.module.metrics else ""

    @cached_property
    def program(self) -> ProgramCosts:
        tab = self._tab
        is_whole = self._has_operators and not tab.focused and self._options.detail != "full"
        return self._costs_of(tab.module, tab.view_graph if is_whole else None)

    @cached_property
    def earlier(self) -> ProgramCosts | None:
        """The costs of the step before, if there is one."""
        module = self._tab.earlier_module
        return self._costs_of(module, None) if module else None

    def _costs_of(self, module: Graph, view_graph: ViewGraph | None) -> ProgramCosts:
        roots = self._roots(module)
        values = symbol_values(module, roots, self._shapes)
        return ProgramCosts(module, roots, values, view_graph if roots else ViewGraph([]))

    def _roots(self, module: Graph) -> Sequence[int]:
        return Subject("", "dataflow", self._tab.subject.function).roots(module)

    def annotated(self, scene_set: SceneSet) -> SceneSet:
        """The scenes with costs on their cards. Do this before layout: a line enlarges a card."""
        options = self._options
        lines = options.costs and options.view != "table"
        if self._has_operators and (lines or self._shading_cost):
            scene_set = CardCosts(scene_set, self.program).annotated(lines, self._shading_cost)
        return scene_set if options.view == "table" else self._metrics.annotated(scene_set)

    def facts(self, scene_set: SceneSet) -> Facts:
        """Gives the rows that the details of a card of these scenes have."""
        if not self._has_operators:
            return lambda vertices: ()
        own = self._tab.view_graph.vertices
        return CostDetails(scene_set, own, self.program, self._metrics.all).facts

    def order(self, scene_set: SceneSet) -> str:
        """As ``GraphPictures.order``."""
        positions = (vertex.position for vertex in scene_set.vertices)
        return key_of(" ".join(map(str, positions))) if self._has_operators else ""

    def exact_totals(self) -> tuple[int | None, int | None]:
        """The parameters and the multiply-adds, where they are asked for and known."""
        if not self._options.costs:
            return None, None
        return self.program.whole.params.number, self.program.whole.macs.number

    def above(self) -> list[Part]:
        """A list of the costs that the step moved."""
        if not (self._options.costs or self._options.view == "memory") or not self.earlier:
            return []
        before, now = self.earlier, self.program
        moved = wording.moved((before.whole, before.memory), (now.whole, now.memory))
        return [Note(each, "item") for each in moved] or [Note("No cost moved", "summary")]

    def below(self) -> list[Part]:
        """The legend and the totals that go with a picture."""
        parts: list[Part] = []
        noun = self._options.color_by
        if self._shading_cost:
            noun = COST_NOUNS[noun] + wording.assumed_sizes(getattr(self.program.whole, noun))
        if noun != "family" and self._has_operators:
            parts.append(Legend(tuple(legend(noun))))
        sentences = self._totals(), *self._metrics.totals(), self._metrics.branches_note()
        if totals := " ".join(filter(None, sentences)):
            parts.append(Note(totals, "totals"))
        return parts

    def table(self, scene_set: SceneSet) -> list[Part]:
        """``view: table``, with its totals."""
        cards = CardCosts(scene_set, self.program)
        columns = (*COLUMNS, *(metric.name for metric in self._metrics.all))
        rows = tuple(block_rows(cards, self._metrics.all))
        table = Table(columns, rows, 2, self.order(scene_set))
        sentences = self._totals(), shares_note(cards), self._metrics.branches_note()
        totals = " ".join(filter(None, sentences))
        return [table, Note(totals, "totals")] if totals else [table]

    def _totals(self) -> str:
        if not self._options.costs:
            return ""
        return wording.totals(self.program.whole, self.program.memory)

    def unmatched(self) -> dict[str, Diagnostic]:
        """A warning for each name in ``shapes`` or ``metrics`` that does not fit this program."""
        module = self._tab.module
        faults = faults_in(module, self._roots(module), self._shapes) if self._shapes else ()
        return {
            f"shapes {name}": Diagnostic("option", f"shapes {name!r} {words}", option="shapes")
            for name, words in faults
        } | self._metrics.unmatched()
