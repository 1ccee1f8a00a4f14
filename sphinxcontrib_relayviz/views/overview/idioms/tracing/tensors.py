"""A program as tensors that each know their operands, whether it is fused, lowered or neither.

Tensors are made on demand, so a finder pays only for what it looks at.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import zip_longest

from .....graph import Dim, Function, Node, Type, Value
from .....operators import Operator, operator
from ....graph.effects import data_operands
from ....graph.model import Operand, Vertex
from ...blocks import Block
from ...idiom import require
from ...role import Role

#: How many vertices are searched for an input before a value is taken to depend on one. The
#: preparation of a weight is far shorter, and an unbounded search would take quadratic time.
_LONGEST_CONSTANT = 32


class Tensor:
    """The result of one operator, or an input, weight or constant.

    The operators inside fused functions and kernels are tensors like any others. Two tensors are
    the same value if they are the same object.
    """

    def __init__(
        self,
        node: Node,
        type: Type | None,
        vertex: Vertex | None,
        role: Role | None,
        operands: Callable[[], Iterable[Tensor]] = tuple,
        member: int | None = None,
    ) -> None:
        self.node, self._type, self._role, self._operands = node, type, role, operands
        self._is_in_call = role is None
        #: The vertex that computes it. For a tensor inside a call, that is the call.
        self.vertex = vertex
        #: Which of its operator's results it is, if there are several, as there are of a split.
        self.member = member
        self.operator: Operator = operator(node.op or node.kind)

    def __repr__(self) -> str:
        return f"<Tensor {self.op} {self.shape}>"

    @property
    def op(self) -> str:
        """The name of its operator, as ``op_name`` gives it, or else the kind of its node."""
        return op_name(self.operator)

    @property
    def name(self) -> str:
        """The neutral name of its operator, which all that do the same kind of work share."""
        return self.operator.name

    @property
    def attrs(self) -> Mapping[str, Value]:
        return self.node.attrs

    @property
    def dtype(self) -> str:
        return self._type.dtype if self._type else ""

    @cached_property
    def operands(self) -> tuple[Tensor, ...]:
        return tuple(self._operands())

    @property
    def first_operand(self) -> Tensor:
        """Gives up on the match if it has none, as an operator in a hand-made graph may not."""
        require(self.operands, f"its {self.op} has no operand")
        return self.operands[0]

    @cached_property
    def shape(self) -> tuple[Dim, ...] | None:
        """Its sizes, or None if they are not known."""
        if self._type and self._type.shape is not None:
            return self._type.shape
        # A kernel has no buffer, and so no type, for a value that it computes on the way.
        if not self._is_in_call or not self.operator.pointwise:
            return None
        shapes = [each.shape[::-1] for each in self.operands if each.shape is not None]
        columns = zip_longest(*shapes, fillvalue=1)
        return tuple(next((n for n in sizes if n != 1), 1) for sizes in columns)[::-1] or None

    @property
    def role(self) -> Role:
        """Its part in the model. Inside a call, it is the foremost of those that it reads."""
        # In a lowered model, calls read calls all the way back, so each role is worked out once.
        pending = [self]
        while self._role is None:
            tensor = pending[-1]
            if unknown := [each for each in tensor.operands if each._role is None]:
                pending += unknown
            else:
                roles = [each._role for each in tensor.operands if each._role is not None]
                pending.pop()._role = min(roles, default=Role.CONSTANT)
        return self._role

    @property
    def is_data(self) -> bool:
        """Whether it is on the main path: an activation, and no weight, mask or table."""
        return self.role <= Role.PLUMBING

    @property
    def is_constant(self) -> bool:
        """Whether it follows from weights, constants and shapes alone."""
        return self.role >= Role.CONSTANT

    @property
    def data(self) -> list[Tensor]:
        """Those of its operands whose contents it reads and that are on the main path."""
        return [each for each in self.operands[: self.operator.reads] if each.is_data]

    @property
    def number(self) -> float | None:
        """Its value, if it is a constant with one element. Infinities count."""
        tensor = self
        while tensor.operator.passes_on and tensor.name in ("reshape", "cast") and tensor.operands:
            tensor = tensor.operands[0]
        value = tensor.node.value
        while isinstance(value, tuple) and len(value) == 1:
            value = value[0]
        if isinstance(value, int | float) or value in ("inf", "-inf"):
            return float(value)
        return None


def op_name(row: Operator) -> str:
    """An operator's name in every IR: Relax's, with no namespace.

    Each IR has several kinds of product, convolution and add, and those share one name each.
    """
    is_shared = (row.family == "linear" and row.op != "einsum") or row.name == "add"
    return row.name if is_shared else row.op


def walk(start: Tensor, passes: Callable[[Tensor], object]) -> Iterator[Tensor]:
    """``start`` and its ancestors, nearest first. The walk goes on only from those that pass."""
    pending, seen = [start], {start}
    for tensor in pending:
        yield tensor
        for operand in tensor.operands if passes(tensor) else ():
            if operand not in seen:
                seen.add(operand)
                pending.append(operand)


class Tracer:
    """Gives the tensors of some blocks, and of all that those read."""

    def __init__(self, blocks: Iterable[Block], others: Role = Role.MAIN) -> None:
        """``others`` is the role of a value outside these blocks that depends on an input."""
        self._others = others
        self._roles: dict[Vertex, Role] = {}
        pending = list(blocks)
        for block in pending:
            pending += (*block.parts, *block.attached)
            if block.vertex:
                self._roles[block.vertex] = block.role
        self._constants: dict[int, Tensor] = {}
        self._computed: dict[Vertex, list[Tensor]] = {}
        self._outermost = _Call(self, None, None)

    def inside(self, block: Block) -> list[Tensor]:
        """The tensors that a block computes, operands first."""
        return [tensor for vertex in block.vertices for tensor in self.computed_by(vertex)]

    def computed_by(self, vertex: Vertex) -> Sequence[Tensor]:
        """The tensors that one vertex computes, operands first."""
        if vertex not in self._computed:
            self._computed[vertex] = self._find_computed(vertex)
        return self._computed[vertex]

    def _find_computed(self, vertex: Vertex) -> list[Tensor]:
        several = len(vertex.type.fields) if vertex.type and vertex.opens else 0
        found: dict[Tensor, None] = {}
        for member in [f".{index}" for index in range(several)] or [""]:
            result = self._outermost.tensor(Operand("", vertex, member))
            own = (t for t in walk(result, lambda t: t.vertex is vertex) if t.vertex is vertex)
            found.update(dict.fromkeys(reversed(list(own))))
        return list(found)

    def constant(self, node: Node) -> Tensor:
        if id(node) not in self._constants:
            self._constants[id(node)] = Tensor(node, node.type, None, Role.CONSTANT)
        return self._constants[id(node)]

    def role(self, vertex: Vertex) -> Role:
        if vertex not in self._roles:
            self._roles[vertex] = Role.CONSTANT if _is_constant(vertex) else self._others
        return self._roles[vertex]


def _is_constant(start: Vertex) -> bool:
    """Whether a short walk back from a vertex ends in weights and constants alone."""
    pending, seen = [start], {start}
    for vertex in pending:
        if vertex.node.kind in ("input", "upstream") or len(pending) > _LONGEST_CONSTANT:
            return False
        for _, source, _ in data_operands(vertex)[: operator(vertex.node.op).reads]:
            if isinstance(source, Vertex) and source not in seen:
                seen.add(source)
                pending.append(source)
    return True


class _Call:
    """One call of a fused function or kernel. With no ``vertex``, the function being searched."""

    def __init__(self, tracer: Tracer, caller: _Call | None, vertex: Vertex | None) -> None:
        self._tracer, self._caller, self._vertex = tracer, caller, vertex
        #: The vertex of the searched function that this call is, or is inside.
        self._outer: Vertex | None = (caller and caller._outer) or vertex
        self._tensors: dict[tuple[Vertex | int, int | None], Tensor] = {}
        self._calls: dict[Vertex, _Call] = {}

    def tensor(self, operand: Operand) -> Tensor:
        """The tensor that an operand of one of this function's vertices comes to."""
        source = operand.source
        if isinstance(source, Node):
            return self._tracer.constant(source)
        member = int(last) if (last := operand.member.rpartition(".")[2]).isdigit() else None
        if (source, member) not in self._tensors:
            seen_through = self._argument_for(source, member) or self._result_of(source, member)
            self._tensors[source, member] = seen_through or self._own(source, member)
        return self._tensors[source, member]

    def _own(self, vertex: Vertex, member: int | None) -> Tensor:
        role = None if self._outer else self._tracer.role(vertex)
        operands = partial(map, self.tensor, data_operands(vertex))
        type = _member_type(vertex.type, member)
        return Tensor(vertex.node, type, self._outer or vertex, role, operands, member)

    def _argument_for(self, vertex: Vertex, member: int | None) -> Tensor | None:
        params = vertex.region.function.params
        if not self._vertex or vertex.position not in params:
            return None
        # The members of a tuple are operands each.
        is_tuple = member is not None and len(params) == 1
        if is_tuple and len(data_operands(self._vertex)) > 1:
            return self._argument(member or 0)
        if len(data_operands(self._vertex)) != len(params):
            return None
        return self._argument(params.index(vertex.position), member)

    def _argument(self, position: int, member: int | None = None) -> Tensor | None:
        assert self._vertex and self._caller
        given = data_operands(self._vertex)
        if position >= len(given):
            return None
        operand = given[position]
        return self._caller.tensor(
            operand if member is None else operand._replace(member=f".{member}")
        )

    def _result_of(self, vertex: Vertex, member: int | None) -> Tensor | None:
        """What a call gives, if it calls a function that we see through."""
        callee = vertex.opens
        if not callee or vertex.node.kind == "function" or callee.function.backend:
            return None
        call = self._calls.setdefault(vertex, _Call(self._tracer, self, vertex))
        function = callee.function
        if function.kind == "tir":
            return call._kernel_result(function, member or 0)
        if not callee.output or not (function.kind == "fused" or function.composite):
            return None
        results = data_operands(callee.output)
        if len(results) == 1:
            (only,) = results
            return call.tensor(only if member is None else only._replace(member=f".{member}"))
        return call.tensor(results[member or 0]) if (member or 0) < len(results) else None

    def _kernel_result(self, kernel: Function, number: int) -> Tensor | None:
        first = len(kernel.signature)
        results = sorted(
            (position, first + index, member if len(positions) > 1 else None)
            for index, node in enumerate(kernel.operators)
            if isinstance(positions := node.attrs.get("results"), tuple)
            for member, position in enumerate(positions)
        )
        if not results and kernel.operators:
            return self._in_kernel(kernel, first + len(kernel.operators) - 1)
        return self._in_kernel(kernel, *results[number][1:]) if number < len(results) else None

    def _in_kernel(self, kernel: Function, index: int, member: int | None = None) -> Tensor:
        """The tensor with this index, as ``Function.operators`` counts them."""
        if (index, member) in self._tensors:
            return self._tensors[index, member]
        if index < len(kernel.signature):
            tensor = self._argument(index) or Tensor(
                Node("input"), kernel.signature[index].type, None, Role.INCIDENTAL
            )
        else:
            node = kernel.operators[index - len(kernel.signature)]
            operands = partial(map, partial(self._in_kernel, kernel), node.inputs)
            type = _member_type(node.type, member)
            tensor = Tensor(node, type, self._outer, None, operands, member)
            if node.op == "split" and member is None:
                return tensor  # The graph does not say which piece this is, so each read is new.
        self._tensors[index, member] = tensor
        return tensor


def _member_type(type: Type | None, member: int | None) -> Type | None:
    """The type of one member of a tuple. If all have one type, it need not be known which."""
    if not type or not type.fields:
        return type
    if member is None:
        return type.fields[0] if len(set(type.fields)) == 1 else type
    return type.fields[member] if member < len(type.fields) else None
