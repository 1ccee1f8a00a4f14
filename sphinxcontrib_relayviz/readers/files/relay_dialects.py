"""What TVM's printer writes, or once wrote, in a way that its parser does not take."""

import math
import re
from typing import Any

from ..common.faults import SourceError
from . import relay_attributes
from .relay_tokens import blank, code_of, line_of, substitute

_HEADER = '#[version = "0.0.5"]'
#: Brackets with up to three more levels in them.
_BRACKETS = r"\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*\)"
_DEVICE = f"VirtualDevice{_BRACKETS}"
_ANNOTATION = rf"(?:(?<=: )|(?<=-> ))(?:ref)?{_BRACKETS}"
#: Operands that the parser has no literal for. In a list of attributes, they are left alone.
_NUMBER = rf"(?<![\w%=.])(?:-?nanf(\d*)|{-(2**63)}i64)\b(?![^\[\]\n]*\])"


def in_parser_dialect(text: str) -> tuple[str, dict[str, list[Any]]]:
    """The text, with its lines where they were, and the objects that its `meta[...]` refer to."""
    text = _from_old_release(text)
    if "#[version" not in code_of(text):
        text = f"{_HEADER} {text}"
    if kernel := re.search(r"(?m)^@\S+ = primfn\(", code_of(text)):
        raise SourceError(
            "this is a lowered TIR function, which TVM cannot read back from Relay text: "
            "save the module with tvm.ir.save_json",
            line_of(text, kernel),
        )
    # No picture shows a variable's device, and the types of references can be inferred.
    text = substitute(rf"\{{virtual_device=(?:{_DEVICE}|[^{{}}]*)\}}", lambda _: "", text)
    text = substitute(
        _ANNOTATION, lambda t: "_" if "ref(" in t[0] else t[0].replace("\n", " "), text
    )
    if "#[metadata]" not in code_of(text):  # Then the names of symbolic sizes are lost.
        text = substitute(r"meta\[tir\.\w+\]\[\d+\]", lambda _: "?", text)
    devices: list[Any] = []
    numbers: list[Any] = []

    def device(found: re.Match[str]) -> str:
        devices.append(_virtual_device(found[0]))
        return f"meta[VirtualDevice][{len(devices) - 1}]"

    def number(found: re.Match[str]) -> str:
        from tvm import relay

        is_nan = found[1] is not None
        value, dtype = (math.nan, f"float{found[1] or 32}") if is_nan else (-(2**63), "int64")
        numbers.append(relay.const(value, dtype))
        return f"meta[Number][{len(numbers) - 1}]"

    text = substitute(_NUMBER, number, substitute(_DEVICE, device, text))
    text, attributes = relay_attributes.with_built_attributes(text)
    table = {"VirtualDevice": devices, "Number": numbers, relay_attributes.KEY: attributes}
    return text, {key: objects for key, objects in table.items() if objects}


def _from_old_release(text: str) -> str:
    """Up to TVM 0.7. Its metadata no longer loads, so constants go by their type comments."""
    if not (header := re.match(r"\s*(v0\.0\.\d)\b", code_of(text))):
        return text
    text = text[: header.start(1)] + blank(header[1]) + text[header.end() :]
    text = re.split(r"(?m)^METADATA:", text)[0]
    return substitute(r"(?m)^\s*?free_var [^;\n]*$", lambda found: f"{found[0].strip()};", text)


def _virtual_device(printed: str) -> Any:
    """Without its target, of which the print does not tell all."""
    import tvm

    settings = dict(
        re.findall(r"\b(device_type|virtual_device_id|memory_scope)='?([\w.-]+)", printed)
    )
    kind, number = int(settings.get("device_type", -1)), int(settings.get("virtual_device_id", -1))
    return tvm.target.VirtualDevice(
        tvm.runtime.Device(kind, number), memory_scope=settings.get("memory_scope", "")
    )
