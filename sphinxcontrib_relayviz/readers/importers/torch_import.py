"""A `torch.export.ExportedProgram`, through Relax's importer."""

import importlib
import inspect
import re
from dataclasses import replace
from itertools import chain
from types import SimpleNamespace
from typing import Any

from ...errors import OptionError, RelayvizError
from ...private.tvm import node_at_failure
from ..common.constants import MOST_ELEMENTS
from ..common.faults import cause
from ..common.modules import has_relay
from ..common.objects import dimension, variable_name
from ..relax.inference import stored_type
from .origins import with_origins
from .quiet import quietly
from .sizes import ImportSettings, Shapes, symbol_sizes, written

#: What torch records for the members of `self.layers[2:]`, before their index in that slice.
_SLICE = re.compile(r"\.slice\((\w+), \w+, (\w+)\)(?:\._modules)?\.(\d+)")


def import_torch(program: Any, settings: ImportSettings) -> tuple[Any, dict[str, None]]:
    """The module, and the names of its weights. The program stays as it is."""
    with quietly():
        try:
            # This gives a copy. The importer of TVM 0.19 takes operators undecomposed.
            decomposed = program.run_decompositions({} if has_relay() else None)
        except Exception as error:
            raise RelayvizError(f"torch cannot decompose this program: {cause(error)}") from None
    return import_decomposed(decomposed, settings.given())


def import_decomposed(program: Any, shapes: Shapes) -> tuple[Any, dict[str, None]]:
    """As `import_torch`, for a program in the importer's operators. It renames that one's nodes."""
    import torch
    import tvm

    translator = importlib.import_module("tvm.relax.frontend.torch.exported_program_translator")
    importer = translator.ExportedProgramImporter()
    calls = [node for node in program.graph.nodes if node.op == "call_function"]
    _refuse_unknown([node for node in calls if node.target.__name__ not in importer.convert_map])
    source, weights = _with_named_weights(program)
    settings = dict.fromkeys(list(inspect.signature(importer.from_exported_program).parameters)[1:])
    settings.update(keep_params_as_input=True, unwrap_unit_return_tuple=True)
    with quietly() as written_to_stderr:
        try:
            module = importer.from_exported_program(source, **settings)
        except Exception as error:
            node = node_at_failure(error, torch.fx.Node)
            place = f" at {_described(node)}" if node and node.op == "call_function" else ""
            raise RelayvizError(
                f"TVM {tvm.__version__} cannot import this program{place}: "
                f"{cause(error, written_to_stderr())}"
            ) from None
    results = ((importer.env.get(node), _path(node)) for node in calls)
    main = with_origins(module["main"].without_attr("params"), results)
    if names := _output_names(program):
        main = main.with_attr("output_names", names)
    module["main"] = _with_shapes(main, shapes, weights)
    return module, weights


def _with_named_weights(program: Any) -> tuple[Any, dict[str, None]]:
    """What the importer is given in the program's place, and the names of the weights.

    Weights and saved buffers become parameters that have their dotted names and no data, one for
    all that are tied. Other buffers and constants are bound, as the importer does by itself.
    """
    from torch.export.graph_signature import InputKind, TensorArgument

    tensors = dict(chain(program.state_dict.items(), program.constants.items()))
    placeholders = {node.name: node for node in program.graph.nodes if node.op == "placeholder"}
    specs, constants = [], {}
    first_with_memory: dict[Any, Any] = {}
    for spec in program.graph_signature.input_specs:
        node, tensor = placeholders[spec.arg.name], tensors.get(spec.target)
        is_input = spec.kind is InputKind.USER_INPUT and isinstance(spec.arg, TensorArgument)
        if not (node.users or is_input or spec.kind is InputKind.PARAMETER):
            program.graph.erase_node(node)  # Such as a flag, or a norm's count of batches.
        elif tensor is None:
            specs.append(spec)
        elif not (spec.kind is InputKind.PARAMETER or _is_saved(spec, tensor) or tensor.is_meta):
            specs.append(replace(spec, kind=InputKind.CONSTANT_TENSOR))
            constants[spec.target] = tensor
        elif (first := first_with_memory.setdefault(_memory(tensor), node)) is not node:
            node.replace_all_uses_with(first)
            program.graph.erase_node(node)
        else:
            node.name = spec.target
            specs.append(replace(spec, kind=InputKind.PARAMETER, arg=TensorArgument(node.name)))
    source = SimpleNamespace(
        graph=program.graph,
        graph_module=program.graph_module,
        graph_signature=replace(program.graph_signature, input_specs=specs),
        range_constraints=program.range_constraints,
        state_dict=tensors,
        constants=constants,
        tensor_constants=constants,
        # Whatever these give is copied.
        named_parameters=tuple,
        named_buffers=tuple,
    )
    return source, dict.fromkeys(node.name for node in first_with_memory.values())


