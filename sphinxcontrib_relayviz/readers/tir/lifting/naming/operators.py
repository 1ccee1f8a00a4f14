"""A kernel's values as the list of graph operators in ``Function.operators``."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from .....graph import Node, Type
from ....common.objects import plain
from ..algebra.axes import coefficients
from ..algebra.evaluation import as_dim, estimate
from ..algebra.polynomials import ONE, ZERO, Index
from ..values import TensorValue
from .attention import attention
from .definitions import Definitions, Named

#: The value and the type of each parameter that the kernel writes, by position.
Results = Mapping[int, tuple[TensorValue, Type]]

#: What the running statistics of a batch norm are made of.
_AVERAGING = {"parameter", "constant", "reshape", "add", "multiply", "mean", "variance"}


class Operators(NamedTuple):
    #: Each comes after its operands.
    nodes: tuple[Node, ...]
    #: Their names, without the reshapes that only line operands up.
    names: tuple[str, ...]


def operators(results: Results, parameters: int) -> Operators:
    """The operators that the results need, each the largest that its operations make up."""
    filled: dict[TensorValue, list[int]] = defaultdict(list)
    for position, (value, _) in results.items():
        filled[_as_result(value)].append(position)
    graph = _Graph(list(filled))
    splits = _splits(graph.named)
    # Several values that are the results of one operator go by the first of them.
    joined = _statistics(graph, list(filled))
    for pieces in (each for each in splits if all(piece in filled for piece in each)):
        axis = pieces[0].attr("axes")[0]
        graph.named[pieces[0]] = Named("split", pieces[0].args, (("axis", axis),))
        joined |= dict.fromkeys(pieces, pieces[0])
    order = graph.needed([joined.get(each, each) for each in filled], joined)
    nodes: list[Node] = []
    ids: dict[TensorValue, int] = {}
    for value in order:
        name, operands, attrs = graph.named[value]
        ids[value] = value.detail if name == "parameter" else parameters + len(nodes)
        if name == "constant":
            nodes.append(_constant(value))
        elif name != "parameter":
            members = [each for each, whole in joined.items() if whole is value] or [value]
            positions = tuple(sorted(at for each in members for at in filled.get(each, ())))
            types = [results[filled[e][0]][1] if e in filled else _type(e) for e in members]
            nodes.append(
                Node(
                    "op",
                    op=name,
                    inputs=tuple(ids[joined.get(each, each)] for each in operands),
                    attrs={**dict(attrs), **({"results": positions} if positions else {})},
                    type=types[0] if len(types) == 1 else Type("tuple", fields=tuple(types)),
                )
            )
    return Operators(tuple(nodes), _names(order, graph.named, splits))


class _Graph:
    """The operator that ends in each value that some results need."""

    def __init__(self, results: list[TensorValue]) -> None:
        self.named: dict[TensorValue, Named] = {}
        self._definitions = Definitions()
        order = self.needed(results, {})
        readers = Counter([*results, *(e for value in order for e in self.named[value].operands)])
        for value in order:
            name, operands, _ = self.named[value]
            if name == "reshape" and value.is_implied and readers[operands[0]] == 1:
                self._keep_dimensions(value, self.named[operands[0]])

    def _keep_dimensions(self, value: TensorValue, source: Named) -> None:
        """Join a reduction and the reshape that puts its dimensions back with the size 1."""
        axes = dict(source.attrs).get("axis")
        if isinstance(axes, tuple) and source.name != "flip":
            shape = enumerate(source.operands[0].shape)
            if value.shape == tuple(ONE if at in axes else each for at, each in shape):
                self.named[value] = source._replace(attrs=(*source.attrs, ("keepdims", True)))

    def needed(
        self, roots: Sequence[TensorValue], joined: Mapping[TensorValue, TensorValue]
    ) -> list[TensorValue]:
        """The values that the roots need, operands first."""
        ordered: dict[TensorValue, None] = {}
        stack = [(each, False) for each in reversed(roots)]
        while stack:
            value, is_ready = stack.pop()
            if is_ready:
                ordered[value] = None
            elif value not in ordered:
                if value not in self.named:
                    self.named[value] = self._name(value)
                operands = reversed(self.named[value].operands)
                stack += [(value, True), *((joined.get(each, each), False) for each in operands)]
        return list(ordered)

    def _name(self, value: TensorValue) -> Named:
        found = attention(value, self._definitions) or self._definitions.ending_in(value)
        return found or _where(value) or Named(value.op, value.args, value.attrs)


def _where(value: TensorValue) -> Named | None:
    """A ``where`` without the ``0 < int(condition)`` by which TOPI tests its condition."""
    if value.op == "where" and (test := value.args[0]).op == "less" and not test.is_stored:
        zero, cast = test.args
        is_zero = zero.op == "constant" and zero.detail[0] == ZERO
        if is_zero and cast.op == "astype" and cast.args[0].dtype == "bool":
            return Named("where", (cast.args[0], *value.args[1:]))
    return None


def _as_result(value: TensorValue) -> TensorValue:
    """A value as the work of some operator, which even a copy or a constant result is."""
    if value.op == "parameter":
        return TensorValue("reshape", (value,), value.shape, value.dtype)
    if value.op != "constant":
        return value
    if not value.detail[0].axes:
        return TensorValue("full", (value,), value.shape, value.dtype)
    is_range = len(value.shape) == 1 and _is_linear(value.detail[0])
    return TensorValue("arange" if is_range else "", (), value.shape, value.dtype)


def _is_linear(index: Index) -> bool:
    """True for ``start + step * i``, in integers or floats."""
    varying = [[atom for atom in monomial if atom.axes] for monomial in index.terms]
    atoms = [atom for each in varying for atom in each]
    inner = (atom.args[0] if atom.op == "float" else atom.index for atom in atoms)
    return all(len(each) < 2 for each in varying) and all(map(coefficients, inner))


def _constant(value: TensorValue) -> Node:
    index = value.detail[0]
    if index.number is not None:
        return Node("constant", value=plain(index.number))
    return Node("constant", type=_type(value) if index.axes else None)


def _type(value: TensorValue) -> Type:
    return value.declared or Type(shape=tuple(map(as_dim, value.shape)), dtype=value.dtype)


def _splits(named: Mapping[TensorValue, Named]) -> list[list[TensorValue]]:
    """The groups of slices that cut a tensor into pieces along one axis, each in order."""
    slices = defaultdict(list)
    for value in named:
        if value.op == "strided_slice" and value.attr("strides") == (1,):
            slices[value.args[0], value.attr("axes")[0]].append(value)
    found = []
    for (whole, axis), pieces in slices.items():
        pieces.sort(key=lambda each: estimate(each.detail[0][0]))
        edges = [ZERO, *(end[0] for each in pieces for end in each.detail), whole.shape[axis]]
        if len(pieces) > 1 and all(a == b for a, b in list(pairwise(edges))[::2]):
            found.append(pieces)
    return found


def _names(
    order: list[TensorValue], named: Mapping[TensorValue, Named], splits: list[list[TensorValue]]
) -> tuple[str, ...]:
    names = {
        value: name
        for value in order
        if (name := named[value].name) not in {"parameter", "constant"}
        if not (name == "reshape" and value.is_implied)
    }
    for pieces in splits:
        if listed := [each for each in names if each in pieces]:
            names[listed[0]] = "split"
            for each in listed[1:]:
                del names[each]
    return tuple(names.values()) or ("reshape",) * bool(order)


def _statistics(graph: _Graph, results: list[TensorValue]) -> dict[TensorValue, TensorValue]:
    """For a kernel that is a batch norm and updates its running statistics: that one operator."""
    if len(results) != 3:
        return {}
    # In a batch of one, a schedule leaves no sign of the batch's axis, and the two norms agree.
    norm, is_single = graph.named[results[0]], results[0].shape[:1] == (ONE,)
    if norm.name != "batch_norm" and not (norm.name == "instance_norm" and is_single):
        return {}
    others = graph.needed(results[1:], {})
    if not {graph.named[each].name for each in others} <= _AVERAGING:
        return {}
    inputs = [each for each in others if each.op == "parameter" and each not in norm.operands]
    graph.named[results[0]] = norm._replace(name="batch_norm", operands=(*norm.operands, *inputs))
    return dict.fromkeys(results, results[0])
