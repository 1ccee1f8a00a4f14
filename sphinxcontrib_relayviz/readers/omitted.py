"""Constants that a print left out, with their types as far as their use tells."""

from dataclasses import replace

from ..graph import ANY, Dim, Graph, Node, Type

#: Operators whose tensors all have one dtype, unless `out_dtype` says otherwise.
_ONE_DTYPE = frozenset(
    {
        *("add", "subtract", "multiply", "divide", "power", "maximum", "minimum", "matmul"),
        *("concat", "reshape", "expand_dims", "squeeze", "broadcast_to", "strided_slice"),
    }
)
_NORMS = ("nn.batch_norm", "nn.group_norm", "nn.layer_norm", "nn.rms_norm")
#: How the name of a Relay parameter starts, if it stands for a constant of unknown type.
OMITTED_NAME = "meta[relay.Constant]"


def with_omitted_constants(graph: Graph) -> Graph:
    return _with_relay_constants(graph) if graph.ir == "relay" else _with_relax_types(graph)


def _with_relay_constants(graph: Graph) -> Graph:
    omitted = {i for i, node in enumerate(graph.nodes) if node.name.startswith(OMITTED_NAME)}
    if not omitted:
        return graph
    nodes = (
        replace(node, kind="constant", name="") if index in omitted else node
        for index, node in enumerate(graph.nodes)
    )
    functions = (
        replace(each, params=tuple(param for param in each.params if param not in omitted))
        for each in graph.functions
    )
    return replace(graph, nodes=tuple(nodes), functions=tuple(functions))


def _with_relax_types(graph: Graph) -> Graph:
    unknown = {
        index
        for index, node in enumerate(graph.nodes)
        if node.kind == "constant" and node.type == Type("tensor")
    }
    if not unknown:
        return graph
    nodes = list(graph.nodes)
    for user in graph.nodes:
        for position, operand in enumerate(user.inputs):
            if operand in unknown and nodes[operand].shape is None:
                found = _operand_type(graph, user, position)
                dtype = found.dtype or nodes[operand].dtype
                nodes[operand] = replace(nodes[operand], type=Type("tensor", found.shape, dtype))
    return replace(graph, nodes=tuple(nodes))


def _operand_type(graph: Graph, user: Node, position: int) -> Type:
    operator = user.op.removeprefix("relax.")
    if user.kind != "op":
        return Type()
    data, result = graph.nodes[user.inputs[0]], user.shape
    if operator == "permute_dims" and result is not None:
        axes = _numbers(user, "axes") or list(reversed(range(len(result))))
        order = [axis % len(result) for axis in axes]
        return Type("tensor", tuple(result[order.index(a)] for a in range(len(result))), user.dtype)
    if operator == "astype":
        return Type("tensor", result)
    if operator == "take" and position == 0:
        indices = graph.nodes[user.inputs[1]].shape
        is_lookup = user.attrs.get("axis") == 0 and result is not None and indices is not None
        return Type(
            "tensor",
            (ANY, *(result or ())[len(indices or ()) :]) if is_lookup else None,
            user.dtype,
        )
    if operator in _NORMS and position and data.shape:
        axes = _numbers(user, "channel_axis") or _numbers(user, "axis") or _numbers(user, "axes")
        return Type("tensor", tuple(data.shape[axis] for axis in axes), data.dtype)
    dtype = "" if user.attrs.get("out_dtype") else user.dtype
    if operator in ("nn.conv1d", "nn.conv2d", "nn.conv3d") and position == 1:
        return Type("tensor", _kernel_shape(user, data), dtype)
    if operator == "matmul" and position == 1 and len(data.shape or ()) == len(result or ()) == 2:
        return Type("tensor", ((data.shape or ())[1], (result or ())[1]), dtype)
    return Type("tensor", None, dtype if operator in _ONE_DTYPE else "")


def _kernel_shape(convolution: Node, data: Node) -> tuple[Dim, ...] | None:
    """A stride hides the kernel's size, since several give the same result."""
    layouts = [str(convolution.attrs.get(f"{each}_layout")) for each in ("data", "out", "kernel")]
    if not (data.shape and convolution.shape and all(map(str.isupper, layouts))):
        return None
    if any(len(layout) != len(data.shape) for layout in layouts):
        return None
    before = dict(zip(layouts[0], data.shape, strict=True))
    after = dict(zip(layouts[1], convolution.shape, strict=True))
    channels, (groups,) = before["C"], _numbers(convolution, "groups")
    sizes = {"O": after["C"], "I": channels // groups if isinstance(channels, int) else ANY}
    strides, dilation, padding = (
        _numbers(convolution, n) for n in ("strides", "dilation", "padding")
    )
    for index, axis in enumerate("DHW"[-len(strides) :]):
        wide, narrow = before[axis], after[axis]
        if strides[index] == 1 and isinstance(wide, int) and isinstance(narrow, int):
            sizes[axis] = (wide + sum(padding[index :: len(strides)]) - narrow) // dilation[
                index
            ] + 1
    return tuple(sizes.get(axis, ANY) for axis in layouts[2])


def _numbers(node: Node, attribute: str) -> list[int]:
    value = node.attrs.get(attribute)
    return [
        each for each in (value if isinstance(value, tuple) else (value,)) if isinstance(each, int)
    ]
