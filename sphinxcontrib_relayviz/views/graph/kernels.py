"""The loops of the kernels that a view graph calls, and the changes inside those kernels."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ...graph import Graph
from .changes.marks import diff, mark_changed
from .fold import fold
from .model import Difference, Region, ViewGraph


class KernelLoops(NamedTuple):
    view_graph: ViewGraph
    #: True if the loops differ from the step before, and the kernel's dataflow does not.
    only_change: bool = False


def kernel_loops(
    view_graph: ViewGraph, module: Graph, earlier: Graph | None
) -> dict[Region, KernelLoops]:
    """With ``earlier``, the loops are marked too, and so is each call of a kernel that differs."""
    calls = [
        (vertex, kernel)
        for vertex in view_graph.vertices
        if (kernel := vertex.opens) and kernel.function.kind == "tir" and kernel.mark != "removed"
    ]
    if not calls:
        return {}
    now, before = _Schedule(module), _Schedule(earlier)
    reworked = {vertex.region for vertex in view_graph.vertices if vertex.mark}
    loops: dict[Region, KernelLoops] = {}
    for kernel in dict.fromkeys(kernel for _, kernel in calls):
        if nest := now.nest(kernel):
            if kernel.mark == "added":
                for vertex in nest.vertices:
                    vertex.mark = "added"
            elif old := before.nest(kernel):
                nest = diff(old, nest)
            marked = any(vertex.mark for vertex in nest.vertices)
            loops[kernel] = KernelLoops(
                nest, marked and not (kernel in reworked or kernel.mark == "added")
            )
    _mark_calls(view_graph, reworked, loops)
    return loops


def _mark_calls(
    view_graph: ViewGraph, reworked: set[Region], loops: Mapping[Region, KernelLoops]
) -> None:
    for was, call in view_graph.successors.items():
        if (kernel := call.opens) is None or kernel.function.kind != "tir":
            continue
        if kernel in reworked:
            mark_changed(call, was, (Difference("different inside"),))
        elif kernel in loops and loops[kernel].only_change:
            mark_changed(call, was, (Difference("scheduled differently"),))


class _Schedule:
    def __init__(self, module: Graph | None) -> None:
        self._graph = module.views.get("schedule") if module else None
        functions = self._graph.functions if self._graph else ()
        self._positions = {function.name: index for index, function in enumerate(functions)}

    def nest(self, kernel: Region) -> ViewGraph | None:
        if self._graph is None or (index := self._positions.get(kernel.function.name)) is None:
            return None
        nest = fold(self._graph, [index])
        return nest if nest.vertices else None
