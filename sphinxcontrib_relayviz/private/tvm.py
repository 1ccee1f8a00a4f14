"""TVM's private parts: its FFIs, the types in its nodes, and its PTX table."""

import ctypes
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

#: TVM has imported it by the time that a program calls any instruction of it.
_PTX_TABLE = "tvm.backend.cuda.ptx.table"


class Ffi:
    """The operations that differ between the two FFIs, each in its quickest form."""

    #: A number that no other live object has. `==` won't do: on expressions it builds more IR.
    identity: Callable[[Any], int]
    members: Callable[[Any], list[Any]]
    field: Callable[[Any, str], Any]
    field_names: Callable[[Any], list[str]]
    hash: Callable[[Any], int]
    equal: Callable[[Any, Any], bool]
    #: As `equal`, but a variable that neither side binds may stand for another.
    alike: Callable[[Any, Any], bool]

    def __init__(self) -> None:
        import tvm

        self.object_class = tvm.runtime.Object
        if hasattr(tvm.runtime.Object, "__chandle__"):
            self._use_tvm_ffi()
        else:
            self._use_packed_functions(tvm.get_global_func)

    def _use_tvm_ffi(self) -> None:
        import tvm_ffi

        def field_names(value: Any) -> list[str]:
            names: list[str] = []
            info = type(value).__tvm_ffi_type_info__
            while info is not None:
                names[:0] = (each.name for each in info.fields or ())
                info = info.parent_type_info
            return names

        size, item = map(tvm_ffi.get_global_func, ("ffi.ArraySize", "ffi.ArrayGetItem"))

        def members(array: Any) -> list[Any]:
            # Iterating checks each index in Python, which takes most of the time.
            if type(array) is tvm_ffi.Array:
                return [item(array, index) for index in range(size(array))]
            return list(array)

        self.identity = self.object_class.__chandle__
        self.members = members
        self.field = getattr
        self.field_names = field_names
        self.hash = tvm_ffi.structural_hash
        self.equal = tvm_ffi.structural_equal
        self.alike = lambda left, right: tvm_ffi.structural_equal(left, right, map_free_vars=True)

    def _use_packed_functions(self, function: Callable[[str], Any]) -> None:
        size = _quick(function("runtime.ArraySize"))
        item = _quick(function("runtime.ArrayGetItem"), int)
        list_names = function("node.NodeListAttrNames")
        hash_of, equal = function("node.StructuralHash"), function("node.StructuralEqual")

        def field_names(value: Any) -> list[str]:
            name = list_names(value)
            return [str(name(index)) for index in range(name(-1))]

        self.identity = lambda value: value.handle.value
        # Iterating asks for the size again at each step.
        self.members = lambda array: [item(array, index) for index in range(size(array))]
        self.field = _quick(function("node.NodeGetAttr"), str)
        self.field_names = field_names
        self.hash = lambda value: hash_of(value, False)
        self.equal = lambda left, right: bool(equal(left, right, False, False))
        self.alike = lambda left, right: bool(equal(left, right, False, True))


@cache
def ffi() -> Ffi:
    return Ffi()


def declared_fields(value: Any) -> list[Any] | None:
    """What tvm-ffi knows of each field of this object's own class. None on TVM 0.19."""
    info = getattr(type(value), "__tvm_ffi_type_info__", None)
    return None if info is None else list(info.fields)


def memory_identity(tensor: Any) -> int:
    """Equal for live tensors that start at the same byte, or at least for one and the same."""
    if hasattr(tensor, "data_ptr"):
        return int(tensor.data_ptr()) + int(getattr(tensor, "byte_offset", 0))
    if hasattr(tensor, "__chandle__"):  # An early tvm-ffi, which does not tell where the data are.
        return int(tensor.__chandle__())
    described = tensor.handle.contents
    return int(described.data or 0) + int(described.byte_offset)


def checked_type(expr: Any) -> Any:
    """A Relay expression's type, or None where the public `checked_type` would raise."""
    return ffi().field(expr, "_checked_type_")


def struct_info(expr: Any) -> Any:
    """A Relax expression's type up to TVM 0.25, or None where `struct_info` would raise."""
    return getattr(expr, "struct_info_", None)


class PtxOperand(NamedTuple):
    """One operand of a PTX instruction, as the table of TVM 0.27 has it."""

    name: str
    #: For a register: ``r``, ``w`` or ``rw``.
    direction: str
    is_address: bool
    #: For an address: its state space, where the instruction fixes that.
    space: str | None


def ptx_instruction(name: str) -> list[PtxOperand] | None:
    """The operands of an instruction such as ``ld_vec``. None if TVM's table has no such entry."""
    entry = getattr(sys.modules.get(_PTX_TABLE), "TABLE", {}).get(name)
    return None if entry is None else list(map(_ptx_operand, entry.operands))


def ptx_operands(name: str, strings: list[str]) -> list[PtxOperand]:
    """The operand that each leading argument of a call belongs to, given the call's strings.

    Those end in the instruction's modifiers and a list of flags, in which ``s2`` says that the
    third register is discarded, and so has no argument.
    """
    table = sys.modules[_PTX_TABLE]
    entry = table.TABLE[name]
    modifiers, flags = strings[-len(entry.slots) - 1 : -1], strings[-1].split(",")
    return [
        operand
        for slot, first, count in table.operand_layout(entry, table.mods(entry, modifiers))
        for operand in [_ptx_operand(slot)]
        for position in range(first, first + count)
        if f"s{position}" not in flags
    ]


def _ptx_operand(slot: Any) -> PtxOperand:
    return PtxOperand(slot.name, slot.rw, slot.kind == "addr", slot.space)


def _quick(function: Any, second: type[int | str] | None = None) -> Callable[..., Any]:
    """A function of TVM 0.19, for an object and perhaps a second argument of that type.

    Through ctypes, packing the arguments is most of a call's cost, so this packs them itself.
    """
    packed: Any = sys.modules.get("tvm._ffi._ctypes.packed_func")
    if packed is None or not isinstance(function, packed.PackedFuncBase):
        return function  # type: ignore[no-any-return]  # A Cython build is quick as it is.
    call, results, codes = packed._LIB.TVMFuncCall, packed.RETURN_SWITCH, packed.ArgTypeCode
    types = (ctypes.c_int * 2)(codes.OBJECT_HANDLE, codes.STR if second is str else codes.INT)
    value_type, pair_type, count = packed.TVMValue, packed.TVMValue * 2, 2 if second else 1

    def run(target: Any, argument: Any = 0) -> Any:
        values, result, kind = pair_type(), value_type(), ctypes.c_int()
        values[0].v_handle = target.handle
        if second is str:
            values[1].v_str = argument.encode()
        else:
            values[1].v_int64 = argument
        if call(function.handle, values, types, count, ctypes.byref(result), ctypes.byref(kind)):
            packed.raise_last_ffi_error()
        return results[kind.value](result)

    return run
