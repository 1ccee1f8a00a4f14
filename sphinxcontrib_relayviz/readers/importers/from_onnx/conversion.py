"""Gives a node to TVM's converter: as it is, and if that fails, in the forms that may suit it."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..reasons import NotImported
from ..symbols import Symbols
from .folding import fold
from .inference import Inference
from .old_opsets import RECENT_OPSET, upgraded
from .stored import Stored, take_stored
from .target import Target
from .values import Operands, Value, constant


def is_from_weights(value: Value) -> bool:
    """Whether it could be a constant, if the weights' data were read."""
    has_source = value.source is not None and not value.is_symbolic
    return value.is_constant or value.stored is not None or has_source


class Conversion:
    def __init__(self, target: Target, inference: Inference, symbols: Symbols, opset: int) -> None:
        self._target, self._inference, self._symbols = target, inference, symbols
        self._opset = opset
        #: The weights whose data a converter needed.
        self.replaced: list[Value] = []

    def results(
        self,
        node: Any,
        opset: int,
        operands: Operands,
        outer: Mapping[str, Value],
        expected: list[Value],
    ) -> list[Value]:
        """TVM's own results. If it fails, it is tried on a newer opset and with weights' data."""
        # Converters leave out such results as a dropout's mask, or put a zero in their place.
        count = 1 + max(
            at for at, name in enumerate(node.output) if self._inference.is_read(name) or not at
        )

        def convert(given: Operands) -> list[Value]:
            made = self._target.convert(node, opset, given, outer, expected[:count])
            if len(made) < count:
                raise NotImported(f"its converter gives {len(made)} of its {count} results")
            return made

        try:
            return convert(operands)
        except Exception as error:
            first = error
        if not outer and (results := self._upgraded(node, opset, operands)):
            return results
        for valued, weights in self._with_data(operands):
            try:
                results = convert(valued)
            except Exception:
                continue
            self.replaced += weights
            return results
        raise first

    def _upgraded(self, node: Any, opset: int, operands: Operands) -> list[Value]:
        """The node's results through its form in a recent opset. Empty if that fails too."""
        if (model := upgraded(node, operands, opset)) is None:
            return []
        scope = {name: value for name, value in zip(node.input, operands, strict=True) if value}
        graph = type(model.graph)(node=model.graph.node)
        inference = Inference(graph, {"": RECENT_OPSET}, self._symbols)
        try:
            scope |= {
                name: constant(each.array())
                for name, each in take_stored(model, graph, None).items()
            }
            for part in graph.node:
                part.name = node.name
                given = [scope[name] if name else None for name in part.input]
                expected, _ = inference.results(part, given)
                folded = fold(part, given, self._symbols)
                made = (
                    [folded]
                    if folded and folded.is_constant
                    else self._target.convert(part, RECENT_OPSET, given, {}, expected)
                )
                scope.update(zip(part.output, made, strict=False))
            return [scope[name] if name else Value() for name in node.output]
        except Exception:
            return []

    def _with_data(self, operands: Operands) -> Iterator[tuple[Operands, list[Value]]]:
        """The operands with vectors of weights as constants, such as scales; then with all."""
        tried: list[Value] = []
        for highest_rank in (1, None):
            weights: list[Value] = []
            valued = [
                self._valued(each, weights) or each
                if each and (highest_rank is None or len(each.shape or ()) <= highest_rank)
                else each
                for each in operands
            ]
            if weights != tried:
                yield valued, (tried := weights)

    def _valued(self, value: Value, weights: list[Value]) -> Value | None:
        """A weight, or a result of weights alone, as a constant. Adds to ``weights`` those read."""
        if value.is_constant:
            return value
        if isinstance(value.stored, Stored) and (array := value.stored.array()) is not None:
            weights.append(value)
            return constant(array)
        if not value.source or value.is_symbolic:
            return None
        node, operands = value.source
        valued = [each and self._valued(each, weights) for each in operands]
        if any(each and not made for each, made in zip(operands, valued, strict=True)):
            return None
        try:
            expected, _ = self._inference.results(node, valued)
            made = fold(node, valued, self._symbols)
            return made or self._target.convert(node, self._opset, valued, {}, expected)[0]
        except Exception:
            return None
