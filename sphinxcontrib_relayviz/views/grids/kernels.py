"""Chooses the kernels that a diagram draws, and gives sizes to their symbols."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from ...errors import OptionError
from ...graph import Graph
from ...indexing import Buffer, Formula, Indexing, variables_in
from ...shapes import bare_shape, parse_shapes
from ..wording import shape_text, some
from .formulas import value

#: A module of TIR functions gets a tab for each, up to this many.
_MOST_TABS = 6
_MOST_NAMED = 24


def chosen_kernels(graph: Graph, function: str, view: str) -> Sequence[Indexing]:
    kernels = graph.indexing
    if not kernels:
        raise _no_kernels(graph, view)
    names = some([each.name for each in kernels], _MOST_NAMED)
    if function and graph.ir != "layout":
        if not (kernels := tuple(each for each in kernels if each.name == function)):
            message = f"there is no kernel {function!r} to draw. Its kernels are {names}."
            raise OptionError(message, "function")
    elif len(kernels) > (_MOST_TABS if graph.ir == "tir" else 1):
        raise OptionError(
            f"the view {view!r} draws one kernel, and this module has {names}",
            "view",
            "Choose one with :function:.",
            "Choose one with --function.",
        )
    if fault := next((each for each in kernels if each.fault), None):
        raise OptionError(f"cannot draw the elements of {fault.name}: {fault.fault}", "view")
    return kernels


def _no_kernels(graph: Graph, view: str) -> OptionError:
    if graph.ir == "te" or any(each.kind == "tir" for each in graph.functions):
        message = f"this graph was saved without the indices that the view {view!r} draws"
        return OptionError(message, "view", "Save it again with relayviz render.")
    remedy = "Lower its operators first, as with LegalizeOps." if graph.ir == "relax" else ""
    return OptionError(f"the view {view!r} needs TE or TIR code, and this has none", "view", remedy)


def symbol_values(kernel: Indexing, shapes: str) -> dict[str, int]:
    """By their names in formulas, the symbols that the option ``shapes`` gives a value to."""
    if bare_shape(shapes):
        if kernel.name:
            raise OptionError(
                f"a kernel's buffers have their own shapes, so {shapes} is that of none of them",
                "shapes",
                f"Its symbols are {some(kernel.symbols, _MOST_NAMED)}." if kernel.symbols else "",
            )
        return {}
    given = parse_shapes(shapes)
    values = {
        f"s{number}": size
        for number, name in enumerate(kernel.symbols)
        if isinstance(size := given.get(name), int)
    }
    for buffer in (each for each in kernel.buffers if each.name in given):
        shape = size if isinstance(size := given[buffer.name], tuple) else (size,)
        values = {f: n for f, n in zip(buffer.shape, shape, strict=False) if f[0] == "s"} | values
        if (own := sizes(buffer.shape, kernel, values)) != shape:
            message = f"{buffer.name} is {shape_text(own)}, so it cannot be {shape_text(shape)}"
            raise OptionError(message, "shapes")
    return values


def missing_symbols(
    formulas: Iterable[Formula], kernel: Indexing, values: dict[str, int]
) -> list[str]:
    """The names of the symbols in these formulas that have no value."""
    used = set().union(*map(variables_in, formulas)) - values.keys()
    return [name for number, name in enumerate(kernel.symbols) if f"s{number}" in used]


def require_symbols(formulas: Iterable[Formula], kernel: Indexing, values: dict[str, int]) -> None:
    if missing := list(dict.fromkeys(missing_symbols(formulas, kernel, values))):
        example = ", ".join(f"{name}=16" for name in missing)
        raise OptionError(
            f"a grid needs sizes, and {', '.join(missing)} {'have' if missing[1:] else 'has'} none",
            "shapes",
            f"Write :shapes: {example}.",
            f"Write --shapes '{example}'.",
        )


def sizes(formulas: Sequence[Formula], kernel: Indexing, values: dict[str, int]) -> tuple[int, ...]:
    require_symbols(formulas, kernel, values)
    return tuple(value(each, values) for each in formulas)


def is_drawable(buffer: Buffer) -> bool:
    """False for a pool, which has no size, and for a buffer whose size changes within a loop."""
    used = set().union(*map(variables_in, buffer.shape))
    return "0" not in buffer.shape and not any(name.startswith("v") for name in used)


def type_text(shape: Sequence[int], dtype: str, scope: str) -> str:
    """Such as ``16×16 float32, shared``."""
    text = " ".join(filter(None, (shape_text(shape) or "scalar", dtype)))
    return text if scope in ("", "global") else f"{text}, {scope}"


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """TVM prints TE's ``i.outer`` as ``i_outer``, and either may be written."""
    return re.sub(r"\W", "_", name)


def colour_names(color_by: str) -> list[str]:
    """The loops or axes in the option ``color-by``. Its default is for cards, and names none."""
    names = (each.strip() for each in color_by.split(","))
    return [] if color_by == "family" else list(dict.fromkeys(filter(None, names)))


def range_text(values: Sequence[int]) -> str:
    """Such as ``from 0 to 7`` or ``5, 6, 9, 10``."""
    if len(values) > 2 and values[-1] - values[0] == len(values) - 1:
        return f"from {values[0]} to {values[-1]}"
    return some(list(map(str, values)), 12) or "never run"
