"""The register of intrinsics: what each does with the memory that it is given.

TVM's own are in ``tvm_intrinsics`` and ``ptx``. A vendor's module adds its own in the same way::

    register("acme.dma", Intrinsic({0: WRITE}, work="copy"))
    register("acme.gemm", Intrinsic(tile=lambda call: Tile("gemm", [...], [...], True, "cta")))
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from ..syntax import ir
from .tiles import Tile

#: What is done to the memory that an argument points to. ``READ`` and ``WRITE`` are the bits of
#: ``tvm_access_ptr``'s mask. ``NOTHING`` is for a barrier or a hint, through which no data moves.
NOTHING, READ, WRITE, UPDATE, UNKNOWN = 0, 1, 2, 3, 4
#: Added to a use where the argument is no pointer but the element itself, as a register is.
ELEMENT = 8
#: Added to a use where the argument is a number that addresses a GPU's tensor memory.
TENSOR_MEMORY = 16

#: The use of each argument, by position. Those that are left out are read.
Uses = Mapping[int, int]


@dataclass(frozen=True)
class Intrinsic:
    """What a call of an intrinsic does."""

    #: Where the positions vary from call to call, a function of the call's arguments.
    uses: Uses | Callable[[list[Any]], Uses] = field(default_factory=dict)
    #: ``fill``, ``copy``, ``product``, or empty for any other work. The multiply-adds of a
    #: ``product`` are not known from its call, so it makes a total a lower bound.
    work: str = ""
    #: True if it only computes on the values of its arguments, and follows none that is an
    #: address. What it returns or writes then points wherever its arguments do.
    is_arithmetic: bool = False
    #: True if it runs code that we cannot see, which may do any arithmetic.
    is_opaque: bool = False
    #: For an operator on whole tiles: what a call does. The other fields play a part only where
    #: this gives None.
    tile: Callable[[Any], Tile | None] | None = None
    #: If it is the address of the element that its first argument names: the position of the mask
    #: that says what is done through that address.
    mask: int | None = None
    #: If it adds an argument to what memory holds: its position. A product there is not counted.
    addend: int | None = None

    def uses_of(self, args: list[Any]) -> Uses:
        return self.uses(args) if callable(self.uses) else self.uses


#: TVM 0.27 has moved a few intrinsics, such as ``if_then_else``, into ``prim``.
_TVMS_NAMESPACES = ("tir", "tirx", "prim", "te")

_registered: dict[str, Intrinsic] = {}
_families: list[Callable[[str], Intrinsic | None]] = []


def register(names: str, intrinsic: Intrinsic) -> None:
    """Say what some intrinsics do. ``names`` has spaces between them, and may use ``*``.

    A name is that of TVM's ``Op``, with or without its namespace, such as ``tirx``. ``extern:f``
    stands for ``f`` as ``call_extern``, ``call_packed`` and ``cuda.func_call`` call it.
    """
    _registered.update(dict.fromkeys(map(_spelling, names.split()), intrinsic))
    named.cache_clear()


def register_family(find: Callable[[str], Intrinsic | None]) -> None:
    """Add a function that knows many intrinsics by name. It is asked before any other entry."""
    _families.append(find)
    named.cache_clear()


def intrinsic_of(call: Any) -> Intrinsic | None:
    """What a call does. None for a function or an intrinsic that nobody has registered."""
    op = ir.field(call, "op")
    if type(op).__name__ != "Op":
        return None
    name = str(ir.field(op, "name"))
    if name.partition(".")[2] in ir.CALLS_BY_NAME:
        return named(f"extern:{ir.callee_name(call)}") or named(name)
    return named(name)


@cache
def named(op: str) -> Intrinsic | None:
    """The entry for a name such as ``tirx.ptx.ld``, if there is one."""
    for find in _families:
        if found := find(op):
            return found
    namespace, _, rest = op.partition(".")
    # A vendor's intrinsic may have the name of one of TVM's, and other arguments.
    spellings = _spelling(op), _spelling(rest if namespace in _TVMS_NAMESPACES else op)
    for spelling in spellings:
        if spelling in _registered:
            return _registered[spelling]
    patterns = (each for each in _registered if "*" in each)
    matches = (each for each in patterns if any(fnmatchcase(name, each) for name in spellings))
    return _registered.get(max(matches, key=len, default=""))


def _spelling(name: str) -> str:
    """One spelling for ``ptx.ld`` and ``ptx_ld``, which differ only from release to release."""
    return name.replace(".", "_")
