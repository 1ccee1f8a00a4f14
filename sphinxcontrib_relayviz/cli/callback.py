"""Loads the style callback that a command line names."""

from __future__ import annotations

import os
import pkgutil
import runpy
import sys
import traceback
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..render.pipeline import StyleCallback


def load_callback(name: str) -> StyleCallback:
    """``styles.py:function``, ``module:function`` or ``module.function``. Raises ValueError."""
    file, _, function = name.rpartition(":")
    is_script = file.endswith(".py")
    if name.endswith(".py"):
        raise ValueError(f"name a function too, as in {name}:style")
    # For good: the callback may import its neighbours when it is called.
    sys.path.append(os.path.abspath(os.path.dirname(file) if is_script else os.curdir))
    try:
        with redirect_stdout(sys.stderr):
            found = runpy.run_path(file).get(function) if is_script else pkgutil.resolve_name(name)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        places = [f" at line {frame.lineno}" for frame in frames if frame.filename == file]
        cause = f"{type(error).__name__}{''.join(places[-1:])}: {error}"
        raise ValueError(f"cannot load {name}: {cause}") from None
    if not callable(found):
        raise ValueError(f"{name} is not a function")
    callback: StyleCallback = found
    return callback
