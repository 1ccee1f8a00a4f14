"""What a function's symbolic sizes stand for, and the sizes of types under them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from ...graph import ANY, Dim, Function, Graph, Node, Type
from ..graph.effects.memory import dtype_bits
from .amount import ZERO, Amount, at_least, exactly, total
from .formula import Size, checked, evaluate, symbol

UNTYPED = "a shape or dtype that is not known"
_UNKNOWN = symbol(ANY)


class Symbols:
    """The values of symbols during one call of a function."""

    def __init__(self, values: Mapping[str, Size]) -> None:
        self.values = values
        self.key = frozenset(values.items())
        self._products: dict[tuple[Dim, ...], Size] = {}
        self._callees: dict[tuple[object, ...], Symbols] = {}
        #: By the `id` of the type, which is kept so that no other takes that.
        self._sizes: dict[int, tuple[Amount, Amount, Type | None]] = {}

    def size(self, dim: Dim) -> Size:
        if isinstance(dim, int):
            return checked(dim)
        return _UNKNOWN if dim == ANY else evaluate(dim, self.values)

    def product(self, dims: tuple[Dim, ...]) -> Size:
        if dims not in self._products:
            product: Size = 1
            for dim in dims:
                product = checked(product * self.size(dim))
            self._products[dims] = product
        return self._products[dims]

    def elements(self, type: Type | None) -> Amount:
        return (self._sizes.get(id(type)) or self._measure(type))[0]

    def bytes(self, type: Type | None) -> Amount:
        return (self._sizes.get(id(type)) or self._measure(type))[1]

    def _measure(self, type: Type | None) -> tuple[Amount, Amount, Type | None]:
        tensors = list(tensors_in(type))
        elements = total(
            at_least(0, UNTYPED) if each.shape is None else exactly(self.product(each.shape))
            for each in tensors
        )
        self._sizes[id(type)] = elements, total(map(self._tensor_bytes, tensors)), type
        return self._sizes[id(type)]

    def _tensor_bytes(self, tensor: Type) -> Amount:
        if tensor.shape is None or not (bits := dtype_bits(tensor.dtype)):
            return at_least(0, UNTYPED)
        elements = self.product(tensor.shape)
        if isinstance(elements, int):
            return exactly(-(-elements * bits // 8)) if elements else ZERO
        return exactly(elements * (Fraction(bits, 8) if bits % 8 else bits // 8))

    def for_callee(self, graph: Graph, call: Node) -> Symbols:
        """The callee's symbols, from the sizes of what this call gives it."""
        assert call.callee is not None
        types = [id(graph.nodes[each].type) for each in call.inputs]
        key = call.callee, id(call.type), *types, *(graph.nodes[each].value for each in call.inputs)
        if key not in self._callees:
            self._callees[key] = self._bound(graph, call, graph.functions[call.callee])
        return self._callees[key]

    def _bound(self, graph: Graph, call: Node, function: Function) -> Symbols:
        parameters: Sequence[tuple[Dim, Type | None]] = [
            (each.name, each.type) for each in function.signature
        ] or [(graph.nodes[each].name, graph.nodes[each].type) for each in function.params]
        arguments = [(_scalar(graph.nodes[each]), graph.nodes[each].type) for each in call.inputs]
        # A function inside another sees that one's symbols too.
        values = {} if function.parent is None else dict(self.values)
        # A kernel's last tensors are those that it fills.
        given = _dims([*arguments, (ANY, call.type if function.kind == "tir" else Type("tuple"))])
        for names, dims in zip(_dims(parameters), given, strict=True):
            for own, theirs in zip(names, dims, strict=False):
                for name, dim in zip(own, theirs, strict=False):
                    is_symbol = isinstance(name, str) and name.isidentifier()
                    if is_symbol and values.get(str(name), _UNKNOWN) == _UNKNOWN:
                        values[str(name)] = self.size(dim)
        return Symbols(values)


def tensors_in(type: Type | None) -> Iterator[Type]:
    """The tensors in a type, through any tuples. A value with no type is taken for one."""
    if type is None or type.kind == "tensor":
        yield type or Type()
    else:
        for member in type.fields:
            yield from tensors_in(member)


def _scalar(node: Node) -> Dim:
    return node.value if isinstance(node.value, int | str) else ANY


def _dims(
    values: Sequence[tuple[Dim, Type | None]],
) -> tuple[list[tuple[Dim, ...]], list[tuple[Dim, ...]]]:
    """The shapes of the tensors among these values, and the plain sizes, each in order."""
    shapes: list[tuple[Dim, ...]] = []
    sizes: list[tuple[Dim, ...]] = []
    for scalar, type in values:
        if type and type.kind == "shape":
            sizes += ((dim,) for dim in type.shape or ())
        elif type and (type.kind == "tuple" or type.shape is not None):
            shapes += (each.shape or () for each in tensors_in(type))
        else:
            sizes.append((scalar,))
    return shapes, sizes
