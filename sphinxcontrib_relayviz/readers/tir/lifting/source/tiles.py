"""Operators on tiles, and blocks of tensor instructions, as loops over their elements."""

import math
from collections.abc import Sequence
from typing import Any

from ...memory import calls
from ...memory.tiles import Tile
from ...syntax import ir
from ...syntax.ir import Region
from .spaces import Assignment, Space
from .terms import Term, TermTable

_COPIES = {"copy", "copy_async", "permute_layout", "fill", "memset"}
_REDUCERS = {"sum": "Add", "max": "Max", "min": "Min"}
#: The operation that each makes of each element, and how many operands that has.
_ELEMENTWISE = {
    **{name: (name, 1) for name in ("sqrt", "exp", "exp2", "log2", "silu", "reciprocal")},
    **{name: (name.title(), 2) for name in ("add", "sub", "mul")},
    "fdiv": ("Div", 2),
    "maximum": ("Max", 2),
    "minimum": ("Min", 2),
    "fma": ("fma", 3),
}


class TileLoops:
    """Makes the assignments of one operator on tiles."""

    def __init__(self, origin: Any, space: Space, table: TermTable) -> None:
        self.origin, self.space, self.table = origin, space, table

    def assignments(self, tile: Tile) -> list[Assignment] | None:
        """None for an operator that we do not know, or whose tiles do not fit each other."""
        if len(tile.results) != 1:
            return None
        try:
            if tile.name.startswith("gemm"):
                return self._product(tile)
            return self._reduction(tile) if tile.name in _REDUCERS else self._elementwise(tile)
        except _MisfitError:
            return None

    def _elementwise(self, tile: Tile) -> list[Assignment]:
        extents = self._extents(tile.results[0])
        space, axes = self._loops(self.space, extents)
        target = self._element(tile.results[0], axes, extents)
        args = [self._operand(each, axes, extents) for each in tile.operands]
        op, count = _ELEMENTWISE.get(tile.name, ("", -1))
        if tile.name == "zero":
            value = self.table.number(0)
        elif tile.name in {*_COPIES, "cast"}:
            is_same = not args[0].has_load or args[0].dtype == target.dtype
            value = args[0] if is_same else self.table.make("Cast", args[0], dtype=target.dtype)
        elif count == len(args):
            value = self.table.operation(op, *args)
        else:
            raise _MisfitError
        return [Assignment(self.origin, target, value, space, tile.is_plain and not tile.doubt)]

    def _reduction(self, tile: Tile) -> list[Assignment]:
        extents = self._extents(tile.operands[0])
        reduced = {axis % len(extents) for axis in tile.axes}
        kept = [each for at, each in enumerate(extents) if at not in reduced]
        outer, rows = self._loops(self.space, kept)
        space, taps = self._loops(outer, [extents[at] for at in sorted(reduced)])
        target = self._element(tile.results[0], rows, kept)
        axes = [(taps if at in reduced else rows).pop(0) for at in range(len(extents))]
        reducer = _REDUCERS[tile.name]
        value = self.table.make(reducer, target, self._element(tile.operands[0], axes, extents))
        start = self.table.number({"Add": 0, "Max": -math.inf, "Min": math.inf}[reducer])
        found = [(start, outer)] * (not tile.accumulates) + [(value, space)]
        return [Assignment(self.origin, target, *each, tile.is_plain) for each in found]

    def _product(self, tile: Tile) -> list[Assignment]:
        left, right, *added = tile.operands
        # A tile of a larger buffer, such as one stage of a pipeline, has leading extents of one.
        *_, height, width = self.table.number(1), *self._extents(tile.results[0])
        depth = [self.table.number(1), *self._extents(left)][-2 if tile.transposed[0] else -1]
        sizes = height, width, depth
        start = None if tile.accumulates else self.table.number(0)
        if tile.name == "gemm" and added:
            is_own = added[0].buffer.same_as(tile.results[0].buffer) and ir.equal(
                added[0].starts, tile.results[0].starts
            )
            start = None if is_own else added[0]
        return self.product(
            tile.results[0], (left, right), tile.transposed, sizes, start, tile.is_plain
        )

    def product(
        self,
        result: Region,
        factors: Sequence[Region],
        transposed: Sequence[bool],
        sizes: Sequence[Term],
        start: Term | Region | None = None,
        is_exact: bool = True,
    ) -> list[Assignment]:
        """``result = start + left × right``, given the sizes M, N and K. With no start, it adds."""
        outer, (row, column) = self._loops(self.space, sizes[:2])
        space, (inner,) = self._loops(outer, sizes[2:])
        axes = {"m": row, "n": column, "k": inner}
        extents = dict(zip("mnk", sizes, strict=True))

        def element(region: Region, order: str) -> Term:
            return self._element(region, [axes[e] for e in order], [extents[e] for e in order])

        target = element(result, "mn")
        try:
            left = element(factors[0], "km" if transposed[0] else "mk")
            right = element(factors[1], "nk" if transposed[1] else "kn")
        except _MisfitError:
            # A factor is sparse, or each CTA of a pair holds a half of it. The multiply-adds are
            # still known.
            place = self.table.make("opaque", inner)
            left, right = (self.table.load(each.buffer, place) for each in factors)
            right, is_exact = self.table.make("opaque", right), False
        value = self.table.make("Add", target, self.table.make("Mul", left, right))
        found = [Assignment(self.origin, target, value, space, is_exact)]
        if start is not None:
            first = element(start, "mn") if isinstance(start, Region) else start
            found.insert(0, Assignment(self.origin, target, first, outer))
        return found

    def _loops(self, space: Space, extents: Sequence[Term]) -> tuple[Space, list[Term]]:
        axes = [self.table.counter() for _ in extents]
        for axis, extent in zip(axes, extents, strict=True):
            space = space.within(axis, extent)
        return space, axes

    def _extents(self, region: Region) -> list[Term]:
        return list(map(self.table.term, region.extents))

    def _operand(self, operand: Any, axes: list[Term], extents: list[Term]) -> Term:
        if not isinstance(operand, Region):
            is_number = isinstance(operand, int | float)
            return self.table.number(operand) if is_number else self.table.term(operand)
        own = self._extents(operand)
        pairs = list(zip(own[::-1], extents[::-1], strict=False))
        if len(own) > len(extents) or not all(a is b or a.is_one for a, b in pairs):
            return self._element(operand, axes, extents)
        # It is broadcast, as in NumPy.
        kept = [pair for pair in zip(axes[-len(own) :], own, strict=True) if not pair[1].is_one]
        return self._element(operand, [axis for axis, _ in kept], [each for _, each in kept])

    def _element(self, region: Region, axes: Sequence[Term], extents: Sequence[Term]) -> Term:
        """The element of a region that comes where these axes do in a box of those extents."""
        table, own = self.table, self._extents(region)
        pairs = [pair for pair in zip(axes, extents, strict=True) if not pair[1].is_one]
        if [each for each in own if not each.is_one] == [extent for _, extent in pairs]:
            offsets = [None if each.is_one else pairs.pop(0)[0] for each in own]
        else:
            offsets = self._reshaped(pairs, own)
        starts = map(table.term, region.starts)
        indices = (
            start if offset is None else table.make("Add", start, offset)
            for start, offset in zip(starts, offsets, strict=True)
        )
        return table.load(region.buffer, *indices)

    def _reshaped(self, pairs: list[tuple[Term, Term]], own: list[Term]) -> list[Term | None]:
        make, counts = self.table.make, [_elements([e for _, e in pairs]), _elements(own)]
        if not counts[0] or counts[0] != counts[1]:
            raise _MisfitError
        flat = self.table.number(0)
        for axis, extent in pairs:
            flat = make("Add", make("Mul", flat, extent), axis)
        offsets: list[Term | None] = []
        for extent in reversed(own):
            offsets.insert(0, None if extent.is_one else make("FloorMod", flat, extent))
            flat = make("FloorDiv", flat, extent)
        return offsets


