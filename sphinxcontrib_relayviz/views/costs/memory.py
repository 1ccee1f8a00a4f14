"""The kernels that a function runs, and the tensors that it keeps between them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from ...graph import Function, Graph, Node, Type
from ..graph.effects import allocated_bytes
from .amount import ZERO, Amount, at_least, exactly, one_of, total
from .bodies import DEEPEST_CALL, Choice, FunctionBodies, runs_callee
from .formula import Size, at_one, covers, terms_of
from .symbols import UNTYPED, Symbols

#: The memory that a value holds: nothing, the number of a tensor, or a tuple of such.
Held: TypeAlias = "int | tuple[Held, ...] | None"
_ONE = exactly(1)


class Lifetime(NamedTuple):
    """One tensor, from the call that makes it to the last that needs it."""

    size: Amount
    #: The positions of those two calls among ``Timeline.calls``.
    first: int
    last: int
    #: The node that makes it or, for an empty buffer, that first writes into it.
    node: int
    #: The node that allocates the storage in which it is placed, and how many bytes into that.
    storage: int | None = None
    offset: Size = 0


class Timeline(NamedTuple):
    """The tensors of one function over time."""

    #: The nodes that run, in program order, without those that only manage memory.
    calls: list[int]
    tensors: list[Lifetime]
    #: The bytes that are live during each call, with those inside a function that it calls.
    live: list[Size]
    #: The position of the call at which the peak lies.
    peak_at: int
    #: The bytes of each storage, by the node that allocates it.
    storages: dict[int, Amount]


class MemoryUse(NamedTuple):
    kernels: Amount
    #: The bytes of all tensors that one kernel makes and another reads.
    between: Amount
    #: The most bytes of tensors that are live at once, in program order.
    peak: Amount
    #: The bytes that it allocates, where it does that itself.
    storage: Amount
    timeline: Timeline


class MemoryCounter:
    def __init__(self, graph: Graph, bodies: FunctionBodies) -> None:
        self.graph, self.bodies = graph, bodies
        self._uses: dict[tuple[int, object], MemoryUse] = {}
        self._running: list[int] = []

    def function(self, function: int, symbols: Symbols) -> MemoryUse:
        if function in self._running or len(self._running) > DEEPEST_CALL:
            unknown = at_least(0, "a recursive call")
            return MemoryUse(unknown, unknown, unknown, ZERO, Timeline([], [], [], 0, {}))
        if (key := (function, symbols.key)) not in self._uses:
            self._running.append(function)
            self._uses[key] = _Lifetimes(self, function, symbols).use()
            self._running.pop()
        return self._uses[key]


class _Lifetimes:
    """When each tensor of one function is made, and last read."""

    def __init__(self, counter: MemoryCounter, function: int, symbols: Symbols) -> None:
        self._counter, self._function, self._symbols = counter, function, symbols
        self._graph = counter.graph
        self._held: dict[int, Held] = {}
        #: For each tensor: its bytes, the node that makes it, and the last that needs it.
        self._bytes: list[Amount] = []
        self._made: list[int] = []
        self._last: list[int] = []
        self._read: set[int] = set()
        #: For each tensor that a call writes into, the first such call.
        self._writers: dict[int, int] = {}
        #: What the calls of ordinary functions use.
        self._callees: dict[int, MemoryUse] = {}
        self._has_choice = False
        #: Why more may be live than is counted.
        self._uncounted: list[str] = []

    def use(self) -> MemoryUse:
        graph = self._graph
        for index in self._counter.bodies.flat[self._function]:
            self._held[index] = self._value(index, graph.nodes[index])
        if (result := graph.functions[self._function].result) is not None:
            self._keep(result, len(graph.nodes))
        between: dict[int, list[Amount]] = defaultdict(list)
        for tensor in self._read:
            between[self._made[tensor]].append(self._bytes[tensor])
        items = self._counter.bodies.nested(self._function)
        kernels, traffic, storage = self._sums(items, between)
        timeline = self._timeline()
        return MemoryUse(kernels, traffic, self._peak(timeline), storage, timeline)

    def _value(self, index: int, node: Node) -> Held:
        """The memory that a node's value holds."""
        held = [self._held.get(each) for each in node.inputs]
        if node.kind == "tuple":
            return tuple(held)
        if node.kind == "getitem":
            whole, member = held[0], node.attrs.get("index")
            return whole[member] if isinstance(whole, tuple) and isinstance(member, int) else whole
        if node.kind in ("var", "let"):
            return held[-1] if held else None
        if node.effect == "view" or node.kind == "match_cast":
            return held[0] if held else None
        if node.effect in ("free", "shapes") or _is_storage(node):
            return None
        if node.branches:
            # One branch's result is not there while another runs.
            self._has_choice = True
            for source in node.inputs:
                ends = (start - 1 for start in node.branches if start > source)
                self._keep(source, next(ends, index - 1))
            return self._new(node.type, index)
        if node.kind not in ("op", "call"):
            for source in node.inputs:
                self._keep(source, index)
            return None
        return self._call(index, node, held)

    def _call(self, index: int, node: Node, held: list[Held]) -> Held:
        """Notes what a call reads, and returns the memory that its result holds."""
        for position, source in enumerate(node.inputs):
            self._keep(source, index, read=position not in node.writes)
        if runs_callee(node) and not _is_kernel(self._graph.functions[node.callee or 0]):
            symbols = self._symbols.for_callee(self._graph, node)
            self._callees[index] = self._counter.function(node.callee or 0, symbols)
        elif node.not_imported and any(
            self._graph.nodes[i].kind == "function" for i in node.inputs
        ):
            self._uncounted.append(f"the tensors inside {node.label or node.op}")
        if node.writes:  # Its result, if it has one, is what it wrote into.
            written = tuple(held[position] for position in node.writes)
            for tensor in _tensors(written):
                if self._graph.nodes[self._made[tensor]].is_bookkeeping:
                    self._writers.setdefault(tensor, index)
            return written if len(written) > 1 else written[0]
        return self._new(node.type, index)

    def _new(self, type: Type | None, index: int) -> Held:
        if type and type.kind == "tuple":
            return tuple(self._new(member, index) for member in type.fields)
        if (size := self._symbols.bytes(type)) is ZERO:
            return None
        self._bytes.append(size)
        self._made.append(index)
        self._last.append(index)
        return len(self._bytes) - 1

    def _keep(self, source: int, until: int, read: bool = False) -> None:
        for tensor in _tensors(self._held.get(source)):
            self._last[tensor] = max(self._last[tensor], until)
            if read:
                self._read.add(tensor)

    def _sums(
        self, items: Sequence[int | Choice], between: dict[int, list[Amount]]
    ) -> tuple[Amount, ...]:
        """How many kernels these nodes run, the bytes between those, and the storage allocated."""
        rows: list[tuple[Amount, ...]] = [(ZERO, ZERO, ZERO)]
        for item in items:
            if isinstance(item, Choice):
                sums = [self._sums(branch, between) for branch in item.branches]
                rows.append(tuple(one_of(column) for column in zip(*sums, strict=True)))
                rows.append((ZERO, total(between.get(item.node, ())), ZERO))
                continue
            node, traffic = self._graph.nodes[item], total(between.get(item, ()))
            if callee := self._callees.get(item):
                rows.append((callee.kernels, total((traffic, callee.between)), callee.storage))
            elif node.kind in ("op", "call"):
                is_kernel = not node.is_bookkeeping and node.effect != "view"
                rows.append((_ONE if is_kernel else ZERO, traffic, self._storage(node)))
        return tuple(map(total, zip(*rows, strict=True)))

    def _storage(self, node: Node) -> Amount:
        if node.effect != "allocate":
            return ZERO
        if not _is_storage(node):
            return self._symbols.bytes(node.type)
        size = allocated_bytes(self._graph, node)
        return at_least(0, UNTYPED) if size is None else exactly(self._symbols.size(size))

    def _timeline(self) -> Timeline:
        nodes, body = self._graph.nodes, self._counter.bodies.flat[self._function]
        calls = [index for index in body if _runs(nodes[index])]
        tensors = [self._lifetime(tensor, calls) for tensor in range(len(self._bytes))]
        live = self._live(tensors, calls)
        peak_at = max(_highest(live), key=lambda at: (_degree(live[at]), at_one(live[at])))
        storages = {at: self._storage(nodes[at]) for at in body if _is_storage(nodes[at])}
        return Timeline(calls, tensors, live, peak_at, storages)

    def _lifetime(self, tensor: int, calls: list[int]) -> Lifetime:
        """An empty buffer lives from the first call after its allocation."""
        made, nodes = self._made[tensor], self._graph.nodes
        first = max(min(bisect_left(calls, made), len(calls) - 1), 0)
        last = max(bisect_right(calls, self._last[tensor]) - 1, first)
        lifetime = Lifetime(self._bytes[tensor], first, last, self._writers.get(tensor, made))
        if nodes[made].effect != "place":
            return lifetime
        storage = nodes[made].inputs[0]
        while _is_alias(nodes[storage]) and nodes[storage].inputs:
            storage = nodes[storage].inputs[0]
        if not _is_storage(nodes[storage]):
            return lifetime
        return lifetime._replace(storage=storage, offset=self._symbols.size(nodes[made].offset))

    def _live(self, tensors: list[Lifetime], calls: list[int]) -> list[Size]:
        made: dict[int, Size] = defaultdict(int)
        freed: dict[int, Size] = defaultdict(int)
        for tensor in tensors:
            made[tensor.first] += tensor.size.least
            freed[tensor.last] += tensor.size.least
        before: Size = 0
        live: list[Size] = []
        for at in range(max(len(calls), 1)):
            added = made[at]
            callee = self._callees.get(calls[at]) if calls else None
            if callee and not covers(added, callee.peak.least):
                added = callee.peak.least  # Its own peak takes in its results.
            live.append(before + added)
            before = before + made[at] + freed[at] * -1
        return live

    def _peak(self, timeline: Timeline) -> Amount:
        parts = (*self._bytes, *(callee.peak for callee in self._callees.values()))
        unknown = (cause for each in parts for cause in each.causes)
        causes = list(dict.fromkeys((*unknown, *self._uncounted)))
        peak = timeline.live[timeline.peak_at]
        if not all(covers(peak, size) for size in set(timeline.live)):
            causes.append("the sizes, which decide where it lies")
        if self._has_choice:
            return Amount(0, None if causes else peak, ("a branch", *causes))
        return Amount(peak, None if causes else peak, tuple(causes))


