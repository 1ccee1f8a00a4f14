"""Arranges a function's tensors in rows: by storage, by tensor, or by the overview's blocks."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import groupby

from ...graph import Graph
from ..costs.amount import exactly
from ..costs.formula import at_one, sum_of
from ..costs.memory import Lifetime, MemoryUse, Timeline
from ..costs.wording import amount_text, assumed_sizes, rounded_bytes
from ..scene.model import SceneSet
from ..wording import count
from .calls import Calls
from .model import Bar, Row, Stretch, TimelineView

#: With more calls than this their names would not fit along the axis, so blocks are named.
MOST_CALLS_NAMED = 40
#: So many rows fill a page.
MOST_ROWS = 48
#: More bars than this cannot be told apart, and only make the page heavy.
MOST_BARS = 400


def timeline_view(
    graph: Graph, use: MemoryUse, earlier: MemoryUse | None, scene_set: SceneSet, by_blocks: bool
) -> TimelineView:
    """``earlier`` is of the step before. ``scene_set`` is the picture that bars lead to."""
    calls, live = Calls(graph, scene_set), list(map(at_one, use.timeline.live))
    peak_at, peak = _peak_as_drawn(use)
    timeline = use.timeline._replace(peak_at=peak_at)
    drawn, left_out = _chosen(timeline)
    rows = _Rows(graph, timeline, calls, by_blocks).of(drawn)
    rows += _undrawn_at_the_peak(timeline, drawn, left_out, calls)
    notes = []
    if sizes := _assumed_sizes(timeline):
        notes.append(f"Drawn to scale{sizes}.")
    if left_out:
        notes.append(f"Bars are left out for {count(len(left_out), 'small tensor')}.")
    earlier_peak = None
    if earlier and earlier.peak[:2] != use.peak[:2]:
        earlier_peak = max(map(at_one, earlier.timeline.live)), _peak_as_drawn(earlier)[1]
    axis = list(_blocks(timeline, calls) if by_blocks else _each_call(timeline, calls))
    return TimelineView(live, peak_at, peak, earlier_peak, axis, rows, notes)


def _peak_as_drawn(use: MemoryUse) -> tuple[int, str]:
    """The position of the highest point of the curve, and its size in words.

    The curve has each symbol as 1. The peak of the costs is that at large sizes, and may lie at
    another call.
    """
    timeline = use.timeline
    live = list(map(at_one, timeline.live))
    if live[timeline.peak_at] == max(live):
        return timeline.peak_at, amount_text(use.peak, rounded_bytes)
    return live.index(max(live)), rounded_bytes(max(live)) + _assumed_sizes(timeline)


def _assumed_sizes(timeline: Timeline) -> str:
    return assumed_sizes(exactly(sum_of(timeline.live)))


def _each_call(timeline: Timeline, calls: Calls) -> Iterator[Stretch]:
    return (Stretch(calls.title(index), at, at) for at, index in enumerate(timeline.calls))


def _blocks(timeline: Timeline, calls: Calls) -> Iterator[Stretch]:
    for block, run in groupby(enumerate(timeline.calls), lambda each: calls.block(each[1])):
        positions = [at for at, _ in run]
        yield Stretch(block[1] if block else "", positions[0], positions[-1])


def _bytes(tensor: Lifetime) -> int:
    return at_one(tensor.size.least)


def _is_at_peak(tensor: Lifetime, timeline: Timeline) -> bool:
    return tensor.first <= timeline.peak_at <= tensor.last


def _chosen(timeline: Timeline) -> tuple[list[Lifetime], list[Lifetime]]:
    """The tensors that get a bar, in program order, and the others."""

    def weight(tensor: Lifetime) -> tuple[bool, int]:
        return _is_at_peak(tensor, timeline), _bytes(tensor) * (tensor.last - tensor.first + 1)

    ranked = sorted(timeline.tensors, key=weight, reverse=True)
    kept = len(ranked)
    if kept > MOST_BARS:
        # Equal tensors go together, or equal layers would look unlike.
        weights = list(map(weight, ranked))
        kept = weights.index(weights[MOST_BARS]) or MOST_BARS
    return sorted(ranked[:kept], key=lambda each: (each.first, each.node)), ranked[kept:]


def _undrawn_at_the_peak(
    timeline: Timeline, drawn: list[Lifetime], left_out: list[Lifetime], calls: Calls
) -> Iterator[Row]:
    """Rows for what else is live at the peak, so that the bars there add up to it."""

    def at_peak(tensors: list[Lifetime]) -> list[int]:
        return [_bytes(each) for each in tensors if _is_at_peak(each, timeline)]

    def row(title: str, size: int) -> Row:
        bar = Bar(title, size, rounded_bytes(size), timeline.peak_at, timeline.peak_at, True)
        return Row(title, "", [bar])

    if others := at_peak(left_out):
        yield row(count(len(others), "other tensor"), sum(others))
    inside = at_one(timeline.live[timeline.peak_at]) - sum(at_peak(drawn)) - sum(others)
    if inside > 0:
        yield row(f"inside {calls.title(timeline.calls[timeline.peak_at])}", inside)


def _storage_titles(graph: Graph, storages: list[int]) -> dict[int, str]:
    """Each storage's name in the program. They are numbered instead where two share a name."""
    names = [graph.nodes[each].name for each in storages]
    named = [name for name in names if name]
    are_distinct = len(set(named)) == len(named)
    return {
        node: name if name and are_distinct else f"storage {number}"
        for number, (node, name) in enumerate(zip(storages, names, strict=True), 1)
    }


