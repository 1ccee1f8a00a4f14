"""Imports an ONNX graph node by node. What TVM fails at becomes an opaque call, and we go on."""

import time
from collections import ChainMap
from collections.abc import Mapping, MutableMapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from ....graph import Type
from ...common.faults import cause
from ..reasons import NO_CONVERTER, NotImported, no_type_for, reason_for
from ..sizes import ImportSettings
from ..symbols import Symbols
from .control_flow import body_inputs, flow_results, has_if
from .conversion import Conversion, is_from_weights
from .description import described
from .folding import fold
from .inference import Inference
from .model import (
    InvalidModel,
    captured,
    domain_of,
    free_names,
    node_text,
    standard_operator,
    subgraphs,
)
from .old_opsets import with_numpy_broadcast
from .target import Target
from .validity import Validity
from .values import Operands, Value, from_proto, shown_type

Scope: TypeAlias = MutableMapping[str, Value]

#: TVM's importers go by an operator's name alone, but mean those of these domains.
_KNOWN_DOMAINS = ("", "ai.onnx.ml", "ai.onnx.preview.training", "com.microsoft", "org.pytorch.aten")
#: ONNX's own operators for which TVM has only the converter of a namesake in another domain.
_NAMESAKES = ("Attention",)
_OUT_OF_TIME = "the importer had used up its time; raise the timeout to let it finish"
#: Where even the first operand tells nothing, most operators take a matrix.
_GUESSED_RANK, _GUESSED_DTYPE = 2, "float32"