class _MisfitError(Exception):
    """The tiles of an operator have sizes that we cannot pair."""


def _elements(extents: Sequence[Term]) -> int:
    """How many elements a box has. 0 if that is symbolic."""
    return int(math.prod(each.leaf if each.op == "number" else 0 for each in extents))


def tensorized(realize: Any, space: Space, table: TermTable) -> list[Assignment] | None:
    """What a block of a matrix unit's instructions does, as its regions tell. Else None."""
    block = realize.block
    if not len(block.match_buffers) or len(block.writes) != 1 or block.init is not None:
        return None
    if not ir.is_innermost_block(realize):
        return None
    called = [call for stmt in ir.statements(block.body) for call in calls.calls_in(stmt)]
    effects = [each for each in map(calls.effect_of, called) if not each.is_arithmetic]
    works = {each.work for each in effects}
    result, loops = ir.region(block.writes[0]), TileLoops(realize, space, table)
    key = table.memory(result.buffer).key
    sources = [e for e in map(ir.region, block.reads) if table.memory(e.buffer).key != key]
    if works == {"fill"} and not sources:
        constants = (e for e in ir.expressions(*called) if ir.kind(e) == "FloatImm")
        return loops.assignments(Tile("fill", [result], [next(constants, 0)]))
    if works == {"copy"} and len(sources) == 1:
        return loops.assignments(Tile("copy", [result], sources))
    if works == {"product"} and len(sources) == 2:
        return _tensorized_product(block, result, sources, loops)
    return None


def _tensorized_product(
    block: Any, result: Region, factors: list[Region], loops: TileLoops
) -> list[Assignment] | None:
    table = loops.table
    # The tiles have m·n, m·k and k·n elements.
    mn, mk, kn = (_elements(list(map(table.term, each.extents))) for each in (result, *factors))
    depth = math.isqrt(mk * kn // mn) if mn else 0
    if not depth or mk % depth or kn % depth or (mk // depth) * (kn // depth) != mn:
        return None
    reduced = {axis.var for axis in block.iter_vars if axis.iter_type == ir.REDUCTION}
    # Of a factor's two dimensions that move from tile to tile, one moves with the sum.
    is_first = []
    for factor in factors:
        moving = [set(found) for each in factor.starts if (found := ir.variables(each))]
        is_first.append(not moving or not reduced & moving[-1])
    sizes = [table.number(each) for each in (mk // depth, kn // depth, depth)]
    transposed = is_first[0] and bool(reduced), not is_first[1]
    return loops.product(result, factors, transposed, sizes)


def for_all_threads(space: Space, tile: Tile) -> Space:
    """The space of a tile operator that the launched threads of a CTA carry out together."""
    if tile.scope == "cta":
        return space.for_whole_cta()
    together = {"warp": 32, "warpgroup": 128}.get(tile.scope, 1) if space.cta_threads else 1
    return space._replace(share=space.share / together)
