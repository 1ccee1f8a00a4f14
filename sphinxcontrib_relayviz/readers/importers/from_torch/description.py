"""What a node of torch's graph is called, where it lies, and its card if TVM does not import it."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from ....graph import Node, Value
from ...common.objects import plain
from ..reasons import unimported_card

#: The operator that stands in a loaded file for one that we do not let torch run.
FOREIGN_OPERATOR = "relayviz.foreign"
#: What torch records for the members of `self.layers[2:]`, before their index in that slice.
_SLICE = re.compile(r"\.slice\((\w+), \w+, (\w+)\)(?:\._modules)?\.(\d+)")


def operator_name(node: Any) -> str:
    """Without its overload: ``aten.stft``, ``higher_order.while_loop``, ``operator.mul``."""
    target = node.target
    if hasattr(target, "overloadpacket"):
        name = str(target.overloadpacket)
        return str(json.loads(node.args[1])["op"]) if name == FOREIGN_OPERATOR else name
    home = getattr(target, "namespace", None) or str(target.__module__).lstrip("_")
    return f"{home}.{target.__name__}"


def node_path(node: Any) -> str:
    """As torch names an ONNX node: ``/layers.0.mlp/silu``."""
    stack = list((node.meta.get("nn_module_stack") or {}).values())

    def index(found: re.Match[str]) -> str:
        start, step = (int(each) if each.isdigit() else None for each in found.group(1, 2))
        return f".{(start or 0) + (step or 1) * int(found[3])}"

    module = _SLICE.sub(index, stack[-1][0]) if stack else ""
    return "/" + "/".join(filter(None, (module, operator_name(node).rpartition(".")[2])))


def described(node: Any, reason: str, size: Callable[[Any], Value]) -> tuple[Node, list[Any]]:
    """The node's card, and the nodes that are its operands. Other arguments are attributes.

    ``size`` gives the value of a node that is a mere size, and None for any other.
    """
    import torch

    def is_operand(value: Any) -> bool:
        return isinstance(value, torch.fx.Node) and size(value) is None

    def attribute(value: Any) -> Value:
        if isinstance(value, list | tuple):
            return tuple(map(attribute, value))
        if isinstance(value, torch.fx.Node):
            return size(value)
        is_plain = value is None or isinstance(value, bool | int | float | str)
        return plain(value) if is_plain else str(value).removeprefix("torch.")

    attrs: dict[str, Value] = {}
    defaults, operands, roles = [], [], []
    for name, value, is_default in arguments(node):
        leaves = torch.utils._pytree.tree_leaves(value)
        if found := list(filter(is_operand, leaves)):
            operands += found
            roles += [name if len(leaves) == 1 and not name.isdigit() else ""] * len(found)
        elif value not in ((), []):
            attrs[name] = attribute(value)
            defaults += [name] if is_default else []
    card = unimported_card(operator_name(node), attrs, defaults, roles, reason)
    return card, operands


def arguments(node: Any) -> Iterator[tuple[str, Any, bool]]:
    """Each argument's name and value, and whether that is its default."""
    if str(getattr(node.target, "overloadpacket", "")) == FOREIGN_OPERATOR:
        record = json.loads(node.args[1])
        yield from (
            (name, each, False) for name, each in zip(record["roles"], node.args[0], strict=True)
        )
        yield from ((name, value, False) for name, value in record["attrs"].items())
        return
    schema = getattr(node.target, "_schema", None)
    if schema is None:
        yield from ((str(at), value, False) for at, value in enumerate(node.args))
        yield from ((name, value, False) for name, value in node.kwargs.items())
        return
    given = (
        dict(zip((each.name for each in schema.arguments), node.args, strict=False)) | node.kwargs
    )
    for each in schema.arguments:
        value = given.get(each.name, each.default_value)
        yield each.name, value, each.has_default_value() and value == each.default_value
