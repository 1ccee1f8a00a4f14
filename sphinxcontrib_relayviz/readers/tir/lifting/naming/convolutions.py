"""Convolutions: ``out[n, o, p] = Σ_{c,k} data[n, c, s·p + d·k - left] * weight[o, c, k]``.

A transposed convolution is ``out[n, o, s·p + d·k - left] += data[n, c, p] * weight[c, o, k]``.
TVM gathers it instead: it puts zeros between the data's elements, and flips the weight.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .....graph import Dim
from ..algebra.axes import Digits, as_run, coefficients, extent_of
from ..algebra.evaluation import as_dim, estimate
from ..algebra.formulas import Formula, expanded, parts, unguarded
from ..algebra.indices import conjuncts
from ..algebra.polynomials import ONE, ZERO, Atom, Index
from ..values import TensorValue
from .placed import Layout, Placed, among, digits_of, restricted, shape_of
from .windows import Operand, Window, is_padding, operand, plain_digits, usual_dimensions, windows

if TYPE_CHECKING:
    from .namer import Namer


class _Convolution(NamedTuple):
    """A sum of products whose indices are those of a convolution."""

    data: Operand
    weight: Operand
    #: The data's spatial dimensions, and the window along each.
    dimensions: Sequence[int]
    windows: list[Window]
    #: The digits of each dimension of the data, with only the place in a spatial one.
    layout: Layout
    weight_layout: Layout
    #: The weight's dimensions that run the other way from the window.
    flipped: tuple[int, ...]
    summed: frozenset[Atom]
    #: True if the kernel exchanges the weight's first two dimensions before it uses them.
    is_swapped: bool = False

    @property
    def groups(self) -> Digits:
        shared = set(digits_of(self.weight_layout)) - self.summed
        return among(digits_of(self.layout), shared)

    @property
    def filters(self) -> Digits:
        """The digits of the result's channels, apart from the group."""
        known = self.summed.union(self.groups)
        return tuple(each for each in digits_of(self.weight_layout) if each not in known)

    @property
    def is_transposed(self) -> bool:
        has_taps = any(each.tap.digits for each in self.windows)
        if any(each.place.step != ONE for each in self.windows) or has_taps != bool(self.flipped):
            return False
        if any(each.spread != ONE for each in self.windows):
            return True
        # With a stride of 1, only the order of the weight's channels tells it from a flipped one.
        first, second, *_ = *self.weight_layout, (), ()
        is_input_first = among(first, self.summed) or among(second, self.filters) or self.is_swapped
        has_channels = len(self.weight_layout) == len(self.dimensions) + 2
        is_usual = has_channels and min(self.flipped, default=0) >= 2
        return is_usual and bool(is_input_first) and not among(first, self.filters)


def convolution(namer: Namer, formula: Formula, context: Layout) -> Placed | None:
    """The convolution, with a batch and channels, that a sum of products is. Else None."""
    found = (
        _analyse(data, weight, dimensions, formula.bound, tests)
        for data, weight, tests in _readings(namer, formula)
        for dimensions in _spatial_dimensions(len(data.indices), len(weight.indices))
    )
    is_swapped = any(map(_is_swapped, parts(formula)))
    sure = (
        each._replace(is_swapped=is_swapped)
        for each in found
        if each and _has_windows(each, formula, context)
    )
    return next(filter(None, (_placed(namer, each, formula, context) for each in sure)), None)


def _is_swapped(read: Formula) -> bool:
    """True for an element of a tensor that is another with its first two dimensions exchanged."""
    moved = read.tensor
    source = moved.formula.tensor if moved and moved.formula else None
    return bool(moved and source and moved.shape[:2] == source.shape[1::-1] != source.shape[:2])


def _spatial_dimensions(rank: int, weight_rank: int) -> Iterator[range]:
    if weight_rank == rank:
        yield from usual_dimensions(rank)
    if weight_rank == rank == 4:
        yield range(2)  # As in HWCN.
    if weight_rank == rank + 1 and 4 <= rank <= 6:
        yield range(2, rank - 1)  # The channels are packed, as in NCHW4c.


def filter_without_channels(namer: Namer, formula: Formula, context: Layout) -> Placed | None:
    """The same for one that lacks the batch or the channels, as ``Σ_k x[i + k] * w[k]`` does."""
    for data, weight, tests in _readings(namer, formula):
        sliding = _sliding(data, weight, frozenset(formula.bound))
        found = _analyse(data, weight, sliding, formula.bound, tests)
        if found and (placed := _placed(namer, found, formula, context)):
            return placed
    return None


def _sliding(data: Operand, weight: Operand, summed: frozenset[Atom]) -> list[int]:
    """The data's dimensions whose index has both a summed axis and one that the weight lacks."""
    others = summed | _axes(weight)
    return [at for at, each in enumerate(data.indices) if each.axes & summed and each.axes - others]


