"""``relayviz_capture_show``: while a gallery runs, TVM's own ``show`` gives diagrams too.

So does a tutorial's ``print`` of a program. This module imports no TVM, since a tutorial may have
to set variables or import something else first.
"""

import linecache
import re
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any

from ..errors import RelayvizError
from ..readers.series import read_series
from . import scraper
from .figure import Figure

#: The methods that give a program's text, and so may be what a ``print`` prints.
_TEXT_METHODS = ("__str__", "script", "astext")
#: By module in TVM 0.19 to 0.27, a class and those of its methods that are wrapped.
_CLASSES = {
    "tvm.runtime.script_printer": ("Scriptable", ("show",)),
    "tvm.tir.schedule.schedule": ("Schedule", ("show",)),
    "tvm.s_tir.schedule.schedule": ("Schedule", ("show",)),
    "tvm.relax.base_py_module": ("BasePyModule", ("show",)),
    "tvm.ir.module": ("IRModule", _TEXT_METHODS),
    "tvm.relay.function": ("Function", _TEXT_METHODS),
    "tvm.relax.expr": ("Function", _TEXT_METHODS),
    "tvm.tir.function": ("PrimFunc", _TEXT_METHODS),
    "tvm.tirx.function": ("PrimFunc", _TEXT_METHODS),
}


class _Capture(MetaPathFinder):
    """Wraps each of those methods, as soon as its module has been imported."""

    def __init__(self) -> None:
        #: By class and name, each method that is wrapped. None for one that was inherited.
        self.originals: dict[tuple[Any, str], Callable[..., Any] | None] = {}
        self._is_showing = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _CLASSES:
            return None
        specs = (each.find_spec(name, path, target) for each in sys.meta_path if each is not self)
        spec = next(filter(None, specs), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_wrap(module: ModuleType) -> None:
                execute(module)
                self.wrap(module)

            vars(spec.loader)["exec_module"] = execute_and_wrap
        return spec

    def wrap(self, module: ModuleType) -> None:
        class_name, methods = _CLASSES[module.__name__]
        owner = getattr(module, class_name, None)
        for name in methods if owner else ():
            if hasattr(owner, name) and (owner, name) not in self.originals:
                self.originals[owner, name] = vars(owner).get(name)
                setattr(owner, name, self._capturing(getattr(owner, name), name == "show"))

    def _capturing(self, original: Callable[..., Any], is_show: bool) -> Callable[..., Any]:
        @wraps(original)
        def method(value: Any, *arguments: Any, **options: Any) -> Any:
            # These methods call each other, and so does our reader.
            is_inner, self._is_showing = self._is_showing, True
            try:
                result = original(value, *arguments, **options)
                if not is_inner and (is_show or _is_printing(sys._getframe(1))):
                    _hold(value)
                return result
            finally:
                self._is_showing = is_inner

        return method


def _is_printing(caller: FrameType) -> bool:
    """Whether the tutorial's own code is at a line that prints."""
    is_tutorial = caller.f_globals is vars(sys.modules["__main__"])
    line = linecache.getline(caller.f_code.co_filename, caller.f_lineno)
    return is_tutorial and bool(re.search(r"\bprint\(", line))


_capture = _Capture()


def begin(gallery_conf: object, script: object) -> None:
    """Start capturing. The gallery calls this in whichever process runs the tutorial."""
    if _capture not in sys.meta_path:
        sys.meta_path.insert(0, _capture)
    for name in _CLASSES.keys() & sys.modules.keys():
        _capture.wrap(sys.modules[name])


def end() -> None:
    """Stop capturing, and put TVM's own methods back."""
    if _capture in sys.meta_path:
        sys.meta_path.remove(_capture)
    while _capture.originals:
        (owner, name), original = _capture.originals.popitem()
        if original is None:
            delattr(owner, name)
        else:
            setattr(owner, name, original)


def _hold(value: Any) -> None:
    """Keep a value that TVM showed for the scraper, if it is a module, function or schedule."""
    import tvm

    value = getattr(value, "ir_mod", value)
    if isinstance(value, tvm.IRModule | tvm.ir.BaseFunc) or type(value).__name__ == "Schedule":
        try:
            scraper.hold(Figure(read_series(value), {}), is_captured=True)
        except RelayvizError as error:
            scraper.hold(error, is_captured=True)
