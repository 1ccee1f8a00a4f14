"""TVM's objects as plain Python, whichever FFI they come from: 0.19's own, or tvm-ffi."""

import math
import re
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from ...graph import ANY, Dim, Value
from ...private.tvm import ffi

Result = TypeVar("Result")

#: How our ONNX import starts the name of a size that the model leaves unnamed.
UNNAMED_SIZE = "unnamed_size_"


class StructuralCache(Generic[Result]):
    """Calls `convert` once for all objects of one structure, as reading fields is slow."""

    def __init__(self, convert: Callable[[Any], Result]) -> None:
        self._convert = convert
        self._ffi = ffi()
        # Both tables hold on to their objects, so that no address is used twice.
        self._by_identity: dict[int, tuple[Any, Result]] = {}
        self._by_hash: dict[int, tuple[Any, Result]] = {}

    def __call__(self, value: Any) -> Result:
        identity = self._ffi.identity(value)
        if identity in self._by_identity:
            return self._by_identity[identity][1]
        digest = self._ffi.hash(value)
        known = self._by_hash.get(digest)
        # TVM's hash is weak enough for everyday shapes to collide.
        if known is None or not self._ffi.equal(known[0], value):
            known = self._by_hash[digest] = (value, self._convert(value))
        self._by_identity[identity] = (value, known[1])
        return known[1]


def class_name(value: Any) -> str:
    return type(value).__name__


def variable_name(variable: Any) -> str:
    name = getattr(variable, "name_hint", None)
    return text(variable.name if name is None else name)


def text(value: Any) -> str:
    """The value as a plain `str`. TVM's strings are a subclass that keeps a C++ object alive."""
    return "".join((str(value), ""))


def dtype_name(dtype: Any) -> str:
    """The name of a dtype, such as `float32`. Empty where the dtype is not known."""
    if class_name(dtype) == "PrimType":
        dtype = dtype.dtype
    return "" if dtype is None or str(dtype) == "void" else text(dtype)


def dimension(size: Any) -> Dim:
    """A number, `ANY`, or a symbolic expression as its author would write it."""
    kind = class_name(size)
    if kind == "IntImm":
        return int(size.value)
    if kind == "Any":
        return ANY
    if kind in ("Var", "SizeVar"):
        name = variable_name(size)
        return name if name and UNNAMED_SIZE not in name else ANY
    # TVMScript declares the variables first.
    script = str(size).strip().splitlines()[-1]
    return ANY if UNNAMED_SIZE in script else without_types(script)


def without_types(script: str) -> str:
    """TVMScript's arithmetic as one would write it: `n * 2` for `n * T.int64(2)`."""
    return re.sub(r"\bT\.", "", re.sub(r"\bT\.u?int\d+\((-?\d+)\)", r"\1", script))


def plain(value: Any) -> Value:
    """An attribute's value as data."""
    kind = class_name(value)
    if value is None or isinstance(value, bool | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, str):
        return text(value)
    if isinstance(value, list | tuple) or kind in ("Array", "List", "Shape", "ShapeTuple"):
        return tuple(map(plain, value))
    if kind in ("IntImm", "FloatImm"):
        return bool(value.value) if _is_boolean(value) else plain(value.value)
    if kind in ("StringImm", "PrimValue", "DataTypeImm"):
        return plain(value.value)
    if kind in ("PrimType", "DataType", "dtype"):
        return dtype_name(value)
    if kind in ("Map", "Dict", "DictAttrs"):
        return tuple(sorted(((text(key), plain(each)) for key, each in value.items()), key=str))
    return _describe(value)


def function_attributes(function: Any) -> dict[str, Value]:
    """A function's attributes as data. Of tensors, as in `params`, only the class is kept."""
    attrs = function.attrs
    found = {} if attrs is None else {text(name): plain(value) for name, value in attrs.items()}
    return dict(sorted(found.items()))


def _is_boolean(number: Any) -> bool:
    # Look for the field on the class. On the object, a missing field is a slow native error.
    return dtype_name(number.ty if hasattr(type(number), "ty") else number.dtype) == "bool"


def device_name(device: Any) -> str:
    """A device's short name, such as `cuda:0`. Empty if the device is not yet decided."""
    if class_name(device) == "Target":
        return text(device.kind.name)
    if "vdevice_id" in ffi().field_names(device):
        number, kind = int(device.vdevice_id), ""
    else:
        import tvm

        number, code = int(device.virtual_device_id), int(device.device_type_int)
        kind = tvm.runtime.Device.MASK2STR.get(code, "")
    kind = kind if device.target is None else device_name(device.target)
    memory = text(device.memory_scope or "").removeprefix("global").lstrip(".")
    return ":".join(filter(None, (kind, str(number) * (number >= 0), memory))) if kind else ""


def _describe(value: Any) -> str:
    """One line for an object of any other class, with no memory address."""
    kind = class_name(value)
    if kind.endswith("Function") or kind in ("PrimFunc", "NDArray", "Tensor"):
        return kind
    if kind == "Op":
        return text(value.name)
    if kind == "GlobalVar":
        return variable_name(value)
    # On 0.19, a VDevice has no class of its own.
    is_device = kind == "Object" and "vdevice_id" in ffi().field_names(value)
    if is_device or kind in ("VDevice", "VirtualDevice", "Target"):
        return device_name(value)
    if kind == "DeviceMesh":
        return "×".join(map(str, value.shape))
    if kind == "Placement":
        return ", ".join("R" if int(each.kind) else f"S[{each.axis}]" for each in value.dim_specs)
    if not isinstance(value, ffi().object_class):
        return kind
    if any(base.__name__ in ("PrimExpr", "Expr") for base in type(value).__mro__):
        return str(dimension(value))
    return re.sub(r"\(0x[0-9a-f]+\)|,? ?\b0x[0-9a-f]{6,}", "", " ".join(str(value).split()))