def scattered(
    namer: Namer,
    addend: Formula,
    indices: Sequence[Index],
    shape: Sequence[Index],
    tests: Sequence[Index],
) -> TensorValue | None:
    """The transposed convolution that ``result[indices] += addend`` is. Else None."""
    args = addend.args if addend.op == "multiply" else ()
    factors = [read for each in args if (read := operand(namer, each))]
    result = Operand(TensorValue("", (), tuple(shape), ""), tuple(indices))
    for data, weight in (factors, factors[::-1]) if len(factors) == 2 else ():
        # With its result and its data exchanged, it is a convolution.
        summed = _axes(result) - _axes(data)
        for dimensions in (*usual_dimensions(len(indices)), _sliding(result, weight, summed)):
            found = _analyse(result, weight, dimensions, summed, tests)
            if found and not found.flipped and _fills(found, data):
                name, values = f"conv{len(dimensions)}d_transpose", [data.value, weight.value]
                return namer.values.make(name, values, shape, addend.dtype, tuple(indices))
    return None


def _fills(found: _Convolution, result: Operand) -> bool:
    """True if a convolution with sliding windows gives each element of this tensor once."""
    layout = [plain_digits(result, at) for at in range(len(result.indices))]
    order = digits_of(filter(None, layout))
    expected = {*digits_of(found.layout), *found.filters} - found.summed
    if None in layout or len(order) != len(expected) or set(order) != expected:
        return False
    return any(each.slides for each in found.windows) and _is_in_order(found, order)


def _is_in_order(found: _Convolution, order: Digits) -> bool:
    """True if a result with these digits has its channels, and its places, in their order."""
    places = digits_of(each.place.digits for each in found.windows)
    return all(among(order, each) == each for each in (found.groups + found.filters, places))


def _axes(read: Operand) -> frozenset[Atom]:
    return frozenset().union(*(each.axes for each in read.indices))


def _readings(namer: Namer, formula: Formula) -> Iterator[tuple[Operand, Operand, Sequence[Index]]]:
    """The ways to take a product as data times weight, first with their pads and flips undone."""
    body = formula.args[0]
    for each in dict.fromkeys([expanded(body, _is_preparation), body]):
        tests, bare = unguarded(each, "sum")
        if bare.op == "multiply" and _may_slide(bare, formula):
            first, second = (operand(namer, factor) for factor in bare.args)
            if first and second:
                every = conjuncts([*formula.indices, *tests])
                yield from ((first, second, every), (second, first, every))


def _may_slide(product: Formula, formula: Formula) -> bool:
    """False where each index has at most one axis, as in most matrix products. It saves time."""
    indices = [index for each in parts(product) if each.tensor for index in each.indices]
    is_deep = len(indices) >= 8 or formula.detail.unit_axes
    return bool(is_deep) or any(len(each.axes) > 1 for each in indices)


def _is_preparation(formula: Formula) -> bool:
    """True for a pad, a dilation or a flip, and for any move that follows one."""
    if formula.op != "element" or formula.tensor is None:
        return is_padding(formula)
    if formula.tensor.formula and _is_preparation(formula.tensor.formula):
        return True
    scales = (scale for index in formula.indices for scale in (coefficients(index) or {}).values())
    return any(estimate(each) < 0 for each in scales)


def _analyse(
    data: Operand,
    weight: Operand,
    dimensions: Sequence[int],
    summed: Collection[Atom],
    tests: Sequence[Index],
) -> _Convolution | None:
    sliding = windows(data, dimensions, summed, tests) if 1 <= len(dimensions) <= 3 else None
    kernel = _kernel(weight, sliding) if sliding else None
    if sliding is None or kernel is None:
        return None
    places = dict(zip(dimensions, (each.place.digits for each in sliding), strict=True))
    layout = [
        places[at] if at in places else plain_digits(data, at) for at in range(len(data.indices))
    ]
    if None in layout:
        return None
    known = tuple(each for each in layout if each is not None)
    found = _Convolution(data, weight, dimensions, sliding, known, *kernel, frozenset(summed))
    return found if _is_wired(found) else None


def _kernel(weight: Operand, sliding: list[Window]) -> tuple[Layout, tuple[int, ...]] | None:
    """The weight's layout, and its flipped dimensions. None unless it has each window's taps."""
    runs = [run for each in weight.indices if (run := as_run(each))]
    if len(runs) != len(weight.indices):
        return None
    for run, size in zip(runs, weight.value.shape, strict=True):
        if extent_of(run.digits) != size or (run.start, run.step) not in (
            (ZERO, ONE),
            (size - 1, -ONE),
        ):
            return None
    layout = tuple(run.digits for run in runs)
    taps = [each.tap for each in sliding if each.tap.digits]
    found = [layout.index(each.digits) for each in taps if each.digits in layout]
    if len(found) < len(taps) or found != sorted(found):
        return None
    if any(run.step != ONE for at, run in enumerate(runs) if at not in found):
        return None
    signs = [estimate(tap.step * runs[at].step) for tap, at in zip(taps, found, strict=True)]
    flipped = tuple(at for at, sign in zip(found, signs, strict=True) if sign < 0)
    return (layout, flipped) if len(flipped) in (0, len(found)) else None