class Walk:
    def __init__(
        self,
        target: Target,
        inference: Inference,
        validity: Validity,
        symbols: Symbols,
        settings: ImportSettings,
    ) -> None:
        self._target, self._inference, self._symbols = target, inference, symbols
        self._opsets, self._settings, self._validity = inference.opsets, settings, validity
        #: How many subgraphs lie around the node that is being imported.
        self._depth = 0
        self.conversion = Conversion(target, inference, symbols, self._opsets[""])

    def parameter(self, name: str, value: Value) -> Type | None:
        """Declare a parameter. Returns the type to show for it, if TVM's would be misleading."""
        self._inference.complete(name, value)
        is_any_rank = value.shape is None and self._target.takes_any_rank
        shown = (
            None if is_any_rank and self._target.holds(value.dtype) else self._settle(value, None)
        )
        self._target.declare(name, value)
        return shown

    def graph(self, graph: Any, scope: Scope) -> list[Value]:
        """Import the graph's nodes, and return its outputs."""
        for node in graph.node:
            self._node(node, scope, self._opsets.get(domain_of(node), 1))
        return [_read(scope, each.name, "the graph's output") for each in graph.output]

    def _node(self, node: Any, scope: Scope, opset: int) -> None:
        operands = [_read(scope, name, node_text(node)) if name else None for name in node.input]
        if not any(node.output):
            return
        if parts := with_numpy_broadcast(node, operands, opset):
            for part in parts:
                self._node(part, scope, opset)
            return
        if folded := fold(node, operands, self._symbols):
            folded.source, results = (node, operands), [folded]
        else:
            outer = {name: _read(scope, name, node_text(node)) for name in captured(node)}
            results = self._results(node, opset, operands, outer)
        if all(each is None or is_from_weights(each) for each in operands):
            for result in results[:1]:
                result.source = result.source or (node, operands)
        is_guess = any(each and each.is_guess for each in operands)
        for name, result in zip(node.output, results, strict=False):
            result.is_guess |= is_guess
            scope[name] = result

    def unfold(self, value: Value) -> Value:
        """A folded value as the operators that compute it."""
        assert value.source
        node, operands = value.source
        return self._results(node, self._opsets[""], operands, {})[0]

    def _results(
        self, node: Any, opset: int, operands: Operands, outer: Mapping[str, Value]
    ) -> list[Value]:
        """The node's results: TVM's own, or else those of an opaque call."""
        expected, objection = self._inference.results(node, operands)
        if flaw := self._validity.flaw(node, operands, objection):
            self._refuse_if_invalid(node, flaw, has_tvm_failed=False)
            self._unimported(node, f"it cannot run, since {flaw}", operands, outer, expected)
            return expected
        try:
            self._check_convertible(node, opset, [*operands, *outer.values()], expected)
            if standard_operator(node) == "If":
                return self._choice(node, operands, outer)
            return self.conversion.results(node, opset, operands, outer, expected)
        except InvalidModel:
            raise
        except Exception as error:
            reason = reason_for(error)
        if objection and reason not in (NO_CONVERTER, _OUT_OF_TIME):
            self._refuse_if_invalid(node, cause(Exception(objection)), has_tvm_failed=True)
        self._unimported(node, reason, operands, outer, expected)
        return expected

    def _refuse_if_invalid(self, node: Any, fault: str, has_tvm_failed: bool) -> None:
        # A branch may never run, so a fault in one refuses no model.
        if not self._depth and self._validity.is_proved_invalid(node, has_tvm_failed):
            raise InvalidModel(f"at {node_text(node)}: {fault}")

    def _check_convertible(
        self, node: Any, opset: int, given: Operands, expected: list[Value]
    ) -> None:
        """Raise NotImported if there is no point in giving the node to a converter."""
        is_known = domain_of(node) in _KNOWN_DOMAINS and self._target.has(node, opset)
        name = standard_operator(node)
        if name in _NAMESAKES or not (is_known or name == "If"):
            raise NotImported(NO_CONVERTER)
        foreign = [each for each in given if each and each.is_foreign]
        foreign += [each for each in expected if each.dtype and not self._target.holds(each.dtype)]
        if foreign:
            shown = shown_type(foreign[0], self._symbols)
            raise no_type_for(shown.text or shown.dtype)
        for each in node.attribute:
            is_ignored = (node.op_type, each.name) in self._target.ignored_attributes
            if is_ignored and not self._inference.is_default(node, each.name):
                raise NotImported(f"its converter ignores {each.name}")
        if time.monotonic() > self._settings.deadline:
            self._settings.on_late()
            raise NotImported(_OUT_OF_TIME)

    def _choice(self, node: Any, operands: Operands, outer: Mapping[str, Value]) -> list[Value]:
        graphs = dict(subgraphs(node))
        branches, condition = [graphs["then_branch"], graphs["else_branch"]], operands[0]
        assert condition
        if condition.is_constant and condition.source:  # The shapes have decided it.
            return self._inner(branches[not condition.contents.item()], dict(outer))
        outputs: list[list[Value]] = []

        def build(graph: Any) -> list[Value]:
            outputs.append(self._inner(graph, dict(outer)))
            if any(each.is_foreign for each in outputs[-1]):
                raise NotImported("a branch gives a value that TVM has no type for")
            return outputs[-1]

        def expect() -> list[Value]:
            return flow_results(node, operands, outputs)

        return self._target.choose(condition, [partial(build, each) for each in branches], expect)

    def _inner(self, graph: Any, scope: Scope) -> list[Value]:
        self._depth += 1
        try:
            return self.graph(graph, ChainMap({}, scope))
        finally:
            self._depth -= 1

    def _unimported(
        self,
        node: Any,
        reason: str,
        operands: Operands,
        outer: Mapping[str, Value],
        results: list[Value],
    ) -> None:
        passed = {name: value for name, value in outer.items() if not value.is_constant}
        bodies = [self._subgraph(node, *each, operands, outer) for each in subgraphs(node)]
        known = flow_results(node, operands, [outputs for _, outputs in bodies])[: len(results)]
        results[: len(known)] = known
        given = [each for each in (*operands, *passed.values()) if each]
        shown = []
        for name, value in zip(node.output, results, strict=True):
            self._inference.complete(name, value)
            own = shown_type(value, self._symbols)
            self._settle(value, given[0] if given else None)
            shown.append(own)
        card = described(node, self._inference.schema(node), reason, list(passed))
        card = replace(
            card, type=shown[0] if len(shown) == 1 else Type("tuple", fields=tuple(shown))
        )
        self._target.unimported(node.name, card, given, [name for name, _ in bodies], results)

    def _settle(self, value: Value, like: Value | None) -> Type | None:
        """Give a value a type that TVM can hold. Returns its true one if that is another."""
        shown = shown_type(value, self._symbols)
        if value.container is not None or (value.dtype and not self._target.holds(value.dtype)):
            value.is_foreign = True
        is_guess = value.container is None and (value.shape is None or not value.dtype)
        if is_guess:
            like = like if like and not like.is_foreign and like.shape is not None else None
            if value.shape is None:
                value.shape = (None,) * (len(like.sizes) if like else _GUESSED_RANK)
            value.dtype, value.is_guess = (
                value.dtype or (like.dtype if like else _GUESSED_DTYPE),
                True,
            )
        if value.shape is not None:
            value.shape = tuple(
                self._symbols.unknown() if size is None else size for size in value.shape
            )
        return shown if is_guess or value.is_foreign else None

    def _subgraph(
        self, node: Any, role: str, graph: Any, operands: Operands, outer: Mapping[str, Value]
    ) -> tuple[Any, list[Value]]:
        """A subgraph as a function of its inputs and of what it captures, and its outputs."""
        scope = {name: value for name, value in outer.items() if value.is_constant}
        params = {each.name: from_proto(each.type, self._symbols) for each in graph.input}
        for value, fed in zip(params.values(), body_inputs(node, operands), strict=False):
            if value.container is None and value.shape is None:
                value.dtype, value.shape = value.dtype or fed.dtype, fed.shape
                value.container = fed.container
        for name in free_names(graph):
            if not (value := outer[name]).is_constant:
                params[name] = Value(value.dtype, value.shape, value.container)
        for name, value in params.items():
            self.parameter(name, value)
        name = f"{node.op_type}_{role}".lower()
        outputs: list[Value] = []

        def build() -> list[Value]:
            outputs.extend(self._inner(graph, scope | params))
            return outputs

        return self._target.subgraph(name, list(params.values()), build, has_if(graph)), outputs


def _read(scope: Scope, name: str, reader: str) -> Value:
    if name not in scope:
        raise InvalidModel(f"{reader} reads {name}, which no input, initializer or node gives")
    return scope[name]
