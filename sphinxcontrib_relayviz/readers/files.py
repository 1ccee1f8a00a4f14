"""Model files that are not Python: Relay text, TVM's JSON, and ONNX."""

from __future__ import annotations

import codecs
import importlib.util
import json
import os
import re
import warnings
from pathlib import Path
from typing import Any

from . import is_drawable
from .faults import SourceError, cause
from .objects import class_name
from .quiet import captured_stderr
from .relay_text import parse_relay

__all__ = ["SourceError", "load"]


def load(path: str | os.PathLike[str]) -> Any:
    """The drawable value in a ``.relay``, ``.json`` or ``.onnx`` file, or raise SourceError."""
    file = Path(path)
    loader = _LOADERS.get(file.suffix.lower())
    if loader is None:
        raise SourceError(f"{file.name} is not a {' or '.join(_LOADERS)} file")
    try:
        return loader(file)
    except OSError as error:
        raise SourceError(f"cannot read {file.name}: {error.strerror or error}") from None


def _text(file: Path) -> str:
    data = file.read_bytes()
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SourceError(f"{file.name} is not UTF-8 text: save it as that", line) from None
    if not text.strip():
        raise SourceError(f"{file.name} is empty")
    return re.sub(r"\r\n?", "\n", text)


def _has_relay() -> bool:
    return importlib.util.find_spec("tvm.relay") is not None


def _load_relay(file: Path) -> Any:
    import tvm

    text = _text(file)
    if not _has_relay():
        raise SourceError(
            f"{file.name} is Relay text, but TVM {tvm.__version__} has no Relay: "
            "draw it in an environment with TVM 0.19 or earlier"
        )
    return parse_relay(text)


def _load_json(file: Path) -> Any:
    import tvm

    text = _text(file)
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise SourceError(f"not valid JSON: {error.msg}", error.lineno) from None
    if not isinstance(document, dict) or not {"root", "root_index"} & set(document):
        raise SourceError(f"{file.name} was not written by tvm.ir.save_json")
    # A class must be registered before its objects are loaded.
    importlib.import_module("tvm.relay" if _has_relay() else "tvm.relax")
    with captured_stderr() as written:
        try:
            value = tvm.ir.load_json(text)
        except Exception as error:
            about = document.get("attrs") or document.get("metadata")
            version = about.get("tvm_version") if isinstance(about, dict) else None
            origin = f", saved by TVM {version}" if version not in (None, tvm.__version__) else ""
            raise SourceError(
                f"TVM {tvm.__version__} cannot load {file.name}{origin}: {cause(error, written())}"
            ) from None
    if not is_drawable(value):
        raise SourceError(f"{file.name} holds {class_name(value)}, not a program to draw")
    return value


def _load_onnx(file: Path) -> Any:
    try:
        import onnx
    except ImportError:
        raise SourceError(f"{file.name} needs the onnx package: install it beside TVM") from None
    try:
        model = onnx.load(file)
    except OSError:
        raise
    except Exception as error:
        raise SourceError(f"cannot read {file.name} as ONNX: {cause(error)}") from None
    if not model.graph.output:
        raise SourceError(f"{file.name} holds no ONNX model")
    with captured_stderr() as written, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            home = "tvm.relay.frontend" if _has_relay() else "tvm.relax.frontend.onnx"
            return importlib.import_module(home).from_onnx(model)
        except Exception as error:
            reason = cause(error, written())
            if re.search(r"onnx\.mapping|'mapping'", reason):
                reason += '. This TVM needs an older onnx: install "onnx<1.19"'
            raise SourceError(f"TVM cannot import {file.name}: {reason}") from None


_LOADERS = {".relay": _load_relay, ".json": _load_json, ".onnx": _load_onnx}
