"""``:view: table``: the overview's blocks as rows."""

from collections.abc import Iterator, Sequence

from ..graph.model import Vertex
from ..scene.model import Card, Extent
from .amount import Amount
from .cards import CardCosts
from .metrics import Metric, rounded_metric
from .program import Cost
from .rows import TableRow
from .wording import amount_text, guess_note, share_terms, share_text

COLUMNS = ("Block", "Result", "Parameters", "Multiply-adds", "Share")


def block_rows(costs: CardCosts, metrics: Sequence[Metric]) -> list[TableRow]:
    """A row inside a repeat counts for all its units, so that the rows add up to the one above.

    Each metric has a column after ``COLUMNS``.
    """
    whole = costs.costs.whole
    rows = []
    for row, vertices in _rows(costs):
        measured = (_measured(metric.of(vertices)) for metric in metrics)
        cells = [*row.cells, *_cost_cells(costs.costs.of(vertices), whole), *measured]
        rows.append(row._replace(cells=cells))
    totals = (_measured(metric.whole) for metric in metrics)
    return [*rows, TableRow(0, ["Total", "", *_cost_cells(whole, whole), *totals])]


def shares_note(costs: CardCosts) -> str:
    """A sentence on what the column of shares assumes, if anything."""
    parts = (costs.in_all(card, start=0).macs for card in costs.scene_set.scenes[0].cards)
    terms = share_terms(parts, whole := costs.costs.whole.macs)
    if not terms or not whole.least:
        return ""
    return f"Shares are of the multiply-adds{terms.replace(' of those', '')}."


def _rows(costs: CardCosts) -> Iterator[tuple[TableRow, list[Vertex]]]:
    """Each row with its cells of words, and the vertices that it counts."""
    scene, named = costs.scene_set.scenes[0], set[int]()
    for card in sorted(scene.cards, key=lambda card: card.extent.at if card.extent else 0):
        if card.extent is None or "removed" in card.states or card.kind == "output":
            continue
        frames = scene.around(card.group)
        for depth, frame in enumerate(frames):
            if frame not in named:
                named.add(frame)
                inside = [c for c in scene.cards if c.extent and frame in scene.around(c.group)]
                last = max(inside, key=lambda card: card.extent or Extent(0))
                first = min(card.extent.at for card in inside if card.extent)
                extent = scene.groups[frame].extent or Extent(first, _end(last) - first)
                cells = [scene.groups[frame].title, _result(last)]
                row = TableRow(depth, cells, extent.at, extent.size * extent.times)
                yield row, costs.vertices(*inside, start=0)
        aside = card.aside if card.aside[:1] in ("", "×") else f"({card.aside})"
        cells = [f"{card.title} {aside}".strip(), _result(card)]
        row = TableRow(len(frames), cells, card.extent.at, _end(card) - card.extent.at)
        yield row, costs.vertices(card, start=0)


def _end(card: Card) -> int:
    assert card.extent
    return card.extent.at + card.extent.size * card.extent.times


def _result(card: Card) -> str:
    return next((line.text for line in card.lines if line.kind == "type"), "")


def _measured(value: float | None) -> str:
    return "" if value is None else rounded_metric(value)


def _cost_cells(cost: Cost, whole: Cost) -> list[str]:
    def text(amount: Amount) -> str:
        is_nothing = not amount.least and amount.most == 0
        return "" if is_nothing else amount_text(amount) + guess_note(amount)

    return [text(cost.params), text(cost.macs), share_text(cost.macs, whole.macs)]
