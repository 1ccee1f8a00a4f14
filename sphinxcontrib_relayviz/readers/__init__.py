"""TVM object -> Graph. Runs in the model's interpreter: the standard library and TVM alone.

Importing this package does not import TVM.
"""

from collections.abc import Callable, Mapping
from typing import Any

from .. import saved
from ..errors import RelayvizError
from ..graph import Graph
from . import vendors  # noqa: F401  Importing it registers them.
from .common.modules import graph_ir, is_module
from .common.objects import class_name, text
from .common.vendor import vendor
from .common.weights import mark_weights
from .grids import reader as grids
from .importers import ImportSettings, import_model, is_importable
from .omitted import with_omitted_constants
from .patterns import reader as patterns
from .relax import reader as relax
from .relay import reader as relay
from .te import reader as te
from .tir import reader as tir

__all__ = ["ImportSettings", "imported", "is_accessory", "is_drawable", "read", "register_reader"]

Reader = Callable[[Any], Any]

_registered: dict[type, Reader] = {}


def register_reader(cls: type, reader: Reader) -> None:
    """Draw instances of ``cls`` and its subclasses as ``reader(instance)``.

    The reader returns a `Graph`, or anything else that can be drawn, such as an IRModule.
    """
    if not isinstance(cls, type) or not callable(reader):
        raise TypeError("register_reader takes a class, then a function of one of its instances")
    _registered[cls] = reader


def is_drawable(value: Any) -> bool:
    """Whether `read` takes such a value. Runs no reader."""
    if _has_params(value):
        value = value[0]
    is_known = isinstance(value, Graph) or is_importable(value) or vendor().holds_kernel(value)
    return bool(is_known or _registered_reader(value) or _own_reader(value))


def is_accessory(value: Any) -> bool:
    """Whether it can be drawn, but usually serves a program: a layout, a pattern, a model file."""
    makes_programs = is_importable(value) or vendor().holds_kernel(value)
    return makes_programs or grids.accepts(value) or patterns.accepts(value)


def imported(value: Any, settings: ImportSettings) -> Any:
    """An ExportedProgram or a ModelProto as a `(mod, params)` pair, and anything else as it is.

    `read` takes those too, but would import them at each call, and with no shapes.
    """
    is_ours = is_importable(value) and not _registered_reader(value)
    return import_model(value, settings) if is_ours else value


def read(value: Any, params: Mapping[str, Any] | None = None) -> Graph:
    """The graph of a drawable value. The keys of ``params`` name the inputs that are weights."""
    program, weights = unwrap(value, params)
    if isinstance(program, Graph):
        try:
            saved.check(program)
        except (TypeError, ValueError) as error:
            raise RelayvizError(f"this Graph cannot be drawn: {error}") from None
        return program
    reader = _own_reader(program)
    if reader is None:
        raise RelayvizError(_refusal(program))
    graph: Graph = reader(program)
    if graph.ir not in ("relay", "relax"):
        return graph
    return mark_weights(with_omitted_constants(graph), weights)


def unwrap(value: Any, params: Mapping[str, Any] | None = None) -> tuple[Any, frozenset[str]]:
    """The program inside pairs and registered types, and the names given for its weights."""
    names = _weight_names(params or {})
    applied: set[Reader] = set()
    while True:
        # Each runs once, so a reader may return another instance of its own class.
        if (reader := _registered_reader(value)) and reader not in applied:
            applied.add(reader)
            given, value = value, reader(value)
            if not is_drawable(value):
                raise RelayvizError(
                    f"the reader registered for {class_name(given)} returned "
                    f"{class_name(value)}: it must return a Graph, or a value that can be drawn"
                )
        elif is_importable(value):
            value = import_model(value, ImportSettings())
        elif vendor().holds_kernel(value):
            value = vendor().kernel_in(value)
        elif _has_params(value):
            value, names = value[0], names | _weight_names(value[1])
        else:
            return value, names


def _registered_reader(value: Any) -> Reader | None:
    return next(filter(None, map(_registered.get, type(value).__mro__)), None)


def _own_reader(value: Any) -> Reader | None:
    # First, since on TVM 0.27 a TE tensor is an expression too.
    if te.accepts(value):
        return te.read
    if grids.accepts(value):
        return grids.read
    if patterns.accepts(value):
        return patterns.read
    if ir := graph_ir(value):
        return relay.read if ir == "relay" else relax.read
    return tir.read if tir.accepts(value) else None


def _has_params(value: Any) -> bool:
    """A `(mod, params)` pair, or what `export_tvm` returns: a third part lists extern modules."""
    if not isinstance(value, tuple | list) or len(value) not in (2, 3):
        return False
    program, params = value[:2]
    if isinstance(params, list):
        is_params = all(isinstance(each, tuple) and len(each) == 2 for each in params)
    else:
        is_params = params is None or isinstance(params, Mapping) or class_name(params) == "Map"
    return is_params and bool(is_module(program) or graph_ir(program))


def _weight_names(params: Any) -> frozenset[str]:
    names = (name for name, _ in params) if isinstance(params, list) else params or ()
    return frozenset(map(text, names))


def _refusal(value: Any) -> str:
    if is_module(value):
        return "this IRModule has no functions to draw"
    if any(base.__module__ == "torch.nn.modules.module" for base in type(value).__mro__):
        return f"cannot draw {class_name(value)} itself: draw torch.export.export(model, inputs)"
    if hasattr(value, "export_tvm"):
        return f"cannot draw {class_name(value)} itself: draw the result of its export_tvm(spec)"
    return (
        f"cannot draw a value of type {class_name(value)}. Give an IRModule, a (mod, params) pair, "
        "a Relay or Relax function or expression, a TE tensor or schedule, "
        "a TIR function or schedule, a layout or an IndexMap, a dataflow pattern, "
        "a torch ExportedProgram or an ONNX ModelProto"
    )
