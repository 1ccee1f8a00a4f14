"""TIRx's tile primitives as terms."""

import math
from typing import Any

from ..memory import calls
from ..memory.tiles import Tile
from ..syntax import ir
from .terms import Term, TermTable

_COPIES = {"copy", "copy_async", "permute_layout", "fill", "memset"}
_ELEMENTWISE = {
    "add": "Add",
    "sub": "Sub",
    "mul": "Mul",
    "fdiv": "Div",
    "maximum": "Max",
    "minimum": "Min",
    **{name: name for name in ("sqrt", "exp", "exp2", "log2", "silu", "fma")},
}


def region_load(region: Any, table: TermTable) -> tuple[Term, list[Term]]:
    """A load of a region's last element, and the region's extents."""
    region = ir.region(region)
    extents = [table.term(each) for each in region.extents]
    starts = (table.term(each) for each in region.starts)
    ends = (table.make("Add", *pair) for pair in zip(starts, extents, strict=True))
    indices = (table.make("Sub", end, table.number(1)) for end in ends)
    return table.load(ir.target(region), *indices), extents


def tile_value(stmt: Any, table: TermTable) -> tuple[Term, Term] | None:
    """A primitive's result, and the value that it gives it. None unless it has one result."""
    tile = calls.tile_of(stmt)
    if tile is None or len(tile.results) != 1:
        return None
    name = tile.name
    target, extents = region_load(tile.results[0], table)
    args = [_operand(each, table) for each in tile.operands if each is not None]
    if name in {"gemm", "gemm_async"}:
        return target, _product(stmt, tile, target, extents, table)
    if name == "zero":
        return target, table.number(0)
    if name in _COPIES:
        return target, args[0]
    if name == "cast":
        return target, table.make("Cast", args[0], dtype=target.dtype)
    if name in {"sum", "max", "min"}:
        value = table.make(f"tile_{name}", args[0])
        combiner = {"sum": "Add", "max": "Max", "min": "Min"}[name]
        return target, table.make(combiner, target, value) if tile.accumulates else value
    is_plain = name in _ELEMENTWISE and (len(args) == 1 or _ELEMENTWISE[name] != name)
    return target, table.make(_ELEMENTWISE[name] if is_plain or name == "fma" else "opaque", *args)


def _operand(arg: Any, table: TermTable) -> Term:
    if ir.kind(arg) == "Region":
        return region_load(arg, table)[0]
    if isinstance(arg, int | float):
        return table.number(arg)
    return table.term(arg) if ir.is_object(arg) else table.make("opaque")


def _product(stmt: Any, tile: Tile, target: Term, extents: list[Term], table: TermTable) -> Term:
    (left, sizes), (right, _) = (region_load(each, table) for each in tile.operands[:2])
    is_upright = not tile.transposed[0]
    # A tile of a larger buffer, such as one stage of a pipeline, has leading extents of one.
    depth = sizes[-1] if is_upright or len(sizes) < 2 else sizes[-2]
    known = [each.leaf for each in (*extents, depth) if each.op == "number"]
    symbolic = (each for each in (*extents, depth) if each.op != "number")
    product = table.make("product", left, right, table.number(math.prod(known)), *symbolic)
    if tile.name == "gemm" and len(tile.operands) > 2:
        return table.make("Add", _operand(tile.operands[2], table), product)
    return table.make("Add", target, product) if tile.accumulates else product
