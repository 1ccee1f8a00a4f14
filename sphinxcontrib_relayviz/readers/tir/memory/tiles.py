"""Operators on whole tiles, such as TIRx's tile primitives, as plain data."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..syntax import ir, threads
from ..syntax.ir import Region


class Tile(NamedTuple):
    """One call of an operator on tiles."""

    #: TIRx's name for the work: ``copy``, ``fill``, ``gemm``, ``sum``, ``exp``. Any name that
    #: starts with ``gemm`` is a product of the first two operands.
    name: str
    results: Sequence[Region]
    #: Regions and scalars. A ``gemm`` has its two factors, and perhaps a tile that it adds.
    operands: Sequence[Any]
    #: True if it adds to what its result holds.
    accumulates: bool = False
    #: Who carries one call out together: a ``thread``, ``warp``, ``warpgroup`` or ``cta``.
    scope: str = "thread"
    #: For a ``gemm``: whether its factors are stored as K × M, and as N × K.
    transposed: tuple[bool, bool] = (False, False)
    #: For a reduction: the axes of its operand that it reduces.
    axes: tuple[int, ...] = ()
    #: False if it does more than its name and these fields say, as a ``gemm`` that scales does.
    is_plain: bool = True
    #: What a vendor's language calls the operator, where that is not TIRx.
    title: str = ""
    #: The other arguments that a card shows, each with its name.
    settings: Sequence[tuple[str, Any]] = ()
    #: Why it may not touch exactly the elements of its regions. Empty if it does.
    doubt: str = ""
    #: False if we know only its regions. It then makes a total of multiply-adds a lower bound.
    is_known: bool = True


def primitive_name(stmt: Any) -> str:
    """The name of a TIRx tile primitive: ``copy``, ``gemm``."""
    return ir.called(stmt).removeprefix("tile.")


def read_primitive(stmt: Any) -> Tile | None:
    """A TIRx tile primitive. None for one of which TVM does not say what it writes."""
    call, name = type(stmt).downcast(stmt), primitive_name(stmt)
    try:
        count = len(call.dsts)
    except NotImplementedError:
        return None
    args = [ir.region(each) if ir.kind(each) == "Region" else each for each in stmt.args]
    accumulates = not _equals(getattr(call, "accum", False), 0)
    tile = Tile(name, args[:count], args[count:], accumulates, threads.executor(stmt))
    if name == "zero":
        return tile._replace(operands=[])
    if name in {"gemm", "gemm_async"}:
        return _product(call, tile)
    if name in {"sum", "max", "min"}:
        axes = tuple(int(each) for each in call.reduce_axes)
        return tile._replace(operands=tile.operands[:1], axes=axes)
    return tile._replace(operands=[each for each in tile.operands if each is not None])


def _product(call: Any, tile: Tile) -> Tile:
    tiles = [each for each in tile.operands if isinstance(each, Region)]
    if tile.name == "gemm_async":
        # Its second factor is N × K unless it is transposed. Further tiles scale the factors.
        transposed = not _equals(call.transA, 0), _equals(call.transB, 0)
        return tile._replace(operands=tiles, transposed=transposed, is_plain=len(tiles) == 2)
    adds = not _equals(call.beta, 0)
    return tile._replace(
        operands=tiles if adds else tiles[:2],
        transposed=(not _equals(call.transpose_A, 0), not _equals(call.transpose_B, 0)),
        is_plain=_equals(call.alpha, 1) and (not adds or _equals(call.beta, 1)),
    )


def _equals(value: Any, number: int) -> bool:
    """True for a constant of that value. False counts as 0, and true as 1."""
    if ir.kind(value) in {"IntImm", "FloatImm"}:
        value = value.value
    return isinstance(value, int | float) and value == number
