"""Finds the generated kernel that computes each vertex of the last program of a series.

TVM's build may lower and fuse that program further, and keeps no record of what went where. But it
names a kernel after what is in it, as in ``fused_matmul1_add_relu``, and a kernel's buffers are as
large as the tensors that go in and out. So we look for every group of calls that accounts for the
whole of a kernel's name and buffers. Nothing is chosen for being likelier: a call keeps each kernel
that cannot be ruled out.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import prod
from typing import NamedTuple

from ....graph import GeneratedCode, Type
from ..model import Vertex, ViewGraph

#: Where more kernels may compute a vertex, naming them all would tell a reader nothing.
_MOST_CANDIDATES = 3
#: The operators whose kernels TVM names otherwise.
_KERNEL_NAMES = {"permute_dims": "transpose", "bias_add": "add"}
#: The words of a kernel's name that stand for no call.
_PREFIXES = frozenset({"", "fused", "nn", "tir", "tirx", "image", "vm", "mod", "tvmgen", "default"})
#: A wide group of like calls has very many subsets. Past this, its kernel counts as unexplained.
_MOST_TRIES = 256


class _Group(NamedTuple):
    """Calls that TVM could have fused, and that account for a kernel."""

    kernel: str
    calls: frozenset[Vertex]


def kernels_by_vertex(
    view_graph: ViewGraph, kernels: Sequence[GeneratedCode]
) -> dict[Vertex, list[str]]:
    """The name of each vertex's kernel, or of the few that it may be. Others are left out."""
    if not kernels:
        return {}
    live = [vertex for vertex in view_graph.vertices if vertex.mark != "removed"]
    program = _Program(live)
    found = _of_calls(program, kernels) if program.words else _of_lone_kernels(live, kernels)
    return {vertex: each for vertex, each in found.items() if 0 < len(each) <= _MOST_CANDIDATES}


def _of_lone_kernels(
    vertices: Sequence[Vertex], kernels: Sequence[GeneratedCode]
) -> dict[Vertex, list[str]]:
    """For a program that is kernels already, with no calls."""
    names = {kernel.name for kernel in kernels}
    # A preamble takes no buffers.
    with_buffers = [kernel.name for kernel in kernels if kernel.buffer_sizes]
    only = with_buffers if len(with_buffers) == 1 else []
    return {
        vertex: [name] if (name := vertex.region.function.name) in names else only
        for vertex in vertices
        if vertex.region.root
    }


def _of_calls(program: _Program, kernels: Sequence[GeneratedCode]) -> dict[Vertex, list[str]]:
    groups = [group for kernel in kernels for group in program.groups_for(kernel)]
    found: dict[Vertex, list[str]] = defaultdict(list)
    for group in _not_swallowed(groups):
        for call in group.calls:
            found[call].append(group.kernel)
    # The build has rewritten what is in these, so any call that one names may be in it.
    explained = {group.kernel for group in groups}
    for kernel in (each for each in kernels if each.name not in explained):
        for call in program.named_in(kernel):
            found[call].append(kernel.name)
    return {call: list(dict.fromkeys(names)) for call, names in found.items()}


def _not_swallowed(groups: Sequence[_Group]) -> Iterator[_Group]:
    """TVM fuses all that it can, so a group inside a larger one is no kernel of its own.

    That holds unless a third group competes for the larger one's calls, as two products do for
    their sum.
    """
    holding: dict[Vertex, set[frozenset[Vertex]]] = defaultdict(set)
    for group in groups:
        for call in group.calls:
            holding[call].add(group.calls)

    def has_no_rival(calls: frozenset[Vertex]) -> bool:
        return all(other <= calls for call in calls for other in holding[call])

    for group in groups:
        larger = (each for each in holding[next(iter(group.calls))] if each > group.calls)
        if not any(map(has_no_rival, larger)):
            yield group


