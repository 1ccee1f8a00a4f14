"""TE and TIR expressions as short text, the way one writes them on a whiteboard."""

import math
import struct
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from ....graph import ANY, Dim, Type
from . import ir
from .names import NameTable

#: The most characters of one formula on a card.
LIMIT = 180
#: The most characters of one formula in a card's details.
FULL_LIMIT = 4000
#: The most characters in one line of a card.
WIDTH = 48

#: Text, or an expression with the weakest precedence that it may have without parentheses.
Part: TypeAlias = str | tuple[Any, int]
#: The precedence of an expression, and its parts.
Spelling: TypeAlias = tuple[int, list[Part]]

LOOSE, OR, AND, NOT, COMPARE, BITS, SUM, PRODUCT, SIGN, ATOM = range(10)

_INFIX = {
    "Or": ("or", OR),
    "And": ("and", AND),
    "EQ": ("==", COMPARE),
    "NE": ("!=", COMPARE),
    "LT": ("<", COMPARE),
    "LE": ("≤", COMPARE),
    "GT": (">", COMPARE),
    "GE": ("≥", COMPARE),
    "Add": ("+", SUM),
    "Sub": ("-", SUM),
    "Mul": ("*", PRODUCT),
    "Div": ("/", PRODUCT),
    "FloorDiv": ("//", PRODUCT),
    "FloorMod": ("%", PRODUCT),
    # Nodes from 0.27, intrinsics before.
    **dict.fromkeys(("LShift", "shift_left"), ("<<", BITS)),
    **dict.fromkeys(("RShift", "shift_right"), (">>", BITS)),
    **dict.fromkeys(("BitwiseAnd", "bitwise_and"), ("&", BITS)),
    **dict.fromkeys(("BitwiseOr", "bitwise_or"), ("|", BITS)),
    **dict.fromkeys(("BitwiseXor", "bitwise_xor"), ("^", BITS)),
}
_FUNCTIONS = {"Mod": "truncmod", "Ramp": "ramp", "Broadcast": "broadcast"}
#: Calls that mean, to a reader, no more than their first argument.
_WRAPPERS = {"likely", "buffer_data", "tvm_stack_make_array"}
#: How awkward it is to start a line with each.
_BREAK_BEFORE = {
    "if": -8,
    "where": -8,
    "else": 0,
    "or": 4,
    "and": 8,
    "+": 8,
    "-": 8,
    "*": 18,
    "/": 18,
}
REDUCERS = {"Add": "Σ", "Mul": "Π", "Max": "max", "Min": "min", "And": "all", "Or": "any"}


def text(expr: Any, names: NameTable | None = None) -> str:
    return line([(expr, LOOSE)], names or NameTable())


def line(parts: Sequence[Part], names: NameTable) -> str:
    """Write the parts out. If that is too long, drop index arithmetic, and then the end."""
    for brief in (False, True):
        written = _write(parts, names, brief)
        if len(written) <= LIMIT:
            return written
    return written[:LIMIT].rsplit(" ", 1)[0] + " …"


def full_line(parts: Sequence[Part], names: NameTable) -> str:
    """The parts with nothing left out, as far as details have room."""
    return _write(parts, names, False, FULL_LIMIT)[:FULL_LIMIT]


def wrap(notes: Iterable[str]) -> tuple[str, ...]:
    """Break long notes into lines that fit a card, and indent all but each one's first."""
    lines = []
    for note in filter(None, notes):
        while len(note) > WIDTH and (cut := _best_break(note)):
            lines.append(note[:cut])
            note = " " + note[cut:]
        lines.append(note)
    return tuple(lines)


def _best_break(note: str) -> int:
    """Where to break a note: a space in few brackets and near the margin. 0 if it has none."""
    costs: dict[int, int] = {}
    depth = 0
    for at, character in enumerate(note):
        depth += {"(": 1, "{": 9, "[": 9, ")": -1, "}": -9, "]": -9}.get(character, 0)
        if character != " " or not note[:at].strip():
            continue
        if at > WIDTH:
            costs = costs or {at: 0}
            break
        # A line starts with an operator, or follows a comma or an equals sign.
        word = note[at + 1 :].partition(" ")[0]
        awkwardness = _BREAK_BEFORE.get(word, 8 if note[at - 1] in ",=" else 30)
        # Between two indices is far better than within one.
        if depth >= 9 and note[at - 1] != ",":
            awkwardness += 16
        costs[at] = 8 * depth + awkwardness + WIDTH - at
    return min(costs, key=costs.__getitem__, default=0)


