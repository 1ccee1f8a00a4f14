"""How much an instruction touches from where each of its pointers leads.

``readers/tir/memory`` knows whether it reads or writes there.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...private.tvm import ptx_instruction, ptx_operands
from ..tir.memory import calls
from ..tir.syntax import ir
from .addresses import BYTE
from .threads import WARP

#: As ``Extent.bits``: one element of the type that the pointer has.
ONE_ELEMENT = -1
_REGISTER = 32
#: ``ldmatrix`` and ``stmatrix`` move matrices of so many rows, each of so many bits.
_MATRIX_ROWS, _ROW_BITS = 8, 128
#: A PTX instruction's operand type and vector length, such as ``u32`` and ``v4``.
_PTX_TYPE, _PTX_VECTOR = re.compile(r"(?:bf|[busf])(\d+)(?:x(\d))?"), re.compile(r"v(\d)")
#: The operands of a copy that moves all of its size. Others mask or cut it.
_OF_A_PLAIN_COPY = {"dst_mem", "src_mem", "size", "cp_size", "mbar", "cache_policy"}


class Extent(NamedTuple):
    """What one thread's instruction touches through one pointer."""

    #: 0 if that is not known.
    bits: int
    #: An expression that is added to the pointer, in its elements.
    offset: Any = None
    #: An expression without which nothing is touched.
    condition: Any = None
    #: If only the first lanes of a warp give an address that is used, how many.
    lanes: int = 0


#: By the position of each pointer among a call's arguments.
Extents = dict[int, Extent]


def extents_of(call: Any) -> Extents:
    """Those of the call's pointers whose extent is known."""
    # Up to TVM 0.25, a name has no dots.
    name, args = ir.called(call).replace(".", "_"), ir.operands(call)
    if name.endswith(("atomic_add", "atomic_cas")) or calls.effect_of(call).addend is not None:
        found = dict.fromkeys(range(len(args)), Extent(ONE_ELEMENT))
    elif name.startswith("ptx_") and ptx_instruction(name.removeprefix("ptx_")) is not None:
        found = _from_table(name.removeprefix("ptx_"), args)
    elif "ldmatrix" in name and re.search(r"\D8(_|$)", ir.dtype(call)) and ir.integer(args[0]):
        found = {}  # To transpose bytes, TVM generates loads of its own.
    else:
        # A vendor's intrinsic may have the name of one of TVM's, and other arguments.
        is_tvms = str(getattr(call.op, "name", "")).startswith(("tir.", "tirx."))
        found = _BY_NAME[name](args) if is_tvms and name in _BY_NAME else {}
    return {position: each for position, each in found.items() if each.bits}


def _from_table(name: str, args: Sequence[Any]) -> Extents:
    """For an instruction of the table that TVM has from 0.27."""
    words = _words(args)
    operands = ptx_operands(name, words)
    names = [each.name for each in operands]
    if name in ("ldmatrix", "stmatrix"):
        extent = _rows(next(int(each[1]) for each in words if re.fullmatch(r"x\d", each)))
    elif name.startswith("cp_") and set(names) <= _OF_A_PLAIN_COPY and "dst_mem" in names:
        extent = Extent(_bytes(args[names.index("size" if "size" in names else "cp_size")]))
    elif name.partition("_")[0] in ("ld", "ldu", "st", "atom", "red") and "size" not in names:
        extent = Extent(_typed_bits(words[:-1]))
    else:
        return {}
    # The last of the words lists flags. A predicate comes after the operands.
    if "pred" in words[-1].split(","):
        extent = extent._replace(condition=args[len(operands)])
    return {position: extent for position, each in enumerate(operands) if each.is_address}


def _words(args: Sequence[Any]) -> list[str]:
    texts = (each for each in args if isinstance(each, str) or ir.kind(each) == "StringImm")
    return [str(getattr(each, "value", each)) for each in texts]


def _bytes(size: Any) -> int:
    return (ir.integer(size) or 0) * BYTE


def _typed_bits(words: Sequence[str]) -> int:
    bits, count = 0, 1
    for word in words:
        if found := _PTX_TYPE.fullmatch(word):
            bits = int(found[1]) * int(found[2] or 1)
        elif found := _PTX_VECTOR.fullmatch(word):
            count = int(found[1])
    return bits * count


