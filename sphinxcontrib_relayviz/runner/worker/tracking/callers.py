"""Tells from the stack whether it is the author's code that wants something, or a library's."""

import inspect
import os
import sys
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from types import FrameType

from ... import states

_HOOKS = os.path.dirname(__file__)
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_PACKAGE = str(Path(__file__).parents[3]) + os.sep
#: Modules that look at files only on their caller's behalf.
FILE_HELPERS = ("genericpath", "glob", "os", "pathlib", "pkgutil", "shutil")


class Callers:
    def __init__(self) -> None:
        #: The folder of the package ``tvm``, once it is known. Its code is never the author's.
        self.tvm_folder = ""

    def is_authors(self, file: str) -> bool:
        """True for the code of a snippet, or of a module that is not installed."""
        is_library = file.startswith(("<", _STANDARD_LIBRARY, _PACKAGE))
        return not (is_library or states.is_installed(file) or self.is_tvms(file))

    def is_tvms(self, file: str) -> bool:
        return bool(self.tvm_folder) and file.startswith(self.tvm_folder + os.sep)

    def runs_authors_code(self, frame: FrameType) -> bool:
        """An option's expression has no file, but it runs in the snippet's namespace."""
        is_main = frame.f_globals is vars(sys.modules["__main__"]) and not is_ours(frame)
        return is_main or self.is_authors(frame.f_code.co_filename)

    def author_called(self, *helpers: str) -> bool:
        """Whether the author's code called, itself or through these modules alone."""
        frame = caller(*helpers)
        return frame is not None and self.runs_authors_code(frame)

    def library_is_importing(self) -> bool:
        """Whether the running code is that of a library's import, and no call of the author's."""
        of_libraries = takewhile(lambda frame: not self.runs_authors_code(frame), stack())
        return "importlib" in map(package_of, of_libraries)

    def author_wants(self, path: str) -> bool:
        """Whether the author's code asks for the path, or gave it or its folder to a library."""
        if self.author_called(*FILE_HELPERS):
            return True
        called: FrameType | None = None
        for frame in stack():
            if self.runs_authors_code(frame):
                named = states.prefixes(map(states.absolute, _arguments(called)))
                return os.path.join(path, "").startswith(named)
            if package_of(frame) == "importlib":
                break
            called = frame
        return False


def stack() -> Iterator[FrameType]:
    """The running frames but for those of our hooks, innermost first."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if not frame.f_code.co_filename.startswith(_HOOKS):
            yield frame
        frame = frame.f_back


def caller(*helpers: str) -> FrameType | None:
    """The innermost frame that is in none of these modules."""
    return next((frame for frame in stack() if package_of(frame) not in helpers), None)


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", "")).partition(".")[0]


def is_ours(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(_PACKAGE)


def _arguments(frame: FrameType | None) -> Iterator[object]:
    """The frame's arguments that may be paths, also inside a list, ``*args`` or ``**kwargs``."""
    if frame is None:
        return
    names, star, double_star, values = inspect.getargvalues(frame)
    for value in map(values.get, filter(None, (*names, star, double_star))):
        if type(value) is dict:
            value = list(value.values())
        for each in value[:100] if isinstance(value, list | tuple) else [value]:
            if isinstance(each, str | Path) and each:
                yield each