def dim(expr: Any) -> Dim:
    if expr is None or ir.kind(expr) == "Any":
        return ANY
    return text(expr) if (size := ir.integer(expr)) is None else size


def tensor_type(holder: Any) -> Type:
    """The type of a tensor or a buffer."""
    return Type(shape=tuple(map(dim, ir.members(holder.shape))), dtype=str(holder.dtype))


def joint_type(types: Sequence[Type]) -> Type | None:
    """The type of a card with these results: a tuple of several, and None for none."""
    if len(types) > 1:
        return Type("tuple", fields=tuple(types))
    return types[0] if types else None


def element(name: str, indices: Sequence[Any]) -> list[Part]:
    return [name, "[", *listed(indices), "]"] if len(indices) else [name]


def accessed(access: Any, names: NameTable) -> list[Part]:
    """The element of a load or a store: ``A[i, j]``, or just ``row`` for a scalar."""
    buffer, indices = ir.target(access), ir.indices(access)
    return element(names[buffer], () if len(indices) == 1 and ir.is_scalar(buffer) else indices)


def listed(exprs: Iterable[Any]) -> list[Part]:
    return [part for expr in exprs for part in (", ", (expr, LOOSE))][1:]


def reduction(reducer: str, axes: Sequence[Any], names: NameTable) -> str:
    """The sign of a reduction, with its axes: ``Σ_k ``, ``max_{y,x} ``."""
    over = ",".join(names[axis.var] for axis in axes)
    return f"{reducer}_{over} " if over.isalnum() else f"{reducer}_{{{over}}} "


def domains(axes: Sequence[Any], names: NameTable) -> str:
    """The ranges of some axes: ``over k < 64, 1 ≤ r < 4``."""
    ranges = []
    for axis in axes:
        name, start, extent = names[axis.var], axis.dom.min, axis.dom.extent
        if ir.integer(start) == 0:
            ranges.append(f"{name} < {text(extent, names)}")
        else:
            ranges.append(f"{text(start, names)} ≤ {name} < {text(start + extent, names)}")
    return "over " + ", ".join(ranges)


def _write(parts: Sequence[Part], names: NameTable, brief: bool, limit: int = LIMIT) -> str:
    """The parts as text, cut just past the limit: shared operands can make it grow hugely."""
    written = ""
    stack = list(reversed(parts))
    while stack and len(written) <= limit:
        part = stack.pop()
        if isinstance(part, str):
            written += part
        else:
            precedence, inner = _spell(part[0], names, brief)
            stack += reversed(["(", *inner, ")"] if precedence < part[1] else inner)
    return written


def _spell(expr: Any, names: NameTable, brief: bool) -> Spelling:
    """An expression's precedence, and its parts. ``brief`` leaves index arithmetic out."""
    if isinstance(expr, str):
        return ATOM, [_quoted(expr, brief)]
    if not ir.is_object(expr):
        return ATOM, [str(expr)]
    name = ir.kind(expr)
    if found := _spell_leaf(name, expr, names, brief) or _spell_access(name, expr, names, brief):
        return found
    operands = ir.operands(expr)
    if is_call := name == "Call":
        name = ir.called(expr)
    if name in _WRAPPERS or (name == "Cast" and _is_index_cast(expr)):
        return _spell(operands[0], names, brief)
    if name in _INFIX:
        return _spell_infix(name, operands)
    if found := _spell_operation(name, expr, operands, names):
        return found
    if is_call:
        return ATOM, _call(expr, operands)
    function = _FUNCTIONS.get(name, name.lower())
    return ATOM, [function, "(", *listed(operands), ")"] if operands else ["…"]


def _is_index_cast(cast: Any) -> bool:
    return {ir.dtype(cast), ir.dtype(cast.value)} <= {"int32", "int64"}


def _spell_infix(name: str, operands: list[Any]) -> Spelling:
    symbol, precedence = _INFIX[name]
    left, right = precedence, precedence + 1
    if precedence == COMPARE:
        left = right
    elif precedence == BITS:
        # Few readers know how these rank, and C and Python disagree.
        left = right = SIGN
    return precedence, [(operands[0], left), f" {symbol} ", (operands[1], right)]


