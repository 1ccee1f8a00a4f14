"""The `shapes` option, applied to the inputs of a model that is being imported."""

import ast
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from ...errors import OptionError
from ...graph import ANY, Dim
from ...shapes import parse_shapes

#: A size for each symbol that is named, and a shape for each input.
Shapes: TypeAlias = Mapping[str, tuple[int, ...]]

_ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.FloorDiv: operator.floordiv,
}
#: A name within a size such as `past_length + 1`. ONNX allows spaces and dots in it.
_SYMBOL = re.compile(r"[^\s\d+*/()-][^+*/()-]*?(?=\s*(?:[+*/()-]|$))")


class ImportSettings(NamedTuple):
    #: The text of the option.
    shapes: str = ""
    #: The `time.monotonic` after which TVM's ONNX importer is given no more nodes.
    deadline: float = float("inf")
    #: Called for each node that it is not given for that reason.
    on_late: Callable[[], None] = lambda: None

    def given(self) -> Shapes:
        parsed = parse_shapes(self.shapes).items()
        return {name: (size,) if isinstance(size, int) else size for name, size in parsed}


def evaluate(
    formula: str,
    symbol: Callable[[str], Any],
    apply: Callable[[Any, Any, Any], Any] = lambda function, left, right: function(left, right),
) -> Any:
    """The value of a size such as ``2 * (past + 1)``, given that of each symbol.

    Text that is no arithmetic is the name of one symbol.
    """
    names = _SYMBOL.findall(formula)
    numbers = iter(range(len(names)))

    def value(node: ast.expr) -> Any:
        if isinstance(node, ast.Constant) and isinstance(node.value, int):
            return node.value
        if isinstance(node, ast.Name):
            return symbol(names[int(node.id[1:])])
        if isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
            return apply(_ARITHMETIC[type(node.op)], value(node.left), value(node.right))
        raise SyntaxError

    try:
        return value(
            ast.parse(_SYMBOL.sub(lambda _: f"_{next(numbers)}", formula), mode="eval").body
        )
    except (SyntaxError, ValueError, ZeroDivisionError):
        return symbol(formula)


def symbol_sizes(shapes: Shapes, inputs: Mapping[str, Sequence[Dim] | None]) -> dict[str, int]:
    """The size of each symbol that is named, or that follows from an input's given shape.

    An input of ``2 * n`` rows that is given 20 fixes both ``2 * n`` and ``n``.
    """
    formulas = {d for dims in inputs.values() for d in dims or () if isinstance(d, str)} - {ANY}
    symbols = formulas.union(*map(_SYMBOL.findall, formulas))
    sizes: dict[str, int] = {}
    for name, shape in shapes.items():
        for dim, size in _pairs(name, shape, inputs, symbols):
            if dim in symbols and sizes.setdefault(str(dim), size) != size:
                raise OptionError(f"{dim} cannot be both {sizes[str(dim)]} and {size}", "shapes")
    pending = [formula for formula in sizes if _SYMBOL.findall(formula) != [formula]]
    while settled := [formula for formula in pending if _solve(formula, sizes)]:
        pending = [formula for formula in pending if formula not in settled]
    return sizes


def _pairs(
    name: str, shape: tuple[int, ...], inputs: Mapping[str, Sequence[Dim] | None], symbols: set[str]
) -> list[tuple[Dim, int]]:
    """Each declared size that one entry of the option speaks of, with the number that it gives."""
    if name in inputs:
        declared = inputs[name]
        if declared is not None and len(declared) != len(shape):
            raise OptionError(
                f"the input {name} is {written(declared)}, so it cannot be {written(shape)}",
                "shapes",
                f"Give it {len(declared)} sizes.",
            )
        return list(zip(declared or (), shape, strict=False))
    if name not in symbols:
        known = ", ".join(f"{each} ({written(dims)})" for each, dims in inputs.items())
        raise OptionError(
            f"the model has no input or size named {name}",
            "shapes",
            f"Its inputs are {known}." if known else "",
        )
    if len(shape) != 1:
        raise OptionError(f"{name} is one size, so it cannot be {written(shape)}", "shapes")
    return [(name, shape[0])]


def _solve(formula: str, sizes: dict[str, int]) -> bool:
    """Check a formula's size, or fix its one open symbol by it. False if several are open."""
    open_symbols = set(_SYMBOL.findall(formula)) - sizes.keys()
    if len(open_symbols) > 1:
        return False

    def value(unknown: int) -> int:
        return int(evaluate(formula, lambda name: sizes.get(name, unknown)))

    wanted, start, slope = sizes[formula], value(0), value(1) - value(0)
    if open_symbols and (not slope or value(1000) != start + 1000 * slope):
        return True  # Such as `n // 2`, which does not tell n.
    solution = (wanted - start) // slope if open_symbols else 0
    if solution < 0 or value(solution) != wanted:
        known = ", ".join(f"{s}={sizes[s]}" for s in _SYMBOL.findall(formula) if s in sizes)
        raise OptionError(f"{formula} cannot be {wanted}{known and f' with {known}'}", "shapes")
    sizes.update(dict.fromkeys(open_symbols, solution))
    return True


def written(shape: Sequence[Dim] | None) -> str:
    return "of any shape" if shape is None else "×".join(map(str, shape)) or "a scalar"
