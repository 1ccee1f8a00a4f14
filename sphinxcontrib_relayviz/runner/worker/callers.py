"""Tells from the stack whether it is the author's code that wants a file, or a library's."""

import inspect
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import FrameType

from .. import states

_OUR_OWN = os.path.dirname(__file__)
_STANDARD_LIBRARY = os.path.dirname(os.__file__)
_PACKAGE = str(Path(__file__).parents[2])
#: Modules that look at files only on their caller's behalf.
_GO_BETWEENS = ("genericpath", "glob", "os", "pathlib", "pkgutil", "shutil")


class Callers:
    def __init__(self, tvm_folder: str) -> None:
        self._libraries = states.prefixes([_STANDARD_LIBRARY, _PACKAGE, tvm_folder])

    def is_authors(self, file: str) -> bool:
        """True for the code of a snippet, or of a module that is not installed."""
        return not (file.startswith(("<", *self._libraries)) or states.is_installed(file))

    def author_called(self, *go_betweens: str) -> bool:
        """Whether the author's code called, itself or through these modules alone."""
        caller = next((frame for frame in _stack() if _module(frame) not in go_betweens), None)
        return caller is not None and self.is_authors(caller.f_code.co_filename)

    def author_wants(self, path: str) -> bool:
        """Whether the author's code asks for it, or gave it or its folder to a library."""
        if self.author_called(*_GO_BETWEENS):
            return True
        called: FrameType | None = None
        for frame in _stack():
            if self.is_authors(frame.f_code.co_filename):
                named = states.prefixes(map(states.absolute, _arguments(called)))
                return os.path.join(path, "").startswith(named)
            if _module(frame) == "importlib":
                break
            called = frame
        return False


def _stack() -> Iterator[FrameType]:
    """Innermost first, from the caller of our hooks."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_filename.startswith(_OUR_OWN):
        frame = frame.f_back
    while frame:
        yield frame
        frame = frame.f_back


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", "")).partition(".")[0]


def _arguments(frame: FrameType | None) -> Iterator[object]:
    """Those that may be paths, also inside a list, ``*args`` or ``**kwargs``."""
    if frame is None:
        return
    names, star, double_star, values = inspect.getargvalues(frame)
    for value in map(values.get, filter(None, (*names, star, double_star))):
        if type(value) is dict:
            value = list(value.values())
        for each in value[:100] if isinstance(value, list | tuple) else [value]:
            if isinstance(each, str | Path) and each:
                yield each