class _Rows:
    def __init__(self, graph: Graph, timeline: Timeline, calls: Calls, by_blocks: bool) -> None:
        self._graph, self._timeline = graph, timeline
        self._calls, self._by_blocks = calls, by_blocks
        self._storage_titles = _storage_titles(graph, list(timeline.storages))

    def of(self, tensors: list[Lifetime]) -> list[Row]:
        """Storages first. Past the limit, the rows with the fewest bytes become one."""
        sharing: dict[Hashable, list[Lifetime]] = defaultdict(list)
        for number, tensor in enumerate(tensors):
            sharing[self._row_key(number, tensor)].append(tensor)
        groups = sorted(sharing.values(), key=lambda group: group[0].storage is None)
        rows = list(map(self._row, groups))
        if len(rows) <= MOST_ROWS:
            return rows
        sizes = [max(bar.bytes for bar in row.bars) for row in rows]
        kept = set(sorted(range(len(rows)), key=lambda at: -sizes[at])[: MOST_ROWS - 1])
        others = [bar for at, row in enumerate(rows) if at not in kept for bar in row.bars]
        merged = Row("others", "", [bar._replace(offset=None) for bar in others])
        return [*(rows[at] for at in sorted(kept)), merged]

    def _row_key(self, number: int, tensor: Lifetime) -> Hashable:
        if tensor.storage is not None:
            return "storage", tensor.storage
        return ("card", self._calls.card(tensor.node)) if self._by_blocks else ("tensor", number)

    def _row(self, tensors: list[Lifetime]) -> Row:
        first, bars = tensors[0], list(map(self._bar, tensors))
        if first.storage is not None:
            size = self._timeline.storages[first.storage]
            title = self._storage_titles[first.storage]
            return Row(title, amount_text(size, rounded_bytes), bars, at_one(size.least))
        if not self._by_blocks:
            title, name = self._calls.title(first.node), self._graph.nodes[first.node].name
            # Front ends number a value after its operator, which says nothing new.
            is_own = name.rstrip("0123456789_") not in ("", title.rstrip("0123456789_"))
            return Row(title, name if is_own else "", bars)
        card = self._calls.card(first.node)
        largest = max(bars, key=lambda bar: bar.bytes)
        aside = "" if len(bars) == 1 else f"≤ {largest.size}"
        return Row("elsewhere" if card is None else self._calls.card_title(card), aside, bars)

    def _bar(self, tensor: Lifetime) -> Bar:
        return Bar(
            self._calls.title(tensor.node),
            _bytes(tensor),
            amount_text(tensor.size, rounded_bytes),
            tensor.first,
            tensor.last,
            _is_at_peak(tensor, self._timeline),
            None if tensor.storage is None else at_one(tensor.offset),
            self._calls.vertex(tensor.node),
        )
