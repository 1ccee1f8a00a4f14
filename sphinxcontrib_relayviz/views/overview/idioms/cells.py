"""One iteration of a recurrent net. Each gate is a sigmoid of its own, of linear layers.

LSTM   c' = forget * c + input * tanh(candidate)
       h' = output * tanh(c')

GRU    n  = tanh(a sum with a term in reset * h)
       h' = (1 - update) * n + update * h        or the other way round
"""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations, permutations

from ..blocks import Block
from ..idiom import Mismatch, require
from .tracing import paths
from .tracing.site import Contents
from .tracing.tensors import Tensor

#: A polynomial: the coefficient of each product of tensors.
_Polynomial = dict[frozenset[Tensor], float]
#: The two layers of an LSTM, or of a GRU, may be written as one for each gate.
_MOST_LAYERS = 8


def check_lstm_cell(block: Block) -> str:
    contents = _of_one_cell(block, tanhs=2)
    for hidden in contents.last_first("multiply"):
        for output, squashed in paths.binary(hidden, "multiply"):
            state = paths.before(squashed, paths.keeps_order)
            if state.name != "tanh":
                continue
            for forget, keep, candidate in _lstm_updates(state.first_operand):
                if _are_gates([output, forget, keep], candidate):
                    return ""
    raise Mismatch("it does not update a cell through three gates")


def _lstm_updates(state: Tensor) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Each reading of a new cell state as its forget gate, its input gate and its candidate."""
    for kept, added in paths.binary(state, "add"):
        for forget, old in paths.binary(kept, "multiply"):
            for keep, candidate in paths.binary(added, "multiply"):
                if not paths.same(old, candidate):
                    yield forget, keep, candidate


def check_gru_cell(block: Block) -> str:
    contents = _of_one_cell(block, tanhs=1)
    for hidden in contents.last_first("add", "subtract"):
        terms = _expanded(hidden, contents)
        values = {tensor for product in terms for tensor in product}
        for update, new, old in permutations(values) if len(values) == 3 else ():
            blends = (
                {(a,): 1, (update, a): -1, (update, b): 1} for a, b in permutations((new, old))
            )
            is_blend = any(terms == {frozenset(k): n for k, n in each.items()} for each in blends)
            resets = _resets(new, old, contents) if is_blend else ()
            if any(_are_gates([update, reset], new) for reset in resets):
                return ""
    raise Mismatch("it does not blend a state with a candidate that a second gate resets")


def _resets(candidate: Tensor, state: Tensor, contents: Contents) -> Iterator[Tensor]:
    """What the candidate multiplies the old state by, before or after a layer."""
    for product in contents.ancestors(candidate):
        for gate, value in paths.binary(product, "multiply") if product in contents else ():
            if any(paths.same(each, state) for each in contents.ancestors(value)):
                yield gate


def _of_one_cell(block: Block, tanhs: int) -> Contents:
    counts = Counter(operation.name for operation in block.operations)
    require(
        0 < counts["linear"] == block.heavy <= _MOST_LAYERS, "its layers are not those of a cell"
    )
    require(
        counts["tanh"] == tanhs and counts["sigmoid"], "its activations are not those of a cell"
    )
    return Contents(block)


def _are_gates(gates: list[Tensor], candidate: Tensor) -> bool:
    """Whether they are sigmoids and a tanh of linear layers, and no two of them of one value."""
    arguments = [_argument(gate, "sigmoid") for gate in gates] + [_argument(candidate, "tanh")]
    found = [each for each in arguments if each]
    if len(found) < len(arguments) or not all(map(_has_a_layer, found)):
        return False
    return not any(paths.same(*pair) for pair in combinations(found, 2))


def _argument(gate: Tensor, name: str) -> Tensor | None:
    """What stands for the argument of such an activation, which may be applied before a split."""
    gate = paths.before(gate, paths.keeps_order)
    if gate.name == name:
        return gate.first_operand
    return gate if paths.before(gate, paths.rearranges).name == name else None


def _has_a_layer(argument: Tensor) -> bool:
    found = paths.cone(argument, lambda each: paths.is_pointwise(each) or paths.rearranges(each))
    return any(each.name == "matmul" for each in found.sources)


def _expanded(tensor: Tensor, contents: Contents) -> _Polynomial:
    """A tensor as a sum of products of the values that are no sums or products in this block."""
    tensor = paths.before(tensor, paths.keeps_order)
    if tensor.number is not None or tensor.name in ("ones", "ones_like"):
        return {frozenset(): 1 if tensor.number is None else tensor.number}
    if tensor not in contents or tensor.name not in ("add", "subtract", "multiply", "rsub"):
        return {frozenset([tensor]): 1}
    first, second = (_expanded(each, contents) for each in tensor.operands[:2])
    if tensor.name == "multiply":
        require(all(a.isdisjoint(b) for a in first for b in second), "it squares a value")
        terms = [(a | b, m * n) for a, m in first.items() for b, n in second.items()]
    else:
        signs = {"add": (1, 1), "subtract": (1, -1), "rsub": (-1, 1)}[tensor.name]
        terms = [
            (k, s * n)
            for s, each in zip(signs, (first, second), strict=True)
            for k, n in each.items()
        ]
    total: _Polynomial = {}
    for product, coefficient in terms:
        total[product] = total.get(product, 0) + coefficient
    return {product: coefficient for product, coefficient in total.items() if coefficient}
