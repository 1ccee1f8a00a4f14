"""ONNX models, through the importer of whichever TVM is installed."""

import importlib
import math
import re
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..common.constants import MOST_ELEMENTS
from ..common.faults import SourceError, cause
from ..common.modules import has_relay
from ..common.quiet import captured_stderr

#: The operators whose later operands are weights, however small.
_LAYER = re.compile(r"Conv(Transpose)?|Gemm|MatMul|PRelu|\w+Normalization")


def load_onnx(file: Path) -> Any:
    model = _parse(file)
    with captured_stderr() as written, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        names = _make_weights_inputs(model)
        if names:
            # Some converters need a weight's values, and then get the model as it was saved.
            with suppress(Exception):
                return _convert(model), dict.fromkeys(names)
            model = _parse(file)
        try:
            return _convert(model)
        except Exception as error:
            reason = cause(error, written())
            if re.search(r"onnx\.mapping|'mapping'", reason):
                reason += '. This TVM needs an older onnx: install "onnx<1.19"'
            raise SourceError(f"TVM cannot import {file.name}: {reason}") from None


def _parse(file: Path) -> Any:
    try:
        import onnx
    except ImportError:
        raise SourceError(f"{file.name} needs the onnx package: install it beside TVM") from None
    try:
        model = onnx.load(str(file))
    except OSError:
        raise
    except Exception as error:
        raise SourceError(f"cannot read {file.name} as ONNX: {cause(error)}") from None
    if not model.graph.output:
        raise SourceError(f"{file.name} holds no ONNX model")
    return model


def _make_weights_inputs(model: Any) -> list[str]:
    """As inputs they keep their names. Shapes and other small values stay constants."""
    import onnx

    graph, types = model.graph, onnx.TensorProto
    real = (types.FLOAT, types.FLOAT16, types.DOUBLE, types.BFLOAT16)
    declared = {each.name for each in graph.input}
    learned = {name for n in graph.node if _LAYER.fullmatch(n.op_type) for name in n.input[1:]}
    weights = [
        (index, each.name, each.data_type, list(each.dims))
        for index, each in enumerate(graph.initializer)
        if each.data_type in real and (math.prod(each.dims) > MOST_ELEMENTS or each.name in learned)
    ]
    for _, name, dtype, shape in weights:
        if name not in declared:
            graph.input.append(onnx.helper.make_tensor_value_info(name, dtype, shape))
    for index, *_ in reversed(weights):
        del graph.initializer[index]
    return [name for _, name, *_ in weights]


def _convert(model: Any) -> Any:
    if has_relay():
        return importlib.import_module("tvm.relay.frontend").from_onnx(model)[0]
    importer = importlib.import_module("tvm.relax.frontend.onnx")
    return importer.from_onnx(model, sanitize_input_names=False)
