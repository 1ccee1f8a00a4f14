"""Model files that are not Python: Relay text, TVM's JSON, ONNX and torch's exports."""

import importlib
import json
import os
import re
from pathlib import Path
from typing import Any

from .. import is_drawable
from ..common.faults import SourceError, cause
from ..common.modules import has_relay, is_module
from ..common.objects import class_name
from ..common.quiet import captured_stderr
from ..importers import ImportSettings
from ..importers.from_onnx import import_onnx
from ..importers.from_torch import import_archive
from .relay_text import parse_relay

__all__ = ["SourceError", "load"]


def load(path: str | os.PathLike[str], settings: ImportSettings | None = None) -> Any:
    """The drawable value in a ``.relay``, ``.json``, ``.onnx`` or ``.pt2`` file."""
    file = Path(path)
    loader = _LOADERS.get(file.suffix.lower())
    if loader is None:
        raise SourceError(f"{file.name} is not a {' or '.join(_LOADERS)} file")
    try:
        return loader(file, settings or ImportSettings())
    except OSError as error:
        raise SourceError(f"cannot read {file.name}: {error.strerror or error}") from None


def _text(file: Path) -> str:
    try:
        text = file.read_text(json.detect_encoding(file.read_bytes()))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SourceError(f"{file.name} is not UTF-8 text: save it as that", line) from None
    if not text.strip():
        raise SourceError(f"{file.name} is empty")
    return text


def _load_relay(file: Path, _: ImportSettings) -> Any:
    import tvm

    text = _text(file)
    if not has_relay():
        raise SourceError(
            f"{file.name} is Relay text, but TVM {tvm.__version__} has no Relay: "
            "draw it in an environment with TVM 0.19 or earlier"
        )
    return parse_relay(text)


def _load_json(file: Path, _: ImportSettings) -> Any:
    import tvm

    text = _text(file)
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise SourceError(f"not valid JSON: {error.msg}", error.lineno) from None
    if not isinstance(document, dict) or not {"root", "root_index"} & set(document):
        raise SourceError(f"{file.name} was not written by tvm.ir.save_json")
    # A class must be registered before its objects are loaded.
    importlib.import_module("tvm.relay" if has_relay() else "tvm.relax")
    with captured_stderr() as written:
        try:
            value = tvm.ir.load_json(text)
        except Exception as error:
            about = document.get("attrs") or document.get("metadata")
            version = about.get("tvm_version") if isinstance(about, dict) else None
            origin = f", saved by TVM {version}" if version not in (None, tvm.__version__) else ""
            # The place that TVM gives is within one value, and not in the file.
            reason = re.sub(r"Error at Line \d+, around \^`.*`, ", "", cause(error, written()))
            raise SourceError(
                f"TVM {tvm.__version__} cannot load {file.name}{origin}: {reason}"
            ) from None
    if is_module(value) and value.functions is None:
        raise SourceError(f"{file.name} is damaged: its module has no table of functions")
    if not is_drawable(value):
        raise SourceError(f"{file.name} holds {class_name(value)}, not a program to draw")
    return value


def _load_onnx(file: Path, settings: ImportSettings) -> Any:
    onnx = _package("onnx", file)
    with file.open("rb") as opened:
        try:
            model = onnx.load(opened, "protobuf", load_external_data=False)
        except Exception as error:
            raise SourceError(f"cannot read {file.name} as ONNX: {cause(error)}") from None
    return import_onnx(model, settings, file.name, file.parent)


def _load_torch(file: Path, settings: ImportSettings) -> Any:
    _package("torch", file)
    return import_archive(file, settings)


def _package(name: str, file: Path) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise SourceError(f"{file.name} needs the {name} package: install it beside TVM") from None


_LOADERS = {".relay": _load_relay, ".json": _load_json, ".onnx": _load_onnx, ".pt2": _load_torch}
