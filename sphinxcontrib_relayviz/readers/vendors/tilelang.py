"""TileLang, whose classes we know by name: importing it is left to the author's code."""

from typing import Any

from ...indexing import ADDRESS, Axis, Buffer, Layout
from ..grids.formulas import FormulaWriter, flattened

#: TileLang numbers the threads of a block in one dimension.
_THREAD = "thread"


def is_layout(value: Any) -> bool:
    """True for a ``Layout``, and for a ``Fragment``, which is one with threads."""
    return _is_instance(value, "Layout")


def read_layout(layout: Any, write: FormulaWriter) -> Buffer:
    """The layout with its shape. Its indices are flattened into one address, or register number."""
    shape, variables = write.all(layout.get_input_shape()), list(layout.get_forward_vars())
    # A fragment with replicas has their variable first.
    names = ["r0"] * (len(variables) - len(shape)) + [f"i{at}" for at in range(len(shape))]
    write.values.update(zip(variables, names, strict=True))
    address = flattened(write.all(layout.index), write.all(layout.get_output_shape()))
    if not _is_instance(layout, "Fragment"):
        return Buffer("", shape, Layout((Axis(ADDRESS, address),)))
    axes = Axis(_THREAD, write(layout.thread), is_thread=True), Axis(ADDRESS, address)
    return Buffer("", shape, Layout(axes, replicas=(write(layout.replicate_size),)))


def _is_instance(value: Any, name: str) -> bool:
    return any(
        base.__name__ == name and base.__module__.startswith("tilelang.layout.")
        for base in type(value).__mro__
    )
