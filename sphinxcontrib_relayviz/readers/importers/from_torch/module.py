"""The function that an exported program becomes: its inputs, weights, constants and outputs."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ....graph import Type
from ...common.constants import MOST_ELEMENTS
from ...common.unimported import INPUT_TYPES, encoded
from ..relax_builder import RelaxBuilder
from ..sizes import Shapes
from ..symbols import Symbols
from .sizes import TorchSizes
from .walk import Walk, needs_order


class ModuleBuilder:
    """Weights and saved buffers become parameters that have their dotted names and no data, one
    for all that are tied. Other buffers and constants are bound, as TVM's importer does.
    """

    def __init__(self, program: Any, tensors: Mapping[str, Any], shapes: Shapes) -> None:
        import torch

        self._program, self._tensors = program, tensors
        placeholders = [node for node in program.graph.nodes if node.op == "placeholder"]
        self._specs = dict(zip(placeholders, program.graph_signature.input_specs, strict=True))
        examples = {
            n.name: n.meta.get("val") for n, s in self._specs.items() if s.kind.name == "USER_INPUT"
        }
        input_shapes = {
            name: [example] if isinstance(example, torch.SymInt) else example.shape
            for name, example in examples.items()
            if isinstance(example, torch.Tensor | torch.SymInt)
        }
        symbols = Symbols()
        self._sizes = TorchSizes(symbols, input_shapes, program.range_constraints, shapes)
        self._builder = RelaxBuilder(symbols)
        self._walk = Walk(self._builder, self._sizes)
        self._inputs: dict[str, Any] = {}
        self._weights: dict[str, Any] = {}
        self._constants: dict[Any, Any] = {}
        self._first_with_memory: dict[Any, Any] = {}
        self._shown: dict[str, Type] = {}

    def build(self, output_names: Sequence[str]) -> tuple[Any, dict[str, None]]:
        """The module, and the names of its weights."""
        for node, spec in self._specs.items():
            self._declare(node, spec)
        main = self._builder.function(
            [*self._inputs.values(), *self._weights.values(), *self._constants],
            self._outputs,
            not needs_order(self._program.graph_module),
            constants=self._constants,
        )
        attrs: dict[str, Any] = {"num_input": len(self._inputs), **self._sizes.bounds()}
        if output_names:
            attrs["output_names"] = list(output_names)
        if self._shown:
            attrs[INPUT_TYPES] = encoded(self._shown)
        # A weight that shares an input's name is known by its place after the inputs.
        names = (name for name in self._weights if name not in self._inputs)
        return self._builder.module(main, attrs), dict.fromkeys(names)

    def _outputs(self) -> list[Any]:
        """Without the new values of buffers and inputs, which torch puts first."""
        results = self._walk.graph(self._program.graph_module)
        kinds = (spec.kind.name for spec in self._program.graph_signature.output_specs)
        pairs = zip(results, kinds, strict=True)
        return [each for each, kind in pairs if kind in ("USER_OUTPUT", "LOSS_OUTPUT")] or results

    def _declare(self, node: Any, spec: Any) -> None:
        import torch

        tensor, values = self._tensors.get(spec.target), self._walk.values
        if not isinstance(tensor, torch.Tensor):
            if (
                isinstance(example := node.meta.get("val"), torch.Tensor | torch.SymInt)
                or node.users
            ):
                self._parameter(self._inputs, node.name, node)
            else:
                values[node] = example  # A flag or the like, which the export has fixed.
            return
        is_parameter = spec.kind.name == "PARAMETER"
        if not (node.users or is_parameter):
            return  # Such as a norm's count of batches.
        is_weight = is_parameter or is_saved(spec.persistent, tensor.shape)
        if not is_weight and (data := self._constant(tensor)) is not None:
            self._constants[self._walk.parameter(node.name, node)] = data
        elif (first := self._first_with_memory.setdefault(_memory(tensor), node)) is not node:
            values[node] = values[first]
        else:
            self._parameter(self._weights, spec.target, node)

    def _parameter(self, among: dict[str, Any], name: str, node: Any) -> None:
        among[name] = self._walk.parameter(name, node)
        if self._walk.is_foreign(node):
            self._shown[name] = self._walk.shown_type(node.meta.get("val"))

    def _constant(self, tensor: Any) -> Any:
        """None if it has no data, or none that TVM can hold."""
        import torch

        try:
            dense = tensor.detach().cpu().to_dense().contiguous()
            if dense.dtype is torch.bfloat16:
                array = dense.view(torch.int16).numpy().view("bfloat16")  # TVM registers that.
            else:
                array = dense.numpy()
            return self._builder.relax.const(array, array.dtype.name)
        except Exception:
            return None


def is_saved(is_persistent: bool | None, shape: Sequence[int]) -> bool:
    """Whether a buffer is drawn as a weight. A scalar or the like says more as its value."""
    return bool(is_persistent and (math.prod(shape) > MOST_ELEMENTS or len(shape) == 1))


def _memory(tensor: Any) -> Any:
    """Equal for tied weights, also on the meta device, where they have no address."""
    import torch

    if tensor.layout is not torch.strided:
        return id(tensor)
    return tensor.untyped_storage(), tensor.storage_offset(), tensor.shape, tensor.stride()
