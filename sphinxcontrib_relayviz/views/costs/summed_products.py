"""Finds the sums of products that are written as two operators, as torch's ``dot`` is imported.

Fusion and lowering may put the two into different functions or kernels, so calls are followed.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from ...graph import Dim, Function, Graph, Node, Value
from ...operators import operator
from .bodies import FunctionBodies, runs_callee

#: So many operators are followed back from a factor or a sum. A written-out GELU has eight.
_MOST_FOLLOWED = 32


class _Tensor(NamedTuple):
    """A node, as one call of its function makes it."""

    #: In the graph, or among the parameters and operators of the kernel that ``calls`` ends in.
    position: int
    #: The calls that were entered to reach it, outermost first.
    calls: tuple[int, ...] = ()


class _Sum(NamedTuple):
    """A sum over a tensor, which is known by its position."""

    operand: int
    #: Counted from the last, which is -1. None if the tensor is rearranged before it is summed.
    axes: tuple[int, ...] | None


class SummedProducts:
    def __init__(self, graph: Graph, bodies: FunctionBodies) -> None:
        self._graph, self._bodies = graph, bodies
        self._sums_of_parameters: dict[int, list[_Sum]] = {}

    def shapes_summed_by(self, index: int) -> Iterator[tuple[Dim, ...]]:
        """The shape of each product that this node sums, and does not itself multiply.

        The factors must both vary along the sum, and come from different tensors. So the mean of
        ``x * x``, of ``x * sigmoid(x)`` or of an image times one scale for each channel is none.
        """
        for each in self._sums_by(index):
            product, axes = self._before_moves(self._maker(_Tensor(each.operand)), each.axes)
            node, factors = self._node(product), self._operands(product)
            is_product = operator(node.op).name == "multiply" and len(factors) == 2
            if is_product and (shape := self._graph.nodes[each.operand].shape):
                vary = all(self._varies(factor, axes) for factor in factors)
                if vary and self._roots(factors[0]) != self._roots(factors[1]):
                    yield shape

    def _sums_by(self, index: int) -> list[_Sum]:
        """The sums that a node, or the function that it calls, takes of its operands."""
        node = self._graph.nodes[index]
        if node.callee is None or not runs_callee(node):
            if not _is_sum(node):
                return []
            return [_Sum(node.inputs[0], _axes(node.attrs, self._graph.nodes[node.inputs[0]]))]
        if node.callee not in self._sums_of_parameters:
            self._sums_of_parameters[node.callee] = list(self._sums_within(index, node.callee))
        found = self._sums_of_parameters[node.callee]
        return [_Sum(node.inputs[at], axes) for at, axes in found if at < len(node.inputs)]

    def _sums_within(self, call: int, callee: int) -> Iterator[_Sum]:
        """The sums that a function takes of its parameters, each known by its place among them."""
        function, arguments = self._graph.functions[callee], self._graph.nodes[call].inputs
        if function.kind == "tir":
            sums = [
                _Sum(
                    node.inputs[0], _axes(node.attrs, self._node(_Tensor(node.inputs[0], (call,))))
                )
                for node in filter(_is_sum, function.operators)
            ]
        else:
            # Only fusion parts a sum from its product, and a fused function calls no other.
            is_fused = function.kind == "fused"
            is_nested = self._graph.functions[self._graph.nodes[call].function].kind == "fused"
            body = self._bodies.flat[callee] if is_fused and not is_nested else ()
            sums = [each for index in body for each in self._sums_by(index)]
        for operand, axes in sums:
            tensor, axes = self._before_moves(_Tensor(operand, (call,)), axes, within=True)
            place = self._place_among_parameters(tensor)
            if tensor.calls == (call,) and place is not None and place < len(arguments):
                yield _Sum(place, axes)

    def _before_moves(
        self, tensor: _Tensor, axes: tuple[int, ...] | None, *, within: bool = False
    ) -> tuple[_Tensor, tuple[int, ...] | None]:
        """The tensor before any casts, reshapes and scalings, and a sum's axes in that one.

        With ``within``, it stops at a parameter of the outermost call that was entered.
        """
        for _ in range(_MOST_FOLLOWED):
            tensor = self._maker(tensor, within=within)
            node = self._node(tensor)
            row = operator(node.op)
            sources = [_Tensor(each, tensor.calls) for each in node.inputs]
            if row.name in ("multiply", "divide"):
                sources = [each for each in sources if not _is_number(self._node(each))]
                if len(sources) != 1:
                    break
            elif not (row.passes_on and row.op != "broadcast_to" and sources):
                break
            tensor, axes = sources[0], axes if row.pointwise else None
        return tensor, axes

    def _varies(self, factor: _Tensor, axes: tuple[int, ...] | None) -> bool:
        """Whether it has more than one element along any of these axes. None stands for all."""
        if operator(self._node(factor).op).op == "broadcast_to":
            factor = next(iter(self._operands(factor)), factor)
        if (shape := self._node(factor).shape) is None:
            return True
        sizes = shape if axes is None else (shape[axis] for axis in axes if -axis <= len(shape))
        return any(size != 1 for size in sizes)

    def _roots(self, factor: _Tensor) -> set[_Tensor]:
        """The tensors of which it is a pointwise function. Broadcast ones are left out."""
        roots, waiting, seen = set(), [factor], {factor}
        while waiting:
            node = self._node(tensor := waiting.pop())
            is_followed = operator(node.op).pointwise and len(seen) < _MOST_FOLLOWED
            operands = self._operands(tensor) if is_followed else []
            whole = [each for each in operands if self._node(each).shape == node.shape]
            waiting += (each for each in whole if each not in seen)
            seen.update(whole)
            if not whole:
                roots.add(tensor)
        return roots

    def _operands(self, tensor: _Tensor) -> list[_Tensor]:
        return [self._maker(_Tensor(each, tensor.calls)) for each in self._node(tensor).inputs]

    def _maker(self, tensor: _Tensor, *, within: bool = False) -> _Tensor:
        """The operator that makes a tensor: in a function that is called, or in the caller."""
        nodes = self._graph.nodes
        for _ in range(_MOST_FOLLOWED):
            position, calls = tensor
            if (place := self._place_among_parameters(tensor)) is not None:
                if (within and len(calls) == 1) or place >= len(nodes[calls[-1]].inputs):
                    break
                tensor = _Tensor(nodes[calls[-1]].inputs[place], calls[:-1])
                continue
            call = None if self._kernel(tensor) else self._writers.get(position, position)
            if call is None or (result := self._result_of(nodes[call])) is None:
                break
            tensor = _Tensor(result, (*calls, call))
        return tensor

    def _result_of(self, call: Node) -> int | None:
        """The position of the one tensor that a call makes. None for any other node."""
        if call.callee is None or not runs_callee(call):
            return None
        function = self._graph.functions[call.callee]
        if function.kind != "tir":
            return function.result
        results = [each for each in function.signature if each.use in ("write", "update")]
        is_plain = len(results) == 1 and function.operators
        return len(function.signature) + len(function.operators) - 1 if is_plain else None

    def _place_among_parameters(self, tensor: _Tensor) -> int | None:
        if kernel := self._kernel(tensor):
            return tensor.position if tensor.position < len(kernel.signature) else None
        params = self._callee(tensor).params if tensor.calls else ()
        return params.index(tensor.position) if tensor.position in params else None

    def _node(self, tensor: _Tensor) -> Node:
        if not (kernel := self._kernel(tensor)):
            return self._graph.nodes[tensor.position]
        if tensor.position < len(kernel.signature):
            return Node("input", type=kernel.signature[tensor.position].type)
        return kernel.operators[tensor.position - len(kernel.signature)]

    def _kernel(self, tensor: _Tensor) -> Function | None:
        """The kernel that it is in, if any."""
        return callee if tensor.calls and (callee := self._callee(tensor)).kind == "tir" else None

    def _callee(self, tensor: _Tensor) -> Function:
        return self._graph.functions[self._graph.nodes[tensor.calls[-1]].callee or 0]

    @cached_property
    def _writers(self) -> dict[int, int]:
        """In a lowered program: for each tensor that was allocated, the first call to fill it."""
        nodes, writers = self._graph.nodes, dict[int, int]()
        for index, node in enumerate(nodes):
            for tensor in (node.inputs[at] for at in node.writes):
                if nodes[tensor].is_bookkeeping:
                    writers.setdefault(tensor, index)
        return writers


def _is_sum(node: Node) -> bool:
    return bool(node.inputs) and operator(node.op).name in ("sum", "mean")


def _is_number(node: Node) -> bool:
    """A number within a kernel has no type."""
    return node.shape == () or (node.kind == "constant" and node.shape is None)


def _axes(attrs: Mapping[str, Value], operand: Node) -> tuple[int, ...] | None:
    """The axes that a sum's attributes name, counted from the last. None for all, or not known."""
    rank = len(operand.shape or ())
    given = next((attrs[name] for name in ("axis", "axes", "dim") if name in attrs), None)
    listed = given if isinstance(given, tuple) else (given,)
    named = {each % rank - rank for each in listed if rank and isinstance(each, int)}
    if not named:
        return None
    return tuple(set(range(-rank, 0)) - named if attrs.get("exclude") else named)
