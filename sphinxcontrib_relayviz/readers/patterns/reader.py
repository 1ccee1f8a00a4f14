"""A dataflow pattern as a graph: a card for each operator, wildcard and choice in it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...graph import Function, Graph, Node
from ...private.tvm import ffi
from ..common.objects import class_name, dimension, dtype_name, plain, text, without_types

_HOMES = ("tvm.relay.dataflow_pattern", "tvm.relax.dpl")
#: The patterns that match one kind of value and hold no other pattern.
_LEAVES = {
    "WildcardPattern": "wildcard",
    "ConstantPattern": "any constant",
    "VarPattern": "any variable",
    "DataflowVarPattern": "any dataflow variable",
    "GlobalVarPattern": "any global function",
    "ExternFuncPattern": "any external function",
}
#: The patterns made of others: the card's title, and the role of each field that holds one.
_COMPOUNDS: dict[str, tuple[str, dict[str, str]]] = {
    "AndPattern": ("all of", {"left": "", "right": ""}),
    "NotPattern": ("anything but", {"reject": ""}),
    "TuplePattern": ("tuple", {"fields": ""}),
    "UnorderedTuplePattern": ("tuple in any order", {"fields": ""}),
    "TupleGetItemPattern": ("any item", {"tuple": ""}),
    "FunctionPattern": ("function", {"params": "parameter", "body": "body"}),
    "IfPattern": ("if", {"cond": "if", "true_branch": "then", "false_branch": "else"}),
    "LetPattern": ("let", {"var": "variable", "value": "value", "body": "body"}),
    "DominatorPattern": ("dominates", {"parent": "from", "path": "every path", "child": "to"}),
}
_CHOICES = ("AltPattern", "OrPattern")
_CONSTRAINTS = (
    "DataTypePattern",
    "ShapePattern",
    "AttrPattern",
    "TypePattern",
    "StructInfoPattern",
)


def accepts(value: Any) -> bool:
    return any(
        base.__name__ == "DFPattern" and base.__module__.startswith(_HOMES)
        for base in type(value).__mro__
    )


def read(pattern: Any) -> Graph:
    cards = _Cards(pattern)
    cards.add(pattern)
    return Graph("pattern", tuple(cards.nodes), (Function(),), form="relations")


class _Cards:
    def __init__(self, root: Any) -> None:
        self.nodes: list[Node] = []
        #: By identity, each pattern that has a card, with the card's position.
        self._added: dict[int, tuple[Any, int]] = {}
        #: By identity, how many patterns hold each one.
        self._uses: Counter[int] = Counter()
        pending = [root]
        for each in pending:
            for part in _parts(each):
                self._uses[ffi().identity(part)] += 1
                if self._uses[ffi().identity(part)] == 1:
                    pending.append(part)

    def add(self, pattern: Any) -> int:
        """The position of its card. A pattern that is used twice must match one value."""
        identity = ffi().identity(pattern)
        if identity not in self._added:
            self._added[identity] = pattern, self._add_new(pattern)
        return self._added[identity][1]

    def _add_new(self, pattern: Any) -> int:
        kind = class_name(pattern)
        if kind in _CONSTRAINTS:
            return self._add_constraint(pattern)
        if self._is_optional(pattern):
            return self._add_notes(self.add(pattern.right), ("optional",))
        if kind == "CallPattern":
            self.nodes.append(self._call(pattern))
        elif kind in _CHOICES:
            self.nodes.append(self._choice(pattern))
        elif kind in _COMPOUNDS:
            self.nodes.append(self._compound(pattern))
        else:
            self.nodes.append(Node("input", label=_leaf_title(pattern)))
        return len(self.nodes) - 1

    def _add_constraint(self, pattern: Any) -> int:
        """A line on the card that it constrains, unless others use that card without it."""
        inner, notes = self.add(pattern.pattern), tuple(_requirements(pattern))
        if self._uses[ffi().identity(pattern.pattern)] > 1:
            self.nodes.append(_connective("only if", (inner,), notes=notes))
            return len(self.nodes) - 1
        return self._add_notes(inner, notes)

    def _add_notes(self, card: int, notes: tuple[str, ...]) -> int:
        self.nodes[card] = replace(self.nodes[card], notes=self.nodes[card].notes + notes)
        return card

    def _is_optional(self, pattern: Any) -> bool:
        """Whether it is ``x | f(x, ...)``, which is what ``x.optional(f)`` makes."""
        if (
            class_name(pattern) not in _CHOICES
            or class_name(call := pattern.right) != "CallPattern"
        ):
            return False
        is_first_argument = bool(call.args) and call.args[0].same_as(pattern.left)
        return is_first_argument and self._uses[ffi().identity(call)] == 1

    def _choice(self, pattern: Any) -> Node:
        """``a | b | c`` is one card."""
        alternatives, pending = [], [pattern.right, pattern.left]
        while pending:
            each = pending.pop()
            is_inner = class_name(each) in _CHOICES and self._uses[ffi().identity(each)] == 1
            if is_inner and not self._is_optional(each):
                pending += (each.right, each.left)
            else:
                alternatives.append(self.add(each))
        return _connective("one of", tuple(alternatives))

    def _call(self, pattern: Any) -> Node:
        arguments = tuple(map(self.add, pattern.args or ()))
        notes: tuple[str, ...] = ()
        # Relax keeps no field for an open list of arguments, and only prints it.
        if pattern.args is None or str(pattern).endswith("...)"):
            notes = ("and any further arguments" if arguments else "with any arguments",)
        callee = pattern.op
        while class_name(callee) in _CONSTRAINTS:
            notes, callee = (*_requirements(callee), *notes), callee.pattern
        if (names := _callee_names(callee)) is None:
            roles = ("callee", *[""] * len(arguments))
            inputs = self.add(callee), *arguments
            return Node("call", label="call", inputs=inputs, roles=roles, notes=notes)
        if class_name(callee) == "ExprPattern":
            return Node("op", op=names[0], inputs=arguments, notes=notes)
        return Node("call", label=" or ".join(names), inputs=arguments, notes=notes)

    def _compound(self, pattern: Any) -> Node:
        title, fields = _COMPOUNDS[kind := class_name(pattern)]
        held = [(role, part) for name, role in fields.items() for part in _held(pattern, name)]
        inputs, roles = tuple(self.add(part) for _, part in held), tuple(role for role, _ in held)
        if kind == "TuplePattern":
            return Node("tuple", label=title if inputs else "any tuple", inputs=inputs)
        if kind == "TupleGetItemPattern" and int(pattern.index) >= 0:
            title = f"item {int(pattern.index)}"
        return _connective(title, inputs, roles=roles if any(roles) else ())


def _connective(title: str, inputs: tuple[int, ...], **fields: Any) -> Node:
    return Node("connective", label=title, inputs=inputs, family="control", **fields)


def _held(pattern: Any, field: str) -> list[Any]:
    """The patterns in a field, which may hold one, several or none."""
    value = getattr(pattern, field)
    members = list(value) if class_name(value) == "Array" else [value]
    return list(filter(accepts, members))


def _parts(pattern: Any) -> list[Any]:
    return [part for field in ffi().field_names(pattern) for part in _held(pattern, field)]


def _callee_names(callee: Any) -> list[str] | None:
    """The operators that a call may be of. None if it takes a pattern's own cards to say that."""
    kind = class_name(callee)
    if kind == "ExprPattern" and class_name(callee.expr) == "Op":
        return [text(callee.expr.name)]
    if kind == "WildcardPattern":
        return ["any operator"]
    if kind in _LEAVES:
        return [_leaf_title(callee)]
    if kind in _CHOICES:
        left, right = _callee_names(callee.left), _callee_names(callee.right)
        names = left and right and left + right
        return names and [name.removeprefix("relax.").removeprefix("nn.") for name in names]
    return None


