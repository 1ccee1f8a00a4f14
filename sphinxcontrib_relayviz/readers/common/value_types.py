"""Relay's types, and Relax's under both their names: `TensorStructInfo`, later `TensorType`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ...graph import ANY, DEEPEST_TYPE, ELIDED, Dim, Type
from ...private.tvm import ffi
from .objects import (
    StructuralCache,
    class_name,
    device_name,
    dimension,
    dtype_name,
    plain,
    text,
    variable_name,
)

UNKNOWN = Type("other", text=ANY)


class Types:
    def __init__(self) -> None:
        self._cached = StructuralCache(self._convert)

    def read(self, tvm_type: Any) -> Type | None:
        return None if tvm_type is None else self._cached(tvm_type)

    def _convert(self, tvm_type: Any) -> Type | None:
        kind = class_name(tvm_type).removesuffix("StructInfo").removesuffix("Type")
        match kind:
            case "Incomplete":
                return None
            case "Tensor":
                shape, dtype = _shape(tvm_type, tvm_type.shape), dtype_name(tvm_type.dtype)
                # Relay's has no device, and asking for a field that is not there is slow.
                is_relay = type(tvm_type).__module__.startswith("tvm.ir.")
                device = None if is_relay else tvm_type.vdevice
                return Type("tensor", shape, dtype, placement=device_name(device) if device else "")
            case "DTensor":
                is_old = class_name(tvm_type).endswith("StructInfo")
                whole = self.read(tvm_type.tensor_sinfo if is_old else tvm_type.tensor_ty)
                placement = f"mesh {plain(tvm_type.device_mesh)}, {plain(tvm_type.placement)}"
                return replace(whole or UNKNOWN, placement=placement)
            case "Shape":
                return Type("shape", _shape(tvm_type, tvm_type.values))
            case "Tuple":
                return self._tuple(tvm_type, 0)
            case "Prim":
                return Type("other", text=dtype_name(tvm_type.dtype))
            case "Func":
                return Type("other", text=self._signature(tvm_type))
            case "TypeCall":
                name, arguments = self._spell([tvm_type.func]), self._spell(tvm_type.args)
                return Type("other", text=f"{name}[{arguments}]" if arguments else name)
            case "TypeVar" | "GlobalTypeVar":
                return Type("other", text=variable_name(tvm_type))
            case "RelayRef" | "Ref":
                return Type("other", text=f"Ref[{self._spell([tvm_type.value])}]")
            case "Any":
                return Type("other", text="Object")
        return Type("other", text=text(kind))

    def _tuple(self, tvm_type: Any, depth: int) -> Type:
        if not class_name(tvm_type).startswith("Tuple"):
            return self.read(tvm_type) or UNKNOWN
        if depth == DEEPEST_TYPE:
            return ELIDED
        fields = ffi().members(tvm_type.fields)
        return Type("tuple", fields=tuple(self._tuple(each, depth + 1) for each in fields))

    def _signature(self, function: Any) -> str:
        if hasattr(function, "arg_types"):
            params, result = function.arg_types, function.ret_type
        else:
            params, result = function.params, function.ret
        return f"fn({'…' if params is None else self._spell(params)}) → {self._spell([result])}"

    def _spell(self, tvm_types: Iterable[Any]) -> str:
        return ", ".join(_spelling(self.read(each) or UNKNOWN) for each in tvm_types)


def _shape(tvm_type: Any, sizes: Any) -> tuple[Dim, ...] | None:
    if class_name(sizes) == "ShapeExpr":
        sizes = sizes.values
    if class_name(sizes) == "Array":
        return tuple(map(dimension, ffi().members(sizes)))
    rank = int(tvm_type.ndim)
    return None if rank < 0 else (ANY,) * rank


def _spelling(value_type: Type) -> str:
    if value_type.kind == "tuple":
        return f"({', '.join(map(_spelling, value_type.fields))})"
    if value_type.kind == "other":
        return value_type.text
    name = "Shape" if value_type.kind == "shape" else value_type.dtype or "Tensor"
    return f"{name}[{'×'.join(map(str, value_type.shape))}]" if value_type.shape else name
