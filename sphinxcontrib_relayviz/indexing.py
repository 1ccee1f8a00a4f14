"""Where a program's elements lie and which of them it touches, as formulas.

This is all that the views ``layout`` and ``access`` know of TVM. It holds formulas and no cells,
so one saved graph can be drawn for any shape, any colouring and any values of its loops.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

#: Integer arithmetic in Python's syntax, such as ``(v0 * 4 + v1) % 8``. Beside the operators it has
#: ``min``, ``max``, and ``div``, which rounds towards zero. Its variables are these:
#:
#: ===============  ==============================================================================
#: ``s0``, ``s1``   The symbolic sizes and scalar parameters in ``Indexing.symbols``.
#: ``v0``, ``v1``   In an access or a loop: the loops in ``Indexing.loops``.
#: ``i0``, ``i1``   In a layout: an element's logical index.
#: ``flat``         In a layout: the element's position in row-major order.
#: ``r0``, ``r1``   In a layout: which of the element's replicas is meant.
#: ``n0``, ``n1``   In an index map's extents: the logical shape.
#: ===============  ==============================================================================
Formula: TypeAlias = str

#: The axis of a layout that is an address in memory, or a register's number, in elements.
ADDRESS = "m"


def variables_in(formula: Formula) -> set[str]:
    return set(re.findall(r"\b(?:[a-z]\d+|flat)\b", formula))


@dataclass(frozen=True, slots=True)
class Axis:
    """One coordinate of the place that holds an element."""

    name: str
    formula: Formula
    #: True if it counts threads or groups of them, and False if it counts memory.
    is_thread: bool = False
    #: For an index map: the size of this axis, with its padding. It is never less than is used.
    extent: Formula = ""


@dataclass(frozen=True, slots=True)
class Layout:
    """A map from each logical index to the places that hold that element."""

    axes: tuple[Axis, ...]
    #: The other shapes that it fits: any of the same ``size`` as its buffer's, or of a
    #: ``multiple`` of that size; any of the same ``rank``, as an index map does; or ``none``.
    fits: Literal["size", "multiple", "rank", "none"] = "none"
    #: How many values each of ``r0``, ``r1`` and so on takes.
    replicas: tuple[Formula, ...] = ()
    #: For an index map: the author's names for the logical dimensions.
    dimensions: tuple[str, ...] = ()
    #: For a swizzle: how many neighbouring elements it keeps together.
    swizzle_unit: int = 0
    #: True if it is the layout that a buffer has when it is given none.
    is_row_major: bool = False


@dataclass(frozen=True, slots=True)
class Buffer:
    """A kernel's buffer, or the tile of a layout that stands alone."""

    name: str
    shape: tuple[Formula, ...]
    #: None if it cannot be written as formulas.
    layout: Layout | None = None
    dtype: str = ""
    #: ``global``, ``shared``, ``local``, or another of TVM's storage scopes.
    scope: str = ""


@dataclass(frozen=True, slots=True)
class Loop:
    """A loop, a thread's index, or a name for a function of those, such as a warp's number."""

    #: Empty for one that the program does not write, such as over the lanes of a vector.
    name: str
    #: Its values are among these. An access's conditions may rule some of them out.
    start: Formula = "0"
    stop: Formula = "1"
    #: What it is bound to, such as ``threadIdx.x``.
    thread: str = ""
    #: If this is given, it is no loop of its own, and has this value.
    value: Formula = ""


@dataclass(frozen=True, slots=True)
class Access:
    """One load or store, in all the iterations of the loops around it."""

    #: A position in ``Indexing.buffers``.
    buffer: int
    #: ``unknown`` is for an opaque call, which may read or write.
    use: Literal["read", "write", "unknown"]
    #: Positions in ``Indexing.loops``, from the outermost.
    loops: tuple[int, ...] = ()
    #: The element's logical index. Empty if it is unknown, or if ``place`` is given.
    indices: tuple[Formula, ...] = ()
    #: Where the element is, by the axes of the buffer's layout, if the program says only that.
    place: Mapping[str, Formula] = field(default_factory=dict)
    #: It happens in the iterations where all of these hold.
    conditions: tuple[Formula, ...] = ()
    #: Why the elements are not known for certain, such as ``the index depends on the data in A``.
    #: With indices or a place, those are the elements that it may touch.
    doubt: str = ""
    #: Those of ``loops`` whose threads do it together, with no word on which takes what.
    together: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Indexing:
    """The buffers and accesses of one kernel, or one layout alone."""

    #: The kernel's name. Empty for a layout.
    name: str
    buffers: tuple[Buffer, ...] = ()
    loops: tuple[Loop, ...] = ()
    accesses: tuple[Access, ...] = ()
    symbols: tuple[str, ...] = ()
    #: What the reader must be told about how the accesses were found.
    note: str = ""
    #: Why there is nothing to draw, such as that TVM cannot lower the schedule.
    fault: str = ""

    def check(self) -> None:
        """Raise ValueError if an access refers to something that is not there."""
        for access in self.accesses:
            if not 0 <= access.buffer < len(self.buffers):
                raise ValueError(f"there is no buffer {access.buffer}")
            if not all(0 <= loop < len(self.loops) for loop in access.loops):
                raise ValueError(f"there are no loops {access.loops}")
            if len(access.indices) not in (0, len(self.buffers[access.buffer].shape)):
                raise ValueError(f"the index {access.indices} does not have its buffer's rank")
