"""Loads the code that a command line names: a style callback, and idioms."""

from __future__ import annotations

import os
import pkgutil
import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..render.pipeline import StyleCallback


def load_callback(name: str) -> StyleCallback:
    """Load ``styles.py:function``, ``module:function`` or ``module.function``.

    Raises ValueError if that fails.
    """
    file, _, function = name.rpartition(":")
    if name.endswith(".py"):
        raise ValueError(f"name a function too, as in {name}:style")
    with _loading(name, file):
        is_script = file.endswith(".py")
        found = runpy.run_path(file).get(function) if is_script else pkgutil.resolve_name(name)
    if not callable(found):
        raise ValueError(f"{name} is not a function")
    callback: StyleCallback = found
    return callback


def load_idioms(name: str) -> None:
    """Run a ``.py`` file, or import a module, that registers idioms. Raises ValueError."""
    from ..views.registry import registrations

    with _loading(name, name):
        if name.endswith(".py"):
            runpy.run_path(name)
        else:
            import_module(name)
    if not registrations():
        raise ValueError(f"{name} does not call register_idiom")


@contextmanager
def _loading(name: str, file: str) -> Iterator[None]:
    """Make the neighbours of the user's code importable, and turn its faults into ValueError."""
    # The folder stays on the path, since a callback may import its neighbours when it is called.
    sys.path.append(os.path.abspath(os.path.dirname(file) if file.endswith(".py") else os.curdir))
    try:
        with redirect_stdout(sys.stderr):
            yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        places = [f" at line {frame.lineno}" for frame in frames if frame.filename == file]
        cause = f"{type(error).__name__}{''.join(places[-1:])}: {error}"
        raise ValueError(f"cannot load {name}: {cause}") from None
