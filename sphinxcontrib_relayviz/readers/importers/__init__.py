"""Models of other frameworks, through TVM's own importers, with their names kept.

Nothing here imports torch or onnx before it is given one of their objects.
"""

import sys
from typing import Any

from .from_onnx import import_onnx
from .from_torch import import_torch
from .sizes import ImportSettings

__all__ = ["ImportSettings", "import_model", "is_importable"]


def is_importable(value: Any) -> bool:
    return _is_onnx(value) or _is_instance(value, "torch.export", "ExportedProgram")


def import_model(model: Any, settings: ImportSettings) -> tuple[Any, dict[str, None]]:
    """An ExportedProgram or a ModelProto as a module, and the names of its weights."""
    return (import_onnx if _is_onnx(model) else import_torch)(model, settings)


def _is_onnx(value: Any) -> bool:
    return _is_instance(value, "onnx", "ModelProto")


def _is_instance(value: Any, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))