def _highest(live: list[Size]) -> list[int]:
    """The positions of the values that no other reaches at all sizes, the first of equal ones."""
    peaks: list[int] = []
    for at, size in enumerate(live):
        if not any(covers(live[peak], size) for peak in peaks):
            peaks = [peak for peak in peaks if not covers(size, live[peak])] + [at]
    return peaks


def _degree(size: Size) -> int:
    """How many symbols its largest term has."""
    return len(terms_of(size)[0][0])


def _runs(node: Node) -> bool:
    is_call = node.kind in ("op", "call") and not _is_alias(node)
    return bool(node.branches) or (is_call and not node.is_bookkeeping)


def _is_alias(node: Node) -> bool:
    """Whether it only names its input, or says which device that is on."""
    return node.kind == "var" or node.op == "on_device"


def _is_kernel(function: Function) -> bool:
    """Whether it runs as one piece, with no tensors of the program between its parts."""
    return function.kind != "function" or bool(function.backend or function.composite)


def _is_storage(node: Node) -> bool:
    return node.effect == "allocate" and not (node.type and node.type.kind == "tensor")


def _tensors(held: Held) -> Iterator[int]:
    pending = [held]
    while pending:
        if isinstance(each := pending.pop(), tuple):
            pending += each
        elif each is not None:
            yield each
