"""Attributes that TVM's parser cannot build from their print, which we build for it."""

import ast
import itertools
import re
from typing import Any

from ..common.faults import SourceError, cause
from .relay_tokens import TENSOR_TYPE, blank, code_of, line_of, type_comment

#: Operators that declare no class for their attributes, or the wrong one. Then two special cases.
_CLASSES = {
    "annotation.cast_hint": "CastHint",
    "annotation.compiler_begin": "Compiler",
    "annotation.compiler_end": "Compiler",
    "annotation.with_funcid": "WithFuncId",
    "cumprod": "Scanop",
    "cumsum": "Scanop",
    "dft": "DFT",
    "dyn.expand_dims": "DynExpandDims",
    "nn.avg_pool2d_grad": "AvgPool2D",
    "nn.contrib_dense_pack": "DensePack",
    "nn.dilate": "Dilate",
    "scatter_elements": "ScatterElements",
    "scatter_nd": "ScatterND",
    "stft": "Stft",
    "trilu": "Trilu",
    "unique": "Unique",
    "vision.all_class_non_max_suppression": "AllClassNonMaximumSuppression",
    "vision.get_valid_counts": "GetValidCounts",
    "vision.non_max_suppression": "NonMaximumSuppression",
    "vision.proposal": "Proposal",
    "vision.regular_non_max_suppression": "RegularNonMaximumSuppression",
    "vision.roi_align": "ROIAlign",
    "vision.roi_pool": "ROIPool",
    "arange": "Arange",
    "split": "Split",
}
_CALL = re.compile(rf"(?<![\w.%@])({'|'.join(map(re.escape, _CLASSES))})\(")
_NUMBER = re.compile(r"(-?\d[\d.]*(?:e[+-]?\d+)?)([fi]?)(\d*)")
#: The parser takes attributes from the table only under such a key.
KEY = "relay.attrs.Rebuilt"


def with_built_attributes(text: str) -> tuple[str, list[Any]]:
    """The text with references in place of such attributes, and what they refer to."""
    code = code_of(text)
    built: list[Any] = []
    edits = []
    for call in _CALL.finditer(code):
        operands, start, end = _parts(code, call.end())
        written = text[start:end]
        is_plain = call[1] in ("arange", "split") and "meta[" not in written
        if start == end or is_plain or "attrs_type_key" in written:
            continue
        try:
            built.append(_attributes(call[1], operands, written, type_comment(text, end + 1)))
        except Exception as error:
            reason = f"cannot read the attributes of {call[1]}: {cause(error)}"
            raise SourceError(reason, line_of(text, call)) from None
        edits.append(
            (start, end, f"meta[{KEY}][{len(built) - 1}]{blank(written).replace(' ', '')}")
        )
    for start, end, reference in sorted(edits, reverse=True):
        text = text[:start] + reference + text[end:]
    return text, built


def _parts(code: str, position: int) -> tuple[list[str], int, int]:
    """A call's operands, and where its attributes start and end."""
    operands: list[str] = []
    depth, start = 0, None
    for found in re.compile(r"[][(){},]|\w+=(?![=>])").finditer(code, position):
        if found[0] in "([{":
            depth += 1
        elif found[0] in ")]}":
            if (depth := depth - 1) < 0:
                return operands, start or found.start(), found.start()
        elif depth == 0 and start is None and found[0] == ",":
            operands.append(code[position : found.start()].strip())
            position = found.end()
        elif depth == 0:
            start = start or found.start()
    return operands, position, position


def _attributes(operator: str, operands: list[str], written: str, result_type: str) -> Any:
    import tvm

    python = re.sub(r"meta\[[\w.]+\]\[\d+\]|%\w+", "...", written)
    python = re.sub(r'("[^"]*")|' + _NUMBER.pattern, lambda each: each[1] or each[2], python)
    call = ast.parse(f"f({python})", mode="eval").body
    assert isinstance(call, ast.Call)
    fields = {each.arg or "": ast.literal_eval(each.value) for each in call.keywords}
    if operator == "arange":
        fields.update(zip(("start", "stop", "step"), map(_bound, operands), strict=True))
    elif operator == "split":
        fields["indices_or_sections"] = _cuts(fields, result_type)
    return tvm.ir.make_node(f"relay.attrs.{_CLASSES[operator]}Attrs", **fields)


def _bound(operand: str) -> Any:
    """`arange` repeats its operands as attributes, and has a known length if they are numbers."""
    from tvm import relay

    if not (number := _NUMBER.fullmatch(operand)):
        return relay.var("bound")
    kind = float if number[2] == "f" else int
    return relay.const(kind(number[1]), f"{kind.__name__}{number[3] or 32}")


def _cuts(fields: dict[str, Any], result_type: str) -> int | list[int]:
    """The print leaves out where a `split` cuts, but the type of its result tells."""
    parts = [found[1].split(", ") for found in TENSOR_TYPE.finditer(result_type)]
    sizes = [part[fields.get("axis", 0)] for part in parts]
    if sizes and not isinstance(fields["indices_or_sections"], list):
        return len(sizes)
    if not sizes or not all(map(str.isdecimal, sizes[:-1])):
        raise ValueError("they were left out. Save the text with mod.astext(show_meta_data=True)")
    return list(itertools.accumulate(map(int, sizes[:-1])))
