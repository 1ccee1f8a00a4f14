"""What the values beside the main path are, told from what is done with them.

rotary table     the cosines or sines of a rotary embedding
mask             where(mask, scores, -inf), or scores + mask with a mask of 0 and -inf
position bias    scores + table[fixed indices], or scores + slopes * positions
attention bias   scores + anything else
positions        arange(n), from which such tables are made
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from enum import Flag, auto
from functools import cached_property

from ...graph.model import Vertex
from ..blocks import Block
from ..idiom import Mismatch
from ..role import Role
from .attention import Attention, read_attention
from .rotary import read_rotation
from .tracing import paths
from .tracing.tensors import Tensor, Tracer, walk

#: A score that is lowered by this much gets no weight. BERT's -10,000 is the smallest in use.
_HIDING = 1e4


class _Bias(Flag):
    """What a term that is added to scores is made of."""

    ZERO = 0
    MASK = auto()
    POSITIONS = auto()
    OTHER = auto()


_IDS = {
    _Bias.MASK: "mask",
    _Bias.POSITIONS: "position-bias",
    _Bias.MASK | _Bias.POSITIONS: "masked-position-bias",
}


class SideValues:
    def __init__(self, blocks: Collection[Block]) -> None:
        """``blocks`` are all the calls of one function, on the main path or not."""
        self._blocks = blocks
        self._biases: dict[Tensor, _Bias] = {}
        self._ids: dict[Vertex | None, dict[str, None]] = defaultdict(dict)

    def id_of(self, block: Block) -> str:
        """The id of the idiom that the result of a block is. Empty if none, or several."""
        results = self._tracer.computed_by(block.vertices[-1])[-1:]
        # A reshape of a table is that table.
        forms = (
            each for result in results for each in walk(result, paths.keeps_order) if each.vertex
        )
        found = next(filter(None, (self._found.get(each.vertex) for each in forms)), {})
        return next(iter(found)) if len(found) == 1 else ""

    @cached_property
    def _tracer(self) -> Tracer:
        return Tracer(self._blocks)

    @cached_property
    def _found(self) -> dict[Vertex | None, dict[str, None]]:
        """For each vertex beside the main path, the ids of the idioms that it is used as."""
        for result in self._results({"matmul", "attention"}):
            with suppress(Mismatch):
                self._note_attention(read_attention(result))
        joins = any("concat" in block.names for block in self._blocks)
        for result in self._results({"add", "subtract", "concat"}) if joins else ():
            with suppress(Mismatch):
                for table in read_rotation(result).tables:
                    self._note(table, "rotary-table", lambda each: "float" in each.dtype)
        return self._ids

    def _results(self, names: set[str]) -> Iterator[Tensor]:
        for block in self._blocks:
            if block.role is Role.MAIN and not names.isdisjoint(block.names):
                yield from (each for each in self._tracer.inside(block) if each.name in names)

    def _note(self, start: Tensor, id: str, is_same: paths.Test) -> None:
        """Note a value, and the earlier forms of it: those of its ancestors that ``is_same``."""
        if start.is_data or id in self._ids.get(start.vertex, ()):
            return
        for tensor in walk(start, lambda each: each is start or is_same(each)):
            if tensor is start or is_same(tensor):
                self._ids[tensor.vertex][id] = None
        for tensor in walk(start, lambda each: not each.is_data):
            if _is_positions(tensor):
                self._ids[tensor.vertex] = {"positions": None}

    def _note_attention(self, attention: Attention) -> None:
        if attention.result.name == "attention":
            for bias in attention.result.operands[3:4]:
                self._note_bias(bias)
        for tensor in attention.between:
            sides = [each for each in tensor.operands if not each.is_data and each.number is None]
            if tensor.name == "add":
                for bias in sides:
                    self._note_bias(bias)
            elif tensor.name in ("where", "masked_fill") and any(map(self._hides, tensor.operands)):
                for condition in filter(_is_flags, sides):
                    self._note(condition, "mask", _is_flags)

    def _note_bias(self, bias: Tensor) -> None:
        """Note a term of the scores, and each term of that."""
        if _is_flags(bias):
            self._note(bias, "mask", _is_flags)
        elif made_of := self._bias(bias):

            def is_same(each: Tensor) -> bool:
                return self._biases.get(each) == made_of or (
                    made_of is _Bias.MASK and _is_flags(each)
                )

            self._note(bias, _IDS.get(made_of, "attention-bias"), is_same)
            whole = paths.before(bias, paths.rearranges)
            for term in whole.operands if whole.name == "add" else ():
                if self._bias(term) != made_of:
                    self._note_bias(term)

    def _hides(self, tensor: Tensor) -> bool:
        return not tensor.is_data and not _is_flags(tensor) and self._bias(tensor) is _Bias.MASK

    def _bias(self, start: Tensor) -> _Bias:
        """What a value is made of. Its ancestors are worked out first, so nothing recurses."""
        pending = [start]
        while pending:
            tensor = pending[-1]
            unknown = [each for each in tensor.operands if each not in self._biases]
            if unknown and not tensor.is_data:
                pending += unknown
            else:
                self._biases[pending.pop()] = _Bias.OTHER if tensor.is_data else self._of(tensor)
        return self._biases[start]

    def _of(self, tensor: Tensor) -> _Bias:
        """What a value is made of, given that of its operands."""
        if (found := _bias_of_source(tensor)) is not None:
            return found
        name, parts = tensor.name, [self._biases[each] for each in tensor.operands]
        if name in ("full", "full_like", "triu", "tril", "trilu") or paths.rearranges(tensor):
            return parts[-1] if name.startswith("full") else parts[0]
        if name == "multiply" and _Bias.MASK in parts:
            return _Bias.MASK
        if name == "multiply" and any(abs(each.number or 0) >= _HIDING for each in tensor.operands):
            return _Bias.MASK
        if name in ("add", "concat", "where", "masked_fill", "slice_scatter"):
            terms = [self._biases[each] for each in _terms(tensor)]
            return _Bias(sum({flag.value for term in terms for flag in _FLAGS if flag in term}))
        scales = tensor.operator.pointwise and not _is_flags(tensor) and _Bias.POSITIONS in parts
        return _Bias.POSITIONS if scales else _Bias.OTHER


_FLAGS = (_Bias.MASK, _Bias.POSITIONS, _Bias.OTHER)


def _bias_of_source(tensor: Tensor) -> _Bias | None:
    """What a number, an input or a table is. None for a value that its operands decide."""
    if (number := tensor.number) is not None:
        return _Bias.MASK if number <= -_HIDING else _Bias.OTHER if number else _Bias.ZERO
    if tensor.name in ("zeros", "zeros_like"):
        return _Bias.ZERO
    if tensor.name in ("arange", "cumsum"):
        return _Bias.POSITIONS
    if not tensor.operands:
        # Its contents cannot be seen, so only the program's own name for it can tell.
        return _Bias.MASK if "mask" in tensor.node.name.lower() else _Bias.OTHER
    is_learned = tensor.name == "take" and "float" in tensor.dtype and tensor.is_constant
    if is_learned and paths.before(tensor.first_operand, paths.rearranges).node.kind != "op":
        return _Bias.POSITIONS
    return None


def _terms(tensor: Tensor) -> list[Tensor]:
    """The values that a sum or a choice is made of.

    In ``where(x, -inf, x)`` the second choice is zero wherever it is chosen, so it is left out.
    """
    if tensor.name == "slice_scatter":
        return list(tensor.operands[:2])
    conditions = [paths.before(each) for each in tensor.operands if _is_flags(each)]
    return [each for each in tensor.operands if paths.before(each) not in conditions]


def _is_flags(tensor: Tensor) -> bool:
    return tensor.dtype == "bool"


def _is_positions(tensor: Tensor) -> bool:
    """Whether it counts up in integers, from zero or from an offset."""
    if "int" not in tensor.dtype:
        return False
    tensor = paths.before(tensor, paths.rearranges)
    if tensor.name == "add":
        counts = [each for each in tensor.operands if each.shape != ()]
        tensor = paths.before(counts[0], paths.rearranges) if len(counts) == 1 else tensor
    return tensor.name == "arange"
