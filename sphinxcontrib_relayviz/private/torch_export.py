"""The private parts of torch that turn the JSON of a ``.pt2`` file into an ExportedProgram."""

import importlib
import operator
from collections.abc import Mapping
from typing import Any


def _serde() -> Any:
    return importlib.import_module("torch._export.serde.serialize")


def dtype_of(code: int) -> Any:
    """The dtype that the file's schema gives this number."""
    return _serde()._SERIALIZE_TO_TORCH_DTYPE[code]


def is_tensor_operator(namespace: str, name: str, overload: str) -> bool:
    """Whether torch's dispatcher has it. TorchScript's own, such as `aten.save`, are not there."""
    import torch

    try:
        found = operator.attrgetter(f"{namespace}.{name}.{overload}")(torch.ops)
    except AttributeError:
        return False
    return isinstance(found, torch._ops.OpOverload) and torch._C._dispatch_has_kernel(found.name())


def deserialize_program(document: Any, tensors: Mapping[str, Any]) -> Any:
    """The program of this JSON. Its weights and constants are fake tensors, like its values."""
    import torch

    serde = _serde()
    saved = serde._dict_to_dataclass(serde.ExportedProgram, document)
    kept_apart = {
        spec.value.tensor_constant_name
        if spec.type == "tensor_constant"
        else spec.value.buffer_name
        for spec in saved.graph_module.signature.input_specs
        if spec.type == "tensor_constant" or (spec.type == "buffer" and not spec.value.persistent)
    }
    state = {name: each for name, each in tensors.items() if name not in kept_apart}
    constants = {name: tensors[name] for name in kept_apart}
    program = serde.ExportedProgramDeserializer().deserialize(saved, state, constants)
    placeholders = (node for node in program.graph.nodes if node.op == "placeholder")
    for node, spec in zip(placeholders, program.graph_signature.input_specs, strict=True):
        if spec.target in tensors and tensors[spec.target].is_meta:
            fake, is_parameter = node.meta["val"], spec.kind.name == "PARAMETER"
            home = program.constants if spec.target in kept_apart else program.state_dict
            home[spec.target] = torch.nn.Parameter(fake, False) if is_parameter else fake
    return program
