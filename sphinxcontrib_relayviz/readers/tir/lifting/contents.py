"""What is known of a buffer at one point of a function."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from . import moves
from .assignments import Assignment
from .terms import BufferFacts, Term, loads
from .values import TensorValue


@dataclass
class BufferState:
    """The value that a buffer holds, and how it came to."""

    value: TensorValue
    #: The axes around the statement that started it afresh.
    axes: frozenset[int] = frozenset()
    #: The loops and axes with which it varies.
    depends: frozenset[int] = frozenset()
    #: True once something has been accumulated into it.
    is_reducing: bool = False
    #: For each dimension that is padded at its end, the size without the padding.
    sizes: Mapping[int, Term] = field(default_factory=dict)
    #: The buffer of which it is a padded, dilated, flipped or cached copy.
    original: BufferFacts | None = None
    #: The dimensions of the original whose windows that copy lays out side by side.
    windows: tuple[int, ...] = ()
    #: True if that copy dilates, and if it flips.
    is_dilated: bool = False
    is_flipped: bool = False
    #: True if it was rearranged, on its way through caches, in a way that its value leaves out.
    is_shuffled: bool = False


def copied(contents: BufferState, step: Assignment, source: BufferState) -> BufferState:
    """Add what an assignment with a single load tells of where its target comes from."""
    (load,), target, axes = loads(step.value), step.target, step.space.axes
    sizes = moves.upper_bounds(step.value, target)
    for dimension, size in source.sizes.items():
        for place, index in enumerate(target.args):
            if dimension < len(load.args) and index.variables == load.args[dimension].variables:
                sizes.setdefault(place, size)
    is_prepared = contents.value is source.value or contents.value.is_cached
    if not (is_prepared or contents.value.op in {"pad", "dilate", "flip"}):
        return replace(contents, sizes=sizes)
    unfolds = target.leaf.is_cache and not step.is_tiled
    is_moved = load.args != target.args and not step.is_tiled
    return replace(
        contents,
        sizes=sizes,
        original=source.original or load.leaf,
        windows=source.windows or (moves.windows(load, {*axes}, {*axes}) if unfolds else ()),
        is_shuffled=source.is_shuffled or (contents.value is source.value and is_moved),
        is_dilated=source.is_dilated or moves.is_dilation(step.value),
        is_flipped=source.is_flipped or moves.is_flipped(load, axes),
    )
