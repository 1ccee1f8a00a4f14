"""TIRx's layouts, index maps, and the layouts of buffers."""

import re
from collections.abc import Sequence
from itertools import accumulate
from math import prod
from operator import mul
from typing import Any

from ...indexing import ADDRESS, Axis, Buffer, Formula, Layout
from ..common.objects import text, variable_name
from ..common.quiet import captured_stderr
from ..tir.syntax import ir
from .formulas import FormulaWriter, Unknown, flattened, plus, times

_TIRX_LAYOUTS = ("TileLayout", "ComposeLayout", "SwizzleLayout")
#: The axes of memory that run along a row of it, and so come last.
_COLUMNS = (ADDRESS, "TCol", "F")
#: An index map has no shape of its own. With none given, a dimension has at least this size...
_SAMPLE_SIZE = 4
#: ... and the two last, or a lone one, this size.
_SAMPLE_TILE_SIZE = 8


def accepts(value: Any) -> bool:
    is_tvm = type(value).__module__.startswith("tvm.")
    return is_tvm and ir.kind(value) in (*_TIRX_LAYOUTS, "IndexMap")


def read_alone(value: Any, write: FormulaWriter) -> Buffer:
    """A layout or an index map, with the shape to draw it in if the author gives none."""
    if ir.kind(value) == "IndexMap":
        return Buffer("", _sample_shape(value), _index_map(value, write))
    return Buffer("", _natural_shape(value, write), _tirx_layout(value, write))


def buffer_layout(buffer: Any, write: FormulaWriter) -> Layout:
    """A buffer's own layout, or else that of its strides. Raises Unknown."""
    shape = write.all(buffer.shape)
    indices = [f"i{dimension}" for dimension in range(len(shape))]
    strides = write.all(buffer.strides)
    given = _given_layout(buffer)
    if given is not None and not _is_row_major(given):
        return _tirx_layout(given, write)
    # A layout that TVM made up from the shape gives way to strides.
    address = "0"
    for index, stride in zip(indices, strides, strict=False):
        address = plus(address, times(index, stride))
    if strides and address != flattened(indices, shape):
        return Layout((Axis(ADDRESS, address),))
    return Layout((Axis(ADDRESS, "flat"),), is_row_major=True)


def _given_layout(buffer: Any) -> Any:
    """None before TIRx, and after it is lowered."""
    layout = getattr(buffer, "layout", None)
    return layout if ir.kind(layout) in _TIRX_LAYOUTS else None


def _is_row_major(layout: Any) -> bool:
    if ir.kind(layout) != "TileLayout" or {text(e.axis.name) for e in layout.shard} - {ADDRESS}:
        return False
    return bool(layout.is_trivial())


def _tirx_layout(layout: Any, write: FormulaWriter) -> Layout:
    flat = _variable("flat", "int32")
    write.values[flat] = "flat"
    # `apply` has the offset, but leaves the replicas out.
    formulas = {text(name): write(value) for name, value in _applied(layout, flat).items()}
    tile = _tile_of(layout)
    shard, replicas = (list(tile.shard), list(tile.replica)) if tile else ([], [])
    for number, replica in enumerate(replicas):
        name = text(replica.axis.name)
        formulas[name] = plus(formulas.get(name, "0"), times(f"r{number}", write(replica.stride)))
    written = [each.axis for each in shard + replicas] + (list(tile.offset.keys()) if tile else [])
    is_thread = {text(axis.name): bool(axis.is_thread()) for axis in written} or {ADDRESS: False}
    names = sorted(is_thread, key=lambda name: (not is_thread[name], name in _COLUMNS))
    swizzle = _swizzle_of(layout)
    return Layout(
        tuple(Axis(name, formulas.get(name, "0"), is_thread[name]) for name in names),
        "multiple" if layout.is_swizzle() else "size",
        tuple(write(replica.extent) for replica in replicas),
        swizzle_unit=1 << int(swizzle.per_element) if swizzle else 0,
    )


