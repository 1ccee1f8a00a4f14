"""Tell one version of TVM, of a package or of our readers from another, without importing it."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..cache.keys import key_of
from ..cache.stamps import source_stamp
from .states import content, is_installed, tree

_VERSION_FILES = ("__init__.py", "_version.py", "libinfo.py", "_ffi/libinfo.py")
_FIND_IMPORTS = """
import sys
sys.path[:1] = sys.argv[1:]
import importlib.util, json
spec = importlib.util.find_spec("tvm")
print("", json.dumps([spec and spec.origin or "", sys.path]), "", sep="\\0")
"""


class Imports(NamedTuple):
    """Where an interpreter finds what it imports."""

    #: TVM's ``__init__.py``. Empty for no TVM.
    tvm: str
    folders: Sequence[str]


def readers_stamp() -> str:
    """Changes with any of our code that has a say in what an entry of the graph cache holds."""
    data = "graph.py", "indexing.py", "saved.py"
    return source_stamp(*data, "operators", "readers", "private/tvm.py", "runner/worker")


def tvm_stamp(origin: str) -> str:
    """Changes when the TVM whose ``__init__.py`` is at ``origin`` does. Empty for no TVM."""
    if not origin:
        return ""
    package = Path(origin).parent
    versions = [content(str(package / name)) for name in _VERSION_FILES]
    return key_of(*versions, *(list(_wheels(package.parent)) or _checkout(package)))


def _wheels(site: Path) -> Iterator[str]:
    """What is installed as TVM and its FFI, in terms that are the same on each platform."""
    for info in sorted(site.glob("*[tT][vV][mM]*.dist-info")):
        yield info.name
        yield _python_files(record(info))


def record(info: Path) -> str:
    """A line for each file of an installed distribution, or else for each top-level module."""
    try:
        file = info / ("RECORD" if info.suffix == ".dist-info" else "top_level.txt")
        return file.read_text("utf-8", "replace")
    except OSError:
        return ""


def _python_files(files: str) -> str:
    return "".join([line for line in files.split("\n") if ".py,sha" in line and line[0] != "."])


class Packages:
    """Tells the versions of installed packages apart. It reads each folder and record once."""

    def __init__(self) -> None:
        self._contents, self._record = cache(_contents), cache(record)
        self._hash = cache(lambda info: key_of(_python_files(self._record(info)))[:8])
        self._stamp_in = cache(self._read_stamp)

    def stamp(self, module: str, folders: Iterable[str], expected: str = "") -> str:
        """The name, version and hash of what provides this top-level module. Empty if none does.

        ``expected`` is an earlier stamp. It only says whose records to read first.
        """
        holding = (folder for folder in folders if module in self._contents(folder).modules)
        return next((self._stamp_in(module, folder, expected) for folder in holding), "")

    def _read_stamp(self, module: str, folder: str, expected: str) -> str:
        infos, starts = self._contents(folder).infos, [f"\n{module}{end}" for end in "/.\n"]

        def provides(name: str) -> bool:
            files = f"\n{self._record(Path(folder, name))}\n"
            return any(start in files for start in starts)

        # Most are named after their module, and then the other records need not be read.
        alike = [name for name in infos if module.lower() in name.lower()]
        earlier = [name for name in infos if f"{name.rpartition('.')[0]} " in expected]
        for tried in (alike, earlier, infos):
            if found := [Path(folder, name) for name in tried if provides(name)]:
                return ", ".join(f"{info.stem} {self._hash(info)}" for info in found)
        stem = os.path.join(folder, module)  # It was copied there by hand.
        return key_of(content(f"{stem}.py"), tree(stem))


class _Contents(NamedTuple):
    """The top-level modules in a folder, and the names of its distributions' folders."""

    modules: set[str]
    infos: list[str]


def _contents(folder: str) -> _Contents:
    """Empty unless packages are installed there."""
    names = sorted(os.listdir(folder)) if is_installed(folder) and os.path.isdir(folder) else []
    infos = [name for name in names if name.endswith("-info")]
    return _Contents({name.partition(".")[0] for name in names}, infos)


def _checkout(package: Path) -> Iterator[str]:
    """A TVM built from source changes all the time, and its version does not."""
    builds = [package, package.parent.parent / "build", package.parent.parent / "build/lib"]
    if library_path := os.environ.get("TVM_LIBRARY_PATH"):
        builds.append(Path(library_path))
    libraries = [file for folder in builds for file in folder.glob("*tvm*.*")]
    for file in sorted([*package.rglob("*.py"), *libraries]):
        with suppress(OSError):
            status = file.stat()
            yield f"{file.name} {status.st_size} {status.st_mtime_ns}"


def guess_imports(python: str, sys_path: Sequence[str]) -> Imports:
    """Where that interpreter most likely finds them, from the layout of its folders."""
    search = [*sys_path, *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    if python == sys.executable:
        search += sys.path
    else:
        prefix = Path(python).parent.parent
        search += map(
            str, [*prefix.glob("lib/python3*/site-packages"), prefix / "Lib/site-packages"]
        )
    origins = (os.path.join(folder, "tvm", "__init__.py") for folder in search)
    return Imports(next(filter(os.path.isfile, origins), ""), search)


def ask_for_imports(python: str, sys_path: Sequence[str]) -> Imports:
    """Where it really does: slower, but right for shims, wrappers and editable installs."""
    import subprocess

    try:
        answer = subprocess.run(
            [python, "-c", _FIND_IMPORTS, *sys_path],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
        )
        return Imports(*json.loads(answer.stdout.split(b"\0")[-2]))
    except (OSError, IndexError, ValueError, subprocess.TimeoutExpired):
        return Imports("", ())
