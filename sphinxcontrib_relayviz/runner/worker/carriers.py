"""Finds carriers: packages that hold a TVM of their own, and put it on the path when imported."""

import glob
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from .. import installs, states

#: Many packages have a backend called ``tvm``. Only TVM itself has this within it.
_MARK = "tvm/ir/__init__.py"
_IN_RECORD = re.compile(rf"^(?!tvm/)(\w+)/(?:[^,\n]*/)?{re.escape(_MARK)},", re.MULTILINE)
#: As in ``3rdparty/tvm/python/tvm``. A deeper search of a large checkout would be slow.
_MOST_FOLDERS_BETWEEN = 3


def carriers_among(packages: Iterable[str], search: Sequence[str]) -> Iterator[str]:
    """Those that are carriers. ``search`` has the project's own folders of modules."""
    folders = [each for each in (*search, *sys.path) if not states.is_installed(each)]
    for name in set(packages) - {"tvm", *sys.stdlib_module_names}:
        if name in _installed_carriers() or any(_holds_tvm(each, name) for each in folders):
            yield name


def installed_carrier() -> str:
    """The one that stands in where an interpreter has no TVM of its own. Empty if there is none."""
    return min(_installed_carriers(), default="")


@cache
def _installed_carriers() -> frozenset[str]:
    folders = filter(states.is_installed, sys.path)
    records = (installs.record(info) for each in folders for info in Path(each).glob("*.dist-info"))
    return frozenset(name for text in records if _MARK in text for name in _IN_RECORD.findall(text))


@cache
def _holds_tvm(folder: str, package: str) -> bool:
    inside = glob.escape(os.path.join(folder, package))
    depths = range(_MOST_FOLDERS_BETWEEN + 1)
    return any(glob.glob(os.path.join(inside, *"*" * depth, _MARK)) for depth in depths)
