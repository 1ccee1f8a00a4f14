"""What each call does besides giving a result: the memory that it makes, frees or writes into."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...graph import ANY, Dim, Function, Node, Type

#: The effect of each operator or packed function, by its name.
_EFFECTS = {
    name: effect
    for effect, names in {
        "allocate": "relax.builtin.alloc_tensor relax.memory.alloc_storage relax.vm.alloc_storage "
        "memory.alloc_storage vm.builtin.alloc_storage",
        "place": "relax.memory.alloc_tensor relax.vm.alloc_tensor memory.alloc_tensor "
        "vm.builtin.alloc_tensor",
        "view": "relax.reshape relax.memory.view relax.memory.ensure_zero_offset on_device "
        "relax.builtin.stop_lift_params vm.reshape_tensor vm.builtin.reshape vm.builtin.copy "
        "vm.builtin.ensure_zero_offset runtime.TVMArrayCreateView runtime.TVMTensorCreateView",
        "free": "relax.memory.kill_storage relax.memory.kill_tensor relax.vm.kill_object "
        "memory.kill",
        "shapes": "vm.builtin.alloc_shape_heap vm.builtin.make_shape vm.builtin.make_prim_value "
        "vm.builtin.match_shape vm.builtin.match_prim_value vm.builtin.check_tensor_info "
        "vm.builtin.check_shape_info vm.builtin.check_tuple_info vm.builtin.check_func_info "
        "vm.builtin.check_prim_value_info vm.builtin.null_value relax.null_value",
        "": "vm.builtin.shape_of vm.builtin.tensor_to_shape vm.builtin.shape_to_tensor "
        "vm.builtin.to_device vm.builtin.make_closure",
    }.items()
    for name in names.split()
}
#: The position of the byte offset among the operands.
_OFFSETS = {
    "relax.memory.view": 3,
    "runtime.TVMArrayCreateView": 3,
    "runtime.TVMTensorCreateView": 3,
}
_FILL_THE_SHAPE_HEAP = ("vm.builtin.match_shape", "vm.builtin.match_prim_value")
_ONLY_READ = ("relax.print", "relax.assert_op")


def mark_effects(nodes: list[Node], functions: Sequence[Function]) -> None:
    """Fill in `effect`, `writes`, `may_write` and `offset`, given the nodes that are impure."""
    for index, node in enumerate(nodes):
        if node.kind in ("op", "call") and (fields := _effects(node, nodes, functions)):
            nodes[index] = replace(node, **fields)
    while _pass_on_to_callers(nodes, functions):
        pass


def _effects(node: Node, nodes: list[Node], functions: Sequence[Function]) -> dict[str, Any]:
    name = node.label if node.label and node.callee is None else node.op
    if name in _EFFECTS and (node.inputs or _EFFECTS[name] in ("shapes", "")):
        effect = _EFFECTS[name]
        at = 1 if effect == "place" else _OFFSETS.get(name, len(node.inputs))
        return {
            "effect": effect,
            "offset": _offset(nodes, node.inputs[at]) if at < len(node.inputs) else 0,
            "writes": (1,) if name in _FILL_THE_SHAPE_HEAP else (),
        }
    if isinstance(targets := node.attrs.get("inplace_indices"), tuple):
        return {"writes": tuple(each for each in targets if isinstance(each, int) and each >= 0)}
    callee = None if node.callee is None else functions[node.callee]
    if callee and callee.kind == "tir" and (node.kind == "call" or node.effect):
        return _kernel_effects(node, nodes, callee)
    if callee and callee.result is not None:
        return {"effect": ""} if node.effect else {}  # Its body tells.
    if node.effect == "impure" and node.op not in _ONLY_READ:
        return {"may_write": _mutable(node, nodes)}
    return {}


def _kernel_effects(call: Node, nodes: list[Node], kernel: Function) -> dict[str, Any]:
    uses = [each.use for each in kernel.signature] or ["unknown"] * len(call.inputs)
    mutable = _mutable(call, nodes)
    writes = tuple(at for at in mutable if uses[at : at + 1] in (["write"], ["update"]))
    may_write = tuple(at for at in mutable if uses[at : at + 1] == ["unknown"])
    if [nodes[each].label for each in call.inputs] == ["vm.builtin.alloc_shape_heap"]:
        return {"effect": "shapes", "writes": (0,)}
    gives_nothing = call.type in (None, Type("tuple"))
    if not mutable and not gives_nothing:
        return {"effect": "shapes"}  # It works out a size, or another number, from numbers.
    # With no result at all, it is called for something else that it does.
    effect = "impure" if may_write or (gives_nothing and not writes) else ""
    return {"effect": effect, "writes": writes, "may_write": may_write}


def _mutable(call: Node, nodes: list[Node]) -> tuple[int, ...]:
    """The positions of the operands that a call could write into: not numbers or functions."""

    def is_memory(node: Node) -> bool:
        if node.kind in ("constant", "function"):
            return False
        kind, spelling = (node.type.kind, node.type.text) if node.type else ("tensor", "")
        return kind in ("tensor", "tuple") or spelling.startswith(("Object", "Ref", ANY))

    return tuple(at for at, each in enumerate(call.inputs) if is_memory(nodes[each]))


def _offset(nodes: list[Node], index: int) -> Dim:
    node = nodes[index]
    while node.kind == "var" or node.op == "on_device":
        node = nodes[node.inputs[0]]
    if node.kind == "tuple" and not node.inputs:  # How Relax leaves an operand out.
        return 0
    return node.value if isinstance(node.value, int) else ANY


def _pass_on_to_callers(nodes: list[Node], functions: Sequence[Function]) -> bool:
    """Give each call the effects of its function's body. Returns whether any call changed.

    A call is impure if that body is, and it writes the arguments that the body writes.
    """
    impure: set[int] = set()
    written: set[int] = set()
    doubtful: set[int] = set()
    for node in nodes:
        if node.effect == "impure":
            impure.add(node.function)
        if (node.writes or node.may_write) and functions[node.function].kind != "tir":
            for positions, found in ((node.writes, written), (node.may_write, doubtful)):
                origins = {each for at in positions for each in _origins(nodes, node.inputs[at])}
                found |= origins
                if any(nodes[each].function != node.function for each in origins):
                    impure.add(node.function)  # It writes into what it has captured.
    changed = False
    for index, node in enumerate(nodes if impure or written or doubtful else ()):
        if node.kind != "call":
            continue
        callee = None if node.callee is None else functions[node.callee]
        fields: dict[str, Any] = {}
        if callee is None:
            # Relay's types do not say whether a function value is pure.
            if any(functions[each].parent is not None for each in impure):
                fields["effect"] = "impure"
        elif callee.kind != "tir" and callee.result is not None:
            params = list(enumerate(callee.params[: len(node.inputs)]))
            fields["effect"] = "impure" if node.callee in impure else ""
            fields["writes"] = tuple(at for at, each in params if each in written)
            fields["may_write"] = tuple(
                at for at, each in params if each in doubtful and each not in written
            )
        if any(getattr(node, name) != value for name, value in fields.items()):
            nodes[index], changed = replace(node, **fields), True
    return changed


def _origins(nodes: list[Node], index: int) -> set[int]:
    """The nodes with which this one may share its memory, itself included."""
    found, pending = set(), [index]
    while pending:
        if (index := pending.pop()) in found:
            continue
        found.add(index)
        node = nodes[index]
        if node.effect in ("view", "place") or node.kind in ("var", "match_cast", "getitem"):
            pending += node.inputs[:1]
        elif node.kind in ("tuple", "if") or (node.label or node.op).endswith(".make_closure"):
            pending += node.inputs[node.kind == "if" :]
        elif "inplace_indices" in node.attrs:
            pending += (node.inputs[at] for at in node.writes)
    return found
