"""``relayviz_capture_show``: while a gallery runs, TVM's own ``show`` methods give diagrams too.

It imports no TVM. A tutorial may have to set variables or import something else first.
"""

import sys
from collections.abc import Callable, Sequence
from functools import wraps
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ..errors import RelayvizError
from ..readers.series import read_series
from . import scraper
from .figure import Figure

#: The classes that define a ``show``, by their modules in TVM 0.19 to 0.27.
_CLASSES = {
    "tvm.runtime.script_printer": "Scriptable",
    "tvm.tir.schedule.schedule": "Schedule",
    "tvm.s_tir.schedule.schedule": "Schedule",
    "tvm.relax.base_py_module": "BasePyModule",
}


class _Capture(MetaPathFinder):
    """Wraps each of those methods, as soon as its module has been imported."""

    def __init__(self) -> None:
        self.originals: dict[Any, Callable[..., Any]] = {}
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
        owner: Any = getattr(module, _CLASSES.get(module.__name__, ""), None)
        if owner is None or owner in self.originals:
            return
        original = self.originals[owner] = owner.show

        @wraps(original)
        def show(value: Any, *arguments: Any, **options: Any) -> Any:
            # A schedule's method calls that of its module.
            is_inner, self._is_showing = self._is_showing, True
            try:
                result = original(value, *arguments, **options)
                if not is_inner:
                    _hold(value)
                return result
            finally:
                self._is_showing = is_inner

        owner.show = show


_capture = _Capture()


def begin(gallery_conf: object, script: object) -> None:
    """For the gallery's ``reset_modules``, which runs in whichever process runs the tutorial."""
    if _capture not in sys.meta_path:
        sys.meta_path.insert(0, _capture)
    for name in _CLASSES.keys() & sys.modules.keys():
        _capture.wrap(sys.modules[name])


def end() -> None:
    if _capture in sys.meta_path:
        sys.meta_path.remove(_capture)
    while _capture.originals:
        owner, original = _capture.originals.popitem()
        owner.show = original


def _hold(value: Any) -> None:
    """Every node of TVM can be shown. A type, a statement or an index is no program to draw."""
    import tvm

    value = getattr(value, "ir_mod", value)
    if isinstance(value, tvm.IRModule | tvm.ir.BaseFunc) or type(value).__name__ == "Schedule":
        try:
            scraper.hold(Figure(read_series(value), {}), is_captured=True)
        except RelayvizError as error:
            scraper.hold(error, is_captured=True)
