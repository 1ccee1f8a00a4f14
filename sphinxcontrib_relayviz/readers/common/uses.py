"""How each value of a program is used, as evidence of whether it is a weight."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import Flag, auto
from math import prod

from ...graph import Graph, Node
from ...operators import operator

#: The names that TVM registers for operands that are weights.
_WEIGHT_ROLES = frozenset(
    {"weight", "weights", "kernel", "bias", "gamma", "beta", "alpha", "moving_mean", "moving_var"}
)
_WEIGHT_ROLE_ENDINGS = ("scale", "zero_point")
#: With these, a model prepares its weights, as when it folds a batch norm into a scale.
_ARITHMETIC = frozenset({"add", "subtract", "multiply", "divide", "negative", "sqrt", "rsqrt"})


class Use(Flag):
    """A place that a value reaches, perhaps after it is rearranged or scaled."""

    NONE = 0
    #: Any place that is not listed here.
    DATA = auto()
    #: Where an operator takes a weight, a bias, a statistic or a scale.
    WEIGHT = auto()
    #: A vector that is spread over a larger tensor.
    BROADCAST = auto()
    #: The second matrix of a product: a layer's weight, or as well the keys of attention.
    MATRIX = auto()
    #: Such a matrix that is transposed first, as Relax's ``linear`` does with its weight.
    TRANSPOSED = auto()
    #: Such a matrix that the operator itself calls its weight, as Relay's ``dense`` does.
    DENSE = auto()
    #: A matrix in which rows are looked up.
    TABLE = auto()
    #: Such a table with more rows than are looked up, as a vocabulary has.
    VOCABULARY = auto()


def find_uses(graph: Graph) -> Mapping[int, Use]:
    """The uses of each node that has any."""
    return _Uses(graph).uses()


class _Uses:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._nodes = graph, graph.nodes
        self._direct: dict[Use, set[int]] = defaultdict(set)
        #: For each node, the nodes whose value it merely passes on.
        self._sources: dict[int, list[int]] = defaultdict(list)
        #: The two matrices of each product, and the products to which a bias is added.
        self._products: dict[int, tuple[int, int]] = {}
        self._biased: set[int] = set()

    def uses(self) -> Mapping[int, Use]:
        graph = self._graph
        for index, node in enumerate(self._nodes):
            self._visit(index, node)
        results = (graph.functions[entry].result for entry in graph.entries)
        self._direct[Use.DATA].update(each for each in results if each is not None)
        attending = self._attention_products()
        for index, (_, matrix) in self._products.items():
            use = Use.MATRIX if index in attending else self._matrix_use(index, matrix)
            self._direct[use].add(matrix)
        found: dict[int, Use] = defaultdict(lambda: Use.NONE)
        for use, nodes in self._direct.items():
            for index in _reached(nodes, self._sources):
                found[index] |= use
        return found

    def _visit(self, index: int, node: Node) -> None:
        callee = None if node.callee is None else self._graph.functions[node.callee]
        if node.kind == "call" and callee and len(callee.params) == len(node.inputs):
            self._sources[index] += [] if callee.result is None else [callee.result]
            for parameter, operand in zip(callee.params, node.inputs, strict=True):
                self._sources[parameter].append(operand)
            return
        for position, operand in enumerate(node.inputs):
            if self._is_matrix(node, position):
                first = operator(node.op).roles.index("data")
                self._products[index] = node.inputs[first], operand
            elif use := self._use(node, position):
                self._direct[use].add(operand)
            elif _passes_on(node, position):
                self._sources[index].append(operand)
            elif node.kind != "let" and not node.is_bookkeeping:
                self._direct[Use.DATA].add(operand)

    def _is_matrix(self, node: Node, position: int) -> bool:
        row = operator(node.op)
        is_second = row.name == "matmul" and row.roles and position == row.weight_position
        return bool(is_second) and len(self._nodes[node.inputs[position]].shape or ()) <= 2

    def _use(self, node: Node, position: int) -> Use:
        if node.kind != "op":
            return Use.NONE
        row, operand = operator(node.op), self._nodes[node.inputs[position]]
        if row.name == "add" and position == 1 and self._is_bias(node):
            self._biased.add(node.inputs[0])
            return Use.WEIGHT
        if row.role(position) == "table":
            return self._table_use(node)
        role = node.roles[position] if node.roles else ""
        is_registered = role in _WEIGHT_ROLES or role.endswith(_WEIGHT_ROLE_ENDINGS)
        is_registered = is_registered and position > 0 and row.name != "attention"
        if is_registered or row.role(position) in ("weight", "scale"):
            return Use.WEIGHT
        is_spread = _is_vector(operand) and node.shape and node.shape != operand.shape
        return Use.BROADCAST if row.op in _ARITHMETIC and is_spread else Use.NONE

    def _is_bias(self, node: Node) -> bool:
        """Whether a sum adds a vector to a layer. Relax has no operator of its own for that."""
        first, second = (self._nodes[each] for each in node.inputs[:2])
        is_layer = node.inputs[0] in self._products or operator(first.op).count.endswith("conv")
        return is_layer and _is_vector(second) and not node.op.startswith("qnn.")

    def _table_use(self, node: Node) -> Use:
        table, *indices = (self._nodes[each] for each in node.inputs)
        is_by_rows = node.attrs.get("axis", 0) in (0, -2) and len(table.shape or ()) == 2
        if not is_by_rows or len(indices) != 1 or "float" not in table.dtype:
            return Use.DATA
        rows = (table.shape or ())[0]
        wanted = prod(each for each in indices[0].shape or () if isinstance(each, int))
        is_sparse = isinstance(rows, int) and rows > wanted and indices[0].kind != "constant"
        return Use.TABLE | Use.VOCABULARY if is_sparse else Use.TABLE

    def _matrix_use(self, product: int, matrix: int) -> Use:
        row = operator(self._nodes[product].op)
        if product in self._biased or "bias" in row.roles:
            return Use.MATRIX | Use.WEIGHT
        if row.role(row.weight_position) == "weight":
            return Use.MATRIX | Use.DENSE
        is_transposed = operator(self._nodes[matrix].op).op == "permute_dims"
        return Use.MATRIX | Use.TRANSPOSED if is_transposed else Use.MATRIX

    def _attention_products(self) -> set[int]:
        """The products on either side of a softmax that has one on both: those of attention."""
        softmaxes = [i for i, node in enumerate(self._nodes) if operator(node.op).op == "softmax"]
        if not softmaxes:
            return set()
        multiplied = _reached((first for first, _ in self._products.values()), self._sources)
        between = [each for each in softmaxes if each in multiplied]
        users: dict[int, list[int]] = defaultdict(list)
        for user, sources in self._sources.items():
            for source in sources:
                users[source].append(user)
        scores = _reached((s for each in between for s in self._nodes[each].inputs), self._sources)
        shares = _reached(between, users)
        return {i for i, (first, _) in self._products.items() if i in scores or first in shares}


def _passes_on(node: Node, position: int) -> bool:
    """Whether the node's result is that operand in another form, or with some arithmetic done."""
    if node.kind == "let":
        return position == 1
    row = operator(node.op)
    rearranges = row.passes_on or node.kind in ("var", "match_cast")
    return row.op in _ARITHMETIC or (position == 0 and rearranges)


def _is_vector(node: Node) -> bool:
    """Whether it has just one axis that is longer than 1."""
    return sum(size != 1 for size in node.shape or ()) == 1


def _reached(starts: Iterable[int], edges: Mapping[int, Sequence[int]]) -> set[int]:
    """These nodes, and all that the edges lead to from them."""
    found = set(starts)
    pending = list(found)
    while pending:
        for each in edges.get(pending.pop(), ()):
            if each not in found:
                found.add(each)
                pending.append(each)
    return found
