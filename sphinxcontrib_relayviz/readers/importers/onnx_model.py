"""An ONNX model made ready for TVM's importer: its shapes set, its functions inlined."""

import ast
import operator
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...graph import ANY, Dim
from ..common.objects import UNNAMED_SIZE
from .sizes import Shapes, symbol_sizes

_ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.FloorDiv: operator.floordiv,
}
#: A name within a size such as `past_length + 1`.
_SYMBOL = re.compile(r"[^\s\d+*/()-][^+*/()-]*?(?=\s*(?:[+*/()-]|$))")


def without_initializers(model: Any) -> Any:
    """A copy of all else."""
    copy = _copied(model, but=("graph", "training_info"))
    copy.graph.CopyFrom(_copied(model.graph, but=("initializer",)))
    return copy


def _copied(message: Any, but: tuple[str, ...]) -> Any:
    fields = {field.name: value for field, value in message.ListFields() if field.name not in but}
    return type(message)(**fields)


def graphs_within(graph: Any) -> Iterator[Any]:
    """The graph, and the branches and bodies of its nodes at any depth."""
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            for inner in [attribute.g] if attribute.HasField("g") else attribute.graphs:
                yield from graphs_within(inner)


def name_nodes_by_module(graph: Any) -> None:
    """torch's newer exporter keeps a node's module in its metadata, not in its name."""
    for node in graph.node:
        for entry in getattr(node, "metadata_props", ()):
            if entry.key == "pkg.torch.onnx.name_scopes" and "/" not in node.name:
                modules = re.findall(r"'([^']*)'", entry.value)[:-1]
                if modules and modules[-1]:
                    node.name = f"/{modules[-1]}/{node.name}"


def inlined(model: Any) -> Any:
    """With no calls of its own functions. What was inlined is named after the call."""
    if not model.functions:
        return model
    import onnx.inliner

    local = {(function.domain, function.name) for function in model.functions}
    callers = {
        value: node if (node.domain, node.op_type) in local else None
        for node in model.graph.node
        for value in node.output
    }
    result = onnx.inliner.inline_local_functions(model)
    for node in reversed(result.graph.node):
        if call := next(filter(None, map(callers.get, node.output)), None):
            # The names in a function's body are those of one call, at best.
            path = call.name.rpartition("/")[0] or call.name
            node.name = path and f"{path}/{node.op_type}"
            for value in node.input:
                callers.setdefault(value, call)
    return result


def set_shapes(inputs: list[Any], shapes: Shapes) -> dict[str, list[Dim]]:
    """Write ``shapes`` into the inputs. Returns the shapes of those that still have open sizes."""
    tensors = {
        each.name: each.type.tensor_type for each in inputs if each.type.HasField("tensor_type")
    }
    declared = {
        name: list(map(_size, tensor.shape.dim)) if tensor.HasField("shape") else None
        for name, tensor in tensors.items()
    }
    named = [size for dims in declared.values() for size in dims or () if isinstance(size, str)]
    symbols = [each for size in named for each in (size, *_SYMBOL.findall(size)) if each != ANY]
    sizes = symbol_sizes(shapes, declared, symbols)
    still_open = {}
    for name, tensor in tensors.items():
        dims = list(shapes.get(name) or (_resolved(size, sizes) for size in declared[name] or ()))
        del tensor.shape.dim[:]
        for axis, size in enumerate(dims):
            if isinstance(size, int):
                tensor.shape.dim.add(dim_value=size)
            else:
                # Relax's importer would take all sizes with no name for one and the same.
                tensor.shape.dim.add(dim_param=f"{UNNAMED_SIZE}{axis}" if size == ANY else size)
                still_open[name] = dims
        if declared[name] is None and not dims:
            tensor.ClearField("shape")
    return still_open


def _size(dim: Any) -> Dim:
    """Some exporters write an unknown size as 0 or -1."""
    return int(dim.dim_value) if dim.dim_value > 0 else str(dim.dim_param) or ANY


def _resolved(size: Dim, sizes: dict[str, int]) -> Dim:
    if isinstance(size, int) or size in sizes:
        return sizes.get(str(size), size)
    text = _SYMBOL.sub(lambda found: str(sizes.get(found[0], found[0])), size)
    with suppress(SyntaxError, KeyError, ZeroDivisionError):
        return _evaluated(ast.parse(text, mode="eval").body)
    return text


def _evaluated(node: ast.expr) -> int:
    """KeyError for anything but arithmetic on whole numbers."""
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        return node.value
    if not isinstance(node, ast.BinOp):
        raise KeyError(node)
    return int(_ARITHMETIC[type(node.op)](_evaluated(node.left), _evaluated(node.right)))