def _leaf_title(pattern: Any) -> str:
    kind = class_name(pattern)
    if kind == "ExprPattern":
        expr = pattern.expr
        is_named = class_name(expr) in ("Op", "GlobalVar")
        return str(plain(expr)) if is_named else " ".join(without_types(str(expr)).split())
    if kind == "PrimArrPattern":
        return f"shape ({', '.join(str(dimension(each)) for each in pattern.fields)})"
    title = _LEAVES.get(kind, kind)
    # Some releases keep a function's name in no field, and only print it.
    printed = re.fullmatch(r"\w+\((.+)\)", str(pattern))
    name = text(pattern.name) if "name" in ffi().field_names(pattern) else printed and printed[1]
    return f"{title.removeprefix('any ')} {name}" if name else title


def _requirements(constraint: Any) -> Iterator[str]:
    match class_name(constraint):
        case "DataTypePattern":
            yield f"dtype = {dtype_name(constraint.dtype)}"
        case "ShapePattern":
            yield f"shape = {'×'.join(str(dimension(each)) for each in constraint.shape)}"
        case "AttrPattern":
            for name, value in constraint.attrs.items():
                yield f"{name} = {plain(value)}"
        case _:
            (field,) = set(ffi().field_names(constraint)) - {"pattern"}
            yield f"type = {without_types(str(getattr(constraint, field)))}"