def _is_saved(spec: Any, tensor: Any) -> bool:
    """A buffer of the state dict. A scalar or the like says more as its value."""
    return bool(spec.persistent and (tensor.numel() > MOST_ELEMENTS or tensor.dim() == 1))


def _memory(tensor: Any) -> Any:
    """Equal for tied weights, also on the meta device, where they have no address."""
    import torch

    if tensor.layout is not torch.strided:
        return id(tensor)
    return tensor.untyped_storage(), tensor.storage_offset(), tensor.shape, tensor.stride()


def _module_path(node: Any) -> str:
    """Such as ``layers.0.mlp``. Empty for an operator of the outermost module."""
    stack = list((node.meta.get("nn_module_stack") or {}).values())

    def index(found: re.Match[str]) -> str:
        start, step = (int(each) if each.isdigit() else None for each in found.group(1, 2))
        return f".{(start or 0) + (step or 1) * int(found[3])}"

    return _SLICE.sub(index, stack[-1][0]) if stack else ""


def _path(node: Any) -> str:
    """As torch names an ONNX node: ``/layers.0.mlp/silu``."""
    operator = node.target.__name__.partition(".")[0]
    return "/" + "/".join(filter(None, (_module_path(node), operator)))


def _described(node: Any) -> str:
    module = _module_path(node)
    return f"the node {node.name} ({node.target}{module and f', in {module}'})"


def _refuse_unknown(nodes: list[Any]) -> None:
    import tvm

    first = {str(node.target): node for node in reversed(nodes)}
    if first:
        others = ", ".join(sorted(first.keys() - {str(nodes[0].target)}))
        raise RelayvizError(
            f"TVM {tvm.__version__} has no importer for {_described(nodes[0])}"
            f"{others and f', nor for {others}'}",
            remedy="Call from_exported_program yourself, with a custom_convert_map, "
            "and draw what it returns.",
        )


def _output_names(program: Any) -> list[str]:
    """The keys, if `forward` returns a flat dict of tensors."""
    spec = program.call_spec.out_spec
    is_flat_dict = spec and isinstance(spec.type, type) and issubclass(spec.type, dict)
    keys = list(spec.context) if is_flat_dict else []
    is_named = all(isinstance(key, str) for key in keys)
    return keys if is_named and keys and len(keys) == spec.num_leaves else []


def _with_shapes(function: Any, shapes: Shapes, weights: dict[str, None]) -> Any:
    if not shapes:
        return function
    inputs = {
        variable_name(each): [dimension(size) for size in stored_type(each).shape.values]
        for each in function.params
        if variable_name(each) not in weights
    }
    symbols = [s for dims in inputs.values() for s in dims if str(s).isidentifier()]
    sizes = symbol_sizes(shapes, inputs, list(map(str, symbols)))
    for name in shapes.keys() & inputs.keys():
        if any(
            isinstance(a, int) and a != b for a, b in zip(inputs[name], shapes[name], strict=True)
        ):
            raise OptionError(
                f"the input {name} was exported as {written(inputs[name])}, "
                f"so it cannot be {written(shapes[name])}",
                "shapes",
                "Export the program with that shape, or with dynamic_shapes.",
            )
    return function.bind_symbolic_vars(sizes)
