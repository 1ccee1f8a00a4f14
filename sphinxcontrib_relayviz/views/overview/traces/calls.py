"""Lists the operator calls that vertices make, looking into fused functions and kernels."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ....graph import Function, Node, Type
from ....operators import operator
from ....operators.expressions import Expression
from ...graph.effects import data_operands
from ...graph.model import Operand, Region, Vertex
from ...ordering import post_order
from .translation import constant, opaque, translate

#: How many operators to follow back from a vertex. The scale of a batch norm takes seven.
_FURTHEST_BACK = 10


class Tensor(NamedTuple):
    """An operand or a result."""

    type: Type | None
    #: Whether it is computed from the data that the program is given, and not from weights alone.
    fed: bool
    expression: Expression


class Call(NamedTuple):
    """One call to an operator, or to a function that is not looked into."""

    node: Node
    operands: Sequence[Tensor]
    result: Tensor
    #: The vertex that makes the call, or that calls the function or kernel that does.
    vertex: Vertex


def unknown(type: Type | None, fed: bool) -> Tensor:
    """A tensor of which we know only the type."""
    return Tensor(type, fed, opaque(type))


def is_transparent(region: Region | None) -> bool:
    """Whether a function is only a wrapper around operators, so that a call is named by those."""
    if region is None:
        return False
    function = region.function
    return function.kind in ("tir", "fused") or bool(function.composite or function.backend)


class Tracer:
    """Collects the calls of vertices, and of what prepares their operands, such as a reshape."""

    def __init__(self, stop: Callable[[Vertex], bool | None]) -> None:
        """``stop`` is None for a source to follow back. Otherwise it says if the source is fed."""
        self._stop = stop
        self._results: dict[tuple[Vertex, str], Tensor] = {}
        self._open: list[Region] = []
        #: Each comes after those that it reads.
        self.calls: list[Call] = []

    def trace(self, vertices: Iterable[Vertex]) -> list[Call]:
        """Add the calls of these vertices, which come sources first, and return all so far."""
        for vertex in vertices:
            if (vertex, "") not in self._results:
                self._results[vertex, ""] = self._result(vertex, 0)
        return self.calls

    def _result(self, vertex: Vertex, distance: int) -> Tensor:
        operands = [self._operand(each, distance + 1) for each in data_operands(vertex)]
        return self._call(vertex, operands, vertex)

    def _operand(self, operand: Operand, distance: int) -> Tensor:
        _, source, member = operand
        if isinstance(source, Node):
            return Tensor(source.type, False, constant(source))
        if (source, member) not in self._results:
            self._results[source, member] = self._source(source, member, distance)
        return self._results[source, member]

    def _source(self, source: Vertex, member: str, distance: int) -> Tensor:
        if source.node.kind in ("constant", "weight"):
            return Tensor(source.type, False, constant(source.node))
        if member:
            whole = self._operand(Operand("", source), distance)
            return unknown(Operand("", source, member).type, whole.fed)
        fed = self._stop(source)
        if fed is None and distance <= _FURTHEST_BACK and source.node.kind in ("op", "call"):
            return self._result(source, distance)
        return unknown(source.type, fed is not False)

    def _call(self, vertex: Vertex, operands: Sequence[Tensor], caller: Vertex) -> Tensor:
        callee, count = vertex.opens, len(self.calls)
        if callee and is_transparent(callee) and callee not in self._open:
            if callee.function.kind == "tir":
                result = self._kernel(callee.function, operands, caller)
            else:
                result = self._function(callee, operands, caller)
            if len(self.calls) > count:
                fed = any(each.fed for each in operands)
                return result._replace(type=vertex.type) if result else unknown(vertex.type, fed)
        return self._add(vertex.node, operands, vertex.type, caller)

    def _add(
        self, node: Node, operands: Sequence[Tensor], type: Type | None, caller: Vertex
    ) -> Tensor:
        args = [each.expression for each in operands]
        expression = translate(node, args, type) if node.kind == "op" else None
        fed = any(each.fed for each in operands[: operator(node.op).reads])
        result = Tensor(type, fed, expression or opaque(type))
        self.calls.append(Call(node, operands, result, caller))
        return result

    def _kernel(self, function: Function, given: Sequence[Tensor], caller: Vertex) -> Tensor | None:
        """Add a kernel's operators. Returns its result, if it has just one."""
        values = [
            given[at]._replace(type=each.type) if at < len(given) else unknown(each.type, False)
            for at, each in enumerate(function.signature)
        ]
        for node in function.operators:
            if node.kind == "op":
                operands = [_member(values[each]) for each in node.inputs]
                values.append(self._add(node, operands, node.type, caller))
            else:
                values.append(Tensor(node.type, False, constant(node)))
        has_one_result = sum("results" in node.attrs for node in function.operators) <= 1
        return values[-1] if values and has_one_result else None

    def _function(self, callee: Region, given: Sequence[Tensor], caller: Vertex) -> Tensor | None:
        """Add a fused function's operators. Returns its result, if it has just one."""
        if not callee.output:
            return None
        parameters = callee.function.params
        arguments: dict[int | None, Tensor] = {}
        if len(parameters) == len(given):  # It is not so if one is a tuple.
            arguments.update(zip(parameters, given, strict=True))
        values: dict[Vertex, Tensor] = {}

        def read(operand: Operand) -> Tensor:
            _, source, member = operand
            if isinstance(source, Node):
                return Tensor(source.type, False, constant(source))
            return unknown(operand.type, values[source].fed) if member else values[source]

        self._open.append(callee)
        for vertex in _body(callee.output):
            if vertex.node.kind in ("op", "call") and vertex.region.outermost is callee:
                values[vertex] = self._call(vertex, list(map(read, data_operands(vertex))), caller)
            else:
                values[vertex] = arguments.get(vertex.position) or unknown(vertex.type, True)
        self._open.pop()
        results = list(map(read, data_operands(callee.output)))
        return results[0] if len(results) == 1 else None


def _member(value: Tensor) -> Tensor:
    """A kernel's operator does not say which member of a tuple it reads, so each read is new."""
    return unknown(value.type, value.fed) if value.type and value.type.kind == "tuple" else value


def _body(output: Vertex) -> list[Vertex]:
    """The vertices that a function's output needs, sources first."""
    sources: dict[Vertex, list[Vertex]] = {}
    pending = [output]
    for vertex in pending:
        if vertex not in sources:
            is_own = vertex.region.outermost is output.region
            read = (each.source for each in data_operands(vertex) if is_own)
            sources[vertex] = [each for each in read if isinstance(each, Vertex)]
            pending += sources[vertex]
    return post_order([output], sources)[:-1]
