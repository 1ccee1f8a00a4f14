"""Finds the generated kernel that computes each vertex of the last program of a series.

TVM's build may lower and fuse that program further, and keeps no record of what went where. But it
names a kernel after what is in it, as in ``fused_matmul1_add_relu``, and a kernel's buffers are as
large as the tensors that go in and out.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import prod

from ....graph import GeneratedCode, Type
from ..model import Vertex, ViewGraph

#: Where more kernels fit a vertex equally well, naming them all would tell a reader nothing.
_MOST_CANDIDATES = 3
#: The operators whose kernels TVM names otherwise.
_KERNEL_NAMES = {"permute_dims": "transpose", "bias_add": "add"}


def kernels_by_vertex(
    view_graph: ViewGraph, kernels: Sequence[GeneratedCode]
) -> dict[Vertex, list[str]]:
    """The name of each vertex's kernel, or of the few that it may be. Others are left out."""
    if not kernels:
        return {}
    names = {kernel.name for kernel in kernels}
    live = [vertex for vertex in view_graph.vertices if vertex.mark != "removed"]
    calls = [v for v in live if v.node.kind in ("op", "call") and v.region.function.kind != "tir"]
    matcher = _Matcher(calls, kernels)
    found = {vertex: matcher.best_kernels(vertex) for vertex in calls}
    # A preamble takes no buffers.
    with_buffers = [kernel.name for kernel in kernels if kernel.buffer_sizes]
    for vertex in (each for each in live if each.region.root and not calls):
        if vertex.region.function.name in names:
            found[vertex] = [vertex.region.function.name]
        elif len(with_buffers) == 1:
            found[vertex] = with_buffers
    return {vertex: each for vertex, each in found.items() if 0 < len(each) <= _MOST_CANDIDATES}


class _Matcher:
    def __init__(self, calls: Sequence[Vertex], kernels: Sequence[GeneratedCode]) -> None:
        self._calls = set(calls)
        self._users: dict[Vertex, list[Vertex]] = defaultdict(list)
        for vertex in calls:
            for source in _sources(vertex):
                self._users[source].append(vertex)
        self._kernels = kernels
        #: For the name of a call: where it stands in the name of each kernel that has it.
        self._places: dict[tuple[str, bool], Mapping[str, list[int]]] = {}

    def best_kernels(self, vertex: Vertex) -> list[str]:
        """The names of the kernels that fit a call best."""
        places = self._places_of(vertex)
        fits = {
            kernel.name: fit
            for kernel in self._kernels
            if kernel.name in places and (fit := self._fit(vertex, kernel))
        }
        best = max(fits.values(), default=None)
        return [name for name, fit in fits.items() if fit == best]

    def _fit(self, vertex: Vertex, kernel: GeneratedCode) -> tuple[int, ...] | None:
        """Larger for a likelier kernel. None if no buffer is as large as a tensor at the call."""
        group = self._fused_with(vertex, kernel.name)
        near = {size for member in group for size in _sizes_around(member)}
        explained = sum(size in near for size in kernel.buffer_sizes)
        is_own = vertex.opens is not None and vertex.opens.function.name == kernel.name
        if kernel.buffer_sizes and near and not explained and not is_own:
            return None
        # With as many calls accounted for, a longer name has more that are not.
        words = sum(not word.isdigit() for word in kernel.name.split("_"))
        return explained - len(kernel.buffer_sizes), len(group), is_own, explained, -words

    def _fused_with(self, vertex: Vertex, kernel: str) -> Sequence[Vertex]:
        """The call and its neighbours that the kernel's name lists, producers before consumers."""
        taken = {self._places_of(vertex)[kernel][0]: vertex}
        pending = list(taken.items())
        for place, member in pending:
            neighbours = [(each, -1) for each in _sources(member) if each in self._calls]
            neighbours += [(each, 1) for each in self._users[member]]
            for neighbour, side in neighbours:
                places = self._places_of(neighbour).get(kernel, ())
                free = [at for at in places if (at - place) * side > 0 and at not in taken]
                if free and neighbour not in taken.values():
                    nearest = free[0] if side > 0 else free[-1]
                    taken[nearest] = neighbour
                    pending.append((nearest, neighbour))
        return list(taken.values())

    def _places_of(self, call: Vertex) -> Mapping[str, list[int]]:
        is_lowered = call.opens is not None
        operator = call.node.op.rpartition(".")[2]
        name = call.opens.function.name if call.opens else _KERNEL_NAMES.get(operator, operator)
        if (name, is_lowered) not in self._places:
            every = {k.name: _places_in(k.name, name, is_lowered) for k in self._kernels}
            self._places[name, is_lowered] = {kernel: at for kernel, at in every.items() if at}
        return self._places[name, is_lowered]


def _places_in(kernel: str, name: str, is_lowered: bool) -> list[int]:
    """The positions of the words of a kernel's name at which a call's name starts.

    An operator's kernel may have any serial number. A call that is lowered already has its own.
    """
    words, wanted = kernel.split("_"), name.split("_")
    if not is_lowered:
        words, wanted = ([word.rstrip("0123456789") for word in each] for each in (words, wanted))
    elif name != kernel and wanted[0] == "fused":
        wanted = wanted[1:]
    starts = range(len(words) if any(wanted) else 0)
    return [at for at in starts if words[at : at + len(wanted)] == wanted]


def _sources(vertex: Vertex) -> Iterator[Vertex]:
    return (each.source for each in vertex.operands if isinstance(each.source, Vertex))


def _sizes_around(vertex: Vertex) -> Iterator[int]:
    for type in (vertex.type, *(each.source.type for each in vertex.operands)):
        yield from _sizes(type)


def _sizes(type: Type | None) -> Iterator[int]:
    """As ``GeneratedCode.buffer_sizes``, for a tensor or the tensors of a tuple."""
    if type and type.shape is not None:
        yield prod(size for size in type.shape if isinstance(size, int))
    for member in type.fields if type else ():
        yield from _sizes(member)