def _is_wired(found: _Convolution) -> bool:
    """True if each axis plays one part: batch, group, filter, channel, place or tap."""
    taps = digits_of(each.tap.digits for each in found.windows)
    read, weighted = digits_of(found.layout), digits_of(found.weight_layout)
    if any(len(set(each)) < len(each) for each in (read + taps, weighted)):
        return False
    channels = among(read, found.summed)
    if found.summed != {*channels, *taps} or channels != among(weighted, channels):
        return False
    if any(among(each.place.digits, weighted) for each in found.windows):
        return False
    others = [each for at, each in enumerate(found.layout) if at not in found.dimensions]
    batches = [each for each in others if set(each) - set(weighted)]
    if len(batches) > 1 or any(among(each, weighted) for each in batches):
        return False
    # A group is a run of neighbouring channels.
    return among(read, {*found.groups, *channels}) == found.groups + channels


def _has_windows(found: _Convolution, formula: Formula, context: Layout) -> bool:
    """False for a matrix product that only has the rank of a 1 × 1 convolution."""
    if any(each.slides or each.spread != ONE for each in found.windows):
        return True
    if not found.filters and found.data.indices == found.weight.indices:
        return False
    flat = sum(not each.tap.digits for each in found.windows)
    units = sum(not each for each in found.weight_layout)
    is_moved = any(each.place.step != ONE or each.left != ZERO for each in found.windows)
    is_named = min(formula.detail.unit_axes, units) >= flat
    # A window as large as its data is a convolution's only if the result keeps its dimensions.
    is_whole = not flat and len(found.windows) == 1
    return len(context) >= len(found.layout) and (is_named or is_moved) and not is_whole


def _placed(namer: Namer, found: _Convolution, formula: Formula, context: Layout) -> Placed | None:
    layout = restricted(context, formula.free)
    if not _is_in_order(found, digits_of(layout)):
        return None
    name, weight = f"conv{len(found.dimensions)}d", found.weight.value
    strides = [each.place.step for each in found.windows]
    if found.is_transposed:
        name, strides = f"{name}_transpose", [each.spread for each in found.windows]
        namer.counts[formula.detail.origin] = _transposed_count(found)
    elif any(each.spread != ONE for each in found.windows):
        return None
    elif found.flipped:
        weight = namer.values.make("flip", [weight], weight.shape, axis=found.flipped)
    attrs = {"strides": tuple(map(as_dim, strides)), "groups": as_dim(extent_of(found.groups))}
    if not found.is_transposed:
        attrs |= _padding_and_dilation(found.windows)
    detail = tuple((each.left, each.tap.step) for each in found.windows), tuple(found.dimensions)
    args, shape = [found.data.value, weight], shape_of(layout)
    value = namer.values.make(name, args, shape, formula.dtype, detail, **attrs, **_layouts(found))
    return Placed(value, layout)


def _padding_and_dilation(sliding: list[Window]) -> dict[str, tuple[Dim, ...]]:
    """The attributes ``padding_before`` and ``dilation``, each only if it has an effect."""
    steps = (each.tap.step if each.tap.digits else ONE for each in sliding)
    dilation = [-each if estimate(each) < 0 else each for each in steps]
    attrs = {}
    if any(each.left != ZERO for each in sliding):
        attrs["padding_before"] = tuple(as_dim(each.left) for each in sliding)
    if any(each != ONE for each in dilation):
        attrs["dilation"] = tuple(map(as_dim, dilation))
    return attrs


def _transposed_count(found: _Convolution) -> tuple[Index, ...]:
    """The sizes whose product is a transposed convolution's multiply-adds, as torch counts them.

    Each true element meets the weights of its own channel. The zeros between them do not count.
    """
    channels = found.summed.union(found.groups)
    sizes = zip(found.data.value.shape, found.layout, strict=True)
    return (*(size for size, own in sizes if not among(own, channels)), *found.weight.value.shape)


def _layouts(found: _Convolution) -> dict[str, str]:
    """Relax's ``data_layout`` and ``kernel_layout``, where the indices tell them."""
    letters, rank = "DHW"[-len(found.dimensions) :], len(found.layout)
    if rank != len(letters) + 2 or len(found.weight_layout) != rank:
        return {}
    data = {1: f"N{letters}C", 2: f"NC{letters}"}.get(found.dimensions[0], f"{letters}CN")
    channels = found.summed.difference(*(each.tap.digits for each in found.windows))
    for kernel in (f"OI{letters}", f"{letters}IO", f"O{letters}I", f"IO{letters}", f"{letters}OI"):
        named = dict(zip(kernel, found.weight_layout, strict=True))
        taps = [named[each] for each in letters] == [each.tap.digits for each in found.windows]
        # A depthwise weight has its channels where the layout has its outputs.
        inputs = found.filters if found.is_transposed else found.filters + found.groups
        is_swapped = among(named["O"], channels) or among(named["I"], inputs)
        if taps and not is_swapped and not (found.is_transposed and kernel[0] == "O"):
            return {"data_layout": data, "kernel_layout": kernel}
    return {"data_layout": data}
