"""Quick calls into TVM 0.19 through ctypes, where packing the arguments is most of the cost."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from typing import Any


def quick(function: Any, second: type[int | str] | None = None) -> Callable[..., Any]:
    """The same function, for an object and perhaps a second argument of that type."""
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
