"""The private parts of TVM that let us run its importers on one node at a time."""

import importlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any


@contextmanager
def own_block(builder: Any, is_dataflow: bool) -> Iterator[list[Any]]:
    """Divert what a Relax BlockBuilder emits. The list has the bindings once this has ended."""
    bindings: list[Any] = []
    if is_dataflow:
        builder._begin_dataflow_block()
    else:
        builder._begin_binding_block()
    try:
        yield bindings
    finally:
        bindings.extend(builder._end_block().bindings)


class OnnxConverters:
    """The converters of Relay's or Relax's ONNX importer."""

    def __init__(self, ir: str) -> None:
        self._is_relay = ir == "relay"
        name = (
            "tvm.relay.frontend.onnx" if self._is_relay else "tvm.relax.frontend.onnx.onnx_frontend"
        )
        self._frontend = importlib.import_module(name)
        self._tables: dict[int, Mapping[str, Any]] = {}

    def find(self, operator: str, opset: int) -> Callable[..., Any] | None:
        if opset not in self._tables:
            table = self._frontend._get_convert_map
            self._tables[opset] = table(opset) if self._is_relay else table()
        found = self._tables[opset].get(operator)
        return found if self._is_relay or found is None else found.get_converter(opset)

    def to_relax(self, builder: Any, node: Any, opset: int, operands: Sequence[Any]) -> Any:
        importer = self._frontend.ONNXGraphImporter
        converter = self.find(node.op_type, opset)
        assert converter
        return converter(builder, *self._arguments(importer, node, operands), [{}, {}])

    def to_relay(
        self, node: Any, opset: int, operands: Sequence[Any], outer: Mapping[str, Any]
    ) -> Any:
        """``outer`` has the values that the node's subgraphs read from the graphs around it."""
        importer = self._frontend.GraphProto({}, "float32", True, op_type_dict={})
        importer.opset, importer._nodes = opset, dict(outer)
        converter = self.find(node.op_type, opset)
        assert converter
        with importer:
            return converter(*self._arguments(type(importer), node, operands), {})

    def _arguments(self, importer: Any, node: Any, operands: Sequence[Any]) -> tuple[Any, Any]:
        attrs = importer._parse_attr(None, node.attribute)
        attrs["tvm_custom"] = {"name": node.name, "num_outputs": len(node.output)}
        return self._frontend.onnx_input(operands), attrs


class TorchConverters:
    """The converters of Relax's importer for exported programs."""

    def __init__(self, builder: Any) -> None:
        translator = importlib.import_module("tvm.relax.frontend.torch.exported_program_translator")
        self._importer = translator.ExportedProgramImporter()
        self._importer.block_builder = builder
        #: What each node of torch's graph has become, where the converters look it up.
        self.values: dict[Any, Any] = self._importer.env

    def find(self, name: str) -> Any:
        """The converter for an overload such as ``add.Tensor``, or None. It takes torch's node."""
        return self._importer.convert_map.get(name)
