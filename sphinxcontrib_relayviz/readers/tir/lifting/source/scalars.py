"""The graph operator for each of TIR's scalar operations."""

from .....operators import operator

#: Relax's name for each of TIR's scalar operations that it calls something else.
_RENAMED = {
    "Add": "add",
    "Sub": "subtract",
    "Mul": "multiply",
    "Div": "divide",
    "pow": "power",
    "FloorDiv": "floor_divide",
    "FloorMod": "floor_mod",
    "Mod": "mod",
    "fmod": "mod",
    "Min": "minimum",
    "Max": "maximum",
    "fabs": "abs",
    "nearbyint": "round",
    "EQ": "equal",
    "NE": "not_equal",
    "LT": "less",
    "LE": "less_equal",
    "GT": "greater",
    "GE": "greater_equal",
    "Select": "where",
    "Cast": "astype",
    "And": "logical_and",
    "Or": "logical_or",
    "Not": "logical_not",
    "LShift": "left_shift",
    "RShift": "right_shift",
    **{f"Bitwise{name}": f"bitwise_{name.lower()}" for name in ("And", "Or", "Xor", "Not")},
}


def operator_name(op: str) -> str:
    """Relax's name for one of TIR's scalar operations. Empty if it has no such operator."""
    return _RENAMED.get(op) or (op if operator(op).pointwise else "")