def _rows(matrices: int, offset: Any = None) -> Extent:
    """Each of a warp's first lanes gives the address of one row."""
    return Extent(_ROW_BITS if matrices else 0, offset, lanes=matrices * _MATRIX_ROWS)


def _is_number(arg: Any) -> bool:
    return not ir.is_buffer(arg) and ir.dtype(arg).startswith(("int", "uint"))


def _load_or_store(args: Sequence[Any]) -> Extents:
    return dict.fromkeys(range(len(args)), Extent(_typed_bits(_words(args))))


def _copy_with_offsets(args: Sequence[Any]) -> Extents:
    """Where its condition does not hold, it reads nothing and writes zeros."""
    bits, condition = _bytes(args[4]), args[5] if len(args) > 5 else None
    return {0: Extent(bits, args[1]), 2: Extent(bits, args[3], condition)}


def _asynchronous_copy(args: Sequence[Any]) -> Extents:
    """TVM 0.19 has offsets. Later there is a condition or -1, and whether zeros fill the rest."""
    if _is_number(args[1]):
        return _copy_with_offsets(args)
    bits, condition = _bytes(args[2]), None if ir.integer(args[6]) == -1 else args[6]
    writes = None if "zero" in _words(args) else condition
    return {0: Extent(bits, condition=writes), 1: Extent(bits, condition=condition)}


def _matrix_load(args: Sequence[Any]) -> Extents:
    """TVM 0.19 has a destination, a source and their offsets. Later, the source comes first."""
    matrices = (ir.integer(args[1]) or 0) if _words(args) == [".b16"] else 0
    if not _is_number(args[4]):
        return {3: _rows(matrices), **dict.fromkeys(range(4, len(args)), Extent(_REGISTER))}
    return {3: Extent(matrices * _REGISTER, args[4]), 5: _rows(matrices, args[6])}


def _matrix_store(args: Sequence[Any]) -> Extents:
    matrices = (ir.integer(args[1]) or 0) if "m8n8" in _words(args) else 0
    return {5: _rows(matrices), **dict.fromkeys(range(6, len(args)), Extent(_REGISTER))}


def _matrix_product(args: Sequence[Any]) -> Extents:
    """Each lane holds an equal share of each matrix. After TVM 0.19, each register is named."""
    words = _words(args)
    if ir.kind(args[6]) == "StringImm":
        bits = 2 * _REGISTER if "float64" in words else _REGISTER
        return dict.fromkeys(range(12, len(args)), Extent(bits))
    # Pairs of quads each compute an `m8n8k4` of their own.
    if words[0] == "m8n8k4" or not (shape := re.fullmatch(r"m(\d+)n(\d+)k(\d+)", words[0])):
        return {}
    m, n, k = map(int, shape.groups())
    widths = (re.search(r"\d+", each) for each in words[3:6])
    return {
        position: Extent(size * int(width[0]) // WARP, args[position + 1])
        for position, size, width in zip((6, 8, 10), (m * k, k * n, m * n), widths, strict=True)
        if width
    }


#: The instructions of TVM 0.19 to 0.26, and those that 0.27 keeps outside its table.
_BY_NAME: dict[str, Callable[[Sequence[Any]], Extents]] = {
    "cuda_copy_bytes": lambda args: dict.fromkeys((0, 1), Extent(_bytes(args[2]))),
    "ptx_ld": _load_or_store,
    "ptx_st": _load_or_store,
    "ptx_cp_async": _asynchronous_copy,
    "ptx_cp_async_raw": _copy_with_offsets,
    "s_tir_cp_async_raw": _copy_with_offsets,
    "ptx_cp_async_bulk": lambda args: _copy_with_offsets(args[:5]),
    "ptx_ldmatrix": _matrix_load,
    "ptx_ldmatrix_legacy": _matrix_load,
    "ptx_legacy_ldmatrix": _matrix_load,
    "ptx_stmatrix": _matrix_store,
    "ptx_mma": _matrix_product,
    "ptx_mma_legacy": _matrix_product,
    "ptx_legacy_mma": _matrix_product,
}