def _applied(layout: Any, position: Any) -> Any:
    with captured_stderr():
        try:
            return layout.apply(position)
        except Exception as error:  # Such as for a swizzle of a tile that has threads.
            raise Unknown("a layout that TVM cannot apply") from error


def _tile_of(layout: Any) -> Any:
    """None for TVM 0.25's bare swizzle."""
    kind = ir.kind(layout)
    return (
        layout if kind == "TileLayout" else layout.tile_layout if kind == "ComposeLayout" else None
    )


def _swizzle_of(layout: Any) -> Any:
    """What has the swizzle's parameters, which TVM 0.25 keeps in a class of its own."""
    return None if ir.kind(layout) == "TileLayout" else getattr(layout, "swizzle", layout)


def _natural_shape(layout: Any, write: FormulaWriter) -> tuple[Formula, ...]:
    """Two dimensions, cut between two of the layout's extents and as near a square as they come."""
    tile, swizzle = _tile_of(layout), _swizzle_of(layout)
    extents = write.all([each.extent for each in tile.shard] if tile else [layout.size()])
    if not all(map(str.isdecimal, extents)):
        return extents
    sizes = [int(extent) for extent in extents]
    size = prod(sizes)
    if swizzle and len(sizes) == 1:
        row = 1 << int(swizzle.per_element) + int(swizzle.atom_len)
        return (str(size // row), str(row)) if size % row == 0 else extents
    if len(sizes) <= 2:
        return extents or ("1",)
    rows = min(accumulate(sizes[:-1], mul), key=lambda rows: (max(rows, size // rows), rows))
    return str(rows), str(size // rows)


def _index_map(index_map: Any, write: FormulaWriter) -> Layout:
    inputs = list(index_map.initial_indices)
    sizes = [_variable(f"n{at}", ir.dtype(each)) for at, each in enumerate(inputs)]
    for dimension, (index, size) in enumerate(zip(inputs, sizes, strict=True)):
        write.values.update({index: f"i{dimension}", size: f"n{dimension}"})
    names = tuple(map(variable_name, inputs))
    # TVM calls the axes of a transformed buffer ax0 and so on, and a map's own may be named so too.
    stem = "out" if any(re.fullmatch(r"ax\d+", name) for name in names) else "ax"
    axes = (
        Axis(f"{stem}{number}", write(index), extent=write(extent))
        for number, (index, extent) in enumerate(
            zip(index_map.final_indices, _mapped_shape(index_map, sizes), strict=True)
        )
    )
    return Layout(tuple(axes), "rank", dimensions=names)


def _mapped_shape(index_map: Any, sizes: Sequence[Any]) -> list[Any]:
    """The shape after the map, with its padding. 0 for an axis that TVM gives no size to."""
    try:
        return list(index_map.map_shape(sizes))
    except Exception:  # TVM refuses a map with an axis that does not start at 0.
        if len(outputs := list(index_map.final_indices)) == 1:
            return [0]
    alone = (type(index_map)(index_map.initial_indices, [each], None) for each in outputs)
    return [_mapped_shape(each, sizes)[0] for each in alone]


def _sample_shape(index_map: Any) -> tuple[Formula, ...]:
    """A small shape in which each dimension spans two of the tiles that the map cuts it into."""
    divisions = [
        (ir.variables(expr.a), ir.integer(expr.b) or 1)
        for expr in ir.expressions(*index_map.final_indices)
        if ir.kind(expr) in ("FloorDiv", "FloorMod")
    ]
    inputs = list(index_map.initial_indices)
    least = _SAMPLE_TILE_SIZE if len(inputs) <= 2 else _SAMPLE_SIZE
    return tuple(str(_sample_size(each, divisions, least)) for each in inputs)


def _sample_size(index: Any, divisions: Sequence[tuple[list[Any], int]], least: int) -> int:
    tiles = [by for used, by in divisions if len(used) == 1 and used[0].same_as(index)]
    return max([least, *(2 * tile for tile in tiles)])


def _variable(name: str, dtype: str) -> Any:
    import tvm

    return (tvm.tirx if hasattr(tvm, "tirx") else tvm.tir).Var(name, dtype)
