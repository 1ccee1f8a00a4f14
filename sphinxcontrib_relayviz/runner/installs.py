"""Tell one version of TVM, of a package or of our readers from another, without importing it."""

import json
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..cache.keys import key_of
from ..cache.stamps import source_stamp
from .states import content, is_installed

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
    """Changes with any of our code that has a say in what a saved graph holds."""
    data = "graph.py", "indexing.py", "saved.py"
    return source_stamp(*data, "readers", "private/tvm.py", "runner/worker/values.py")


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
        yield "".join(_python_files(_record(info)))


def _record(info: Path) -> list[str]:
    """A line for each file of an installed distribution, or else for each top-level module."""
    try:
        file = info / ("RECORD" if info.suffix == ".dist-info" else "top_level.txt")
        return file.read_text("utf-8", "replace").splitlines()
    except OSError:
        return []


def _python_files(record: list[str]) -> list[str]:
    return [line for line in record if ".py,sha" in line and line[0] != "."]


def installed_in(folder: str) -> dict[str, list[str]]:
    """For each top-level module there, the name, version and hash of its distributions."""
    found = defaultdict(list)
    for info in sorted(Path(folder).glob("*.*-info")):
        record = _record(info)
        stamp = f"{info.stem} {key_of(*_python_files(record))[:8]}"
        for module in {line.partition("/")[0].partition(".")[0] for line in record}:
            found[module].append(stamp)
    return found


def package_stamp(
    module: str, folders: Iterable[str], installed: Callable[[str], dict[str, list[str]]]
) -> str:
    """Empty if no distribution has it. ``installed`` is ``installed_in``, with a cache."""
    found = (installed(folder).get(module) for folder in folders if is_installed(folder))
    return ", ".join(next(filter(None, found), ()))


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