def _spell_leaf(name: str, expr: Any, names: NameTable, brief: bool) -> Spelling | None:
    match name:
        case "Var" | "Buffer" | "Tensor":
            return ATOM, [names[expr]]
        case "IterVar":
            return ATOM, [names[expr.var]]
        case "IntImm" | "FloatImm":
            number = _number(expr)
            return SIGN if number.startswith("-") else ATOM, [number]
        case "StringImm":
            return ATOM, [_quoted(expr.value, brief)]
        case "Any":
            return ATOM, [ANY]
        case "Array":
            return ATOM, ["[", *listed(expr), "]"]
        case "Map":
            pairs = sorted(f"{text(key)}: {text(each, names)}" for key, each in expr.items())
            return ATOM, ["{", ", ".join(pairs), "}"]
    return None


def _spell_access(name: str, expr: Any, names: NameTable, brief: bool) -> Spelling | None:
    if name == "Load":
        if brief and any(map(ir.operands, ir.indices(expr))):
            return ATOM, [names[ir.target(expr)], "[…]"]
        return ATOM, accessed(expr, names)
    if name == "Region":
        buffer, starts, extents = ir.region(expr)
        spans = zip(starts, extents, strict=True)
        ranges = [part for span in spans for part in (", ", *_range(*span))][1:]
        return ATOM, [names[buffer], "[", *(["…"] if brief else ranges), "]"]
    return None


def _spell_operation(
    name: str, expr: Any, operands: list[Any], names: NameTable
) -> Spelling | None:
    match name:
        case "Cast":
            return ATOM, [ir.dtype(expr), "(", *listed(operands), ")"]
        case "Not":
            return NOT, ["not ", (operands[0], SIGN)]
        case "BitwiseNot" | "bitwise_not":
            return SIGN, ["~", (operands[0], SIGN)]
        case "Select" | "if_then_else":
            test, then, otherwise = operands
            return LOOSE, [(then, OR), " if ", (test, OR), " else ", (otherwise, LOOSE)]
        case "Let":
            value, body = operands
            return LOOSE, [f"let {names[expr.var]} = ", (value, OR), " in ", (body, LOOSE)]
        case "tvm_access_ptr":
            start = [] if ir.integer(operands[2]) == 0 else operands[2:3]
            return SIGN, ["&", (operands[1], ATOM), *element("", start)]
        case "address_of":
            return SIGN, ["&", (operands[0], ATOM)]
    return None


def _call(call: Any, args: list[Any]) -> list[Part]:
    """A call, without the source of a device function, or the modifiers that PTX leaves empty."""
    name = ir.called(call)
    if name in ir.CALLS_BY_NAME:
        args = args[1:-1] if name.endswith("func_call") else args[1:]
    elif name.startswith("ptx"):
        args = [each for each in args if ir.kind(each) != "StringImm" or each.value]
    return [ir.callee_name(call), "(", *listed(args), ")"]


def _quoted(string: str, brief: bool) -> str:
    """A string in quotes, on one line. With ``brief``, a long one is left out."""
    return '"…"' if brief and len(string) > WIDTH else f'"{" ".join(string.split())}"'


def _range(first: Any, length: Any) -> list[Part]:
    """A range as a slice: ``0:16``, ``i * 16:i * 16 + 16``, or a single index."""
    start, extent = ir.integer(first), ir.integer(length)
    if extent == 1:
        return [(first, LOOSE)]
    if start is not None and extent is not None:
        return [f"{start}:{start + extent}"]
    offset: list[Part] = [] if start == 0 else [(first, SUM), " + "]
    return [(first, OR), ":", *offset, (length, SUM)]


def _number(constant: Any) -> str:
    value, dtype = constant.value, ir.dtype(constant)
    if dtype == "bool":
        return "true" if value else "false"
    if isinstance(value, int) or not math.isfinite(value):
        return str(value)
    if value.is_integer() and abs(value) < 1e9:
        return str(int(value))
    if dtype == "float64" or abs(value) > 3.4e38:
        return f"{value:.15g}" if dtype == "float64" else f"{value:.7g}"
    # The fewest digits that give the same float32.
    spellings = (f"{value:.{digits}g}" for digits in range(1, 10))
    return next(s for s in spellings if struct.pack("f", float(s)) == struct.pack("f", value))