class _Program:
    def __init__(self, vertices: Sequence[Vertex]) -> None:
        self._order = {vertex: at for at, vertex in enumerate(vertices)}
        self._users: dict[Vertex, set[Vertex]] = defaultdict(set)
        #: For each call that is left for run time, the words that it adds to a kernel's name.
        self.words: dict[Vertex, Counter[str]] = {}
        self._by_last_word: dict[str, list[Vertex]] = defaultdict(list)
        constant: set[Vertex] = set()
        for vertex in vertices:
            for source in _sources(vertex):
                self._users[source].add(vertex)
            if _is_constant(vertex, constant):
                constant.add(vertex)
            elif _is_call(vertex) and (words := _words(_name_of(vertex))):
                self.words[vertex] = Counter(words)
                self._by_last_word[words[-1]].append(vertex)

    def groups_for(self, kernel: GeneratedCode) -> Iterator[_Group]:
        """A kernel's name ends in the call that gives its result."""
        words = _words(kernel.name)
        for last in self._by_last_word.get(words[-1], ()) if words else ():
            for calls in self._grown(last, Counter(words)):
                if len(calls) == 1 and last.opens and last.opens.function.kind == "tir":
                    fits = last.opens.function.name == kernel.name
                else:
                    sizes = set(kernel.buffer_sizes) - {1}
                    fits = not kernel.buffer_sizes or self._sizes_around(calls, last) == sizes
                if fits:
                    yield _Group(kernel.name, calls)

    def _grown(self, last: Vertex, words: Counter[str]) -> Iterator[frozenset[Vertex]]:
        """The groups that have just these words, and of which only ``last`` is used elsewhere."""
        pending = [([last], words - self.words[last])] if self.words[last] <= words else []
        for _ in range(_MOST_TRIES):
            if not pending:
                return
            calls, left = pending.pop()
            if not left:
                yield frozenset(calls)
            # Against program order, so that each group is found once.
            pending += (
                ([*calls, source], left - self.words[source])
                for source in dict.fromkeys(each for call in calls for each in _sources(call))
                if source in self.words
                and self._order[source] < self._order[calls[-1]]
                and self.words[source] <= left
                and self._users[source].issubset(calls)
            )

    def _sizes_around(self, calls: frozenset[Vertex], last: Vertex) -> set[int]:
        """Of the tensors that go in and out. A scalar may be a buffer or be written in the code."""
        sources = (each.source for call in calls for each in call.operands)
        outside = (each for each in sources if not isinstance(each, Vertex) or each not in calls)
        return _sizes([last.type, *(each.type for each in outside)]) - {1}

    def named_in(self, kernel: GeneratedCode) -> Iterator[Vertex]:
        """The calls that a kernel's name has, unless it lacks a buffer that they must have.

        Those are a call's weights and, if it is alone in the kernel, its result.
        """
        words, sizes = Counter(_words(kernel.name)), {1, *kernel.buffer_sizes}
        for call in (each for word in words for each in self._by_last_word.get(word, ())):
            given = _sizes(each.type for _, each in call.folded() if each.kind == "weight")
            given |= _sizes([call.type] if self.words[call] == words else [])
            if self.words[call] <= words and (given <= sizes or not kernel.buffer_sizes):
                yield call


def _is_call(vertex: Vertex) -> bool:
    return vertex.node.kind in ("op", "call") and vertex.region.function.kind != "tir"


def _is_constant(vertex: Vertex, constant: set[Vertex]) -> bool:
    """Whether the build may compute it once, from ``constant`` vertices, and generate no code."""
    if vertex.node.kind == "constant":
        return True
    known = (node.kind == "constant" for _, node in vertex.folded())
    return bool(vertex.operands) and all(known) and constant.issuperset(_sources(vertex))


def _name_of(call: Vertex) -> str:
    operator = call.node.op.rpartition(".")[2]
    return call.opens.function.name if call.opens else _KERNEL_NAMES.get(operator, operator)


def _words(name: str) -> list[str]:
    """Without serial numbers: ``fused_matmul1_nn_relu_2`` has ``matmul`` and ``relu``."""
    words = (each.rstrip("0123456789") for each in name.split("_"))
    return [each for each in words if each not in _PREFIXES]


def _sources(vertex: Vertex) -> Iterator[Vertex]:
    return (each.source for each in vertex.operands if isinstance(each.source, Vertex))


def _sizes(types: Iterable[Type | None]) -> set[int]:
    """As ``GeneratedCode.buffer_sizes``, for tensors and for the tensors of tuples."""
    sizes = set()
    for type in filter(None, types):
        if type.shape is not None:
            sizes.add(prod(size for size in type.shape if isinstance(size, int)))
        sizes |= _sizes(type.fields)
    return sizes
