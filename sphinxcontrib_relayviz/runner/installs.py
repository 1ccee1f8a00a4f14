"""Tell one TVM from another, and one version of our readers from another, without importing."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ..cache.keys import key_of
from ..cache.stamps import source_stamp
from .states import content

_VERSION_FILES = ("__init__.py", "_version.py", "libinfo.py", "_ffi/libinfo.py")
_FIND_TVM = """
import sys
sys.path[:1] = sys.argv[1:]
import importlib.util, os
spec = importlib.util.find_spec("tvm")
sys.stdout.buffer.write(b"\\0" + os.fsencode(spec and spec.origin or "") + b"\\0")
"""


def readers_stamp() -> str:
    """Changes with any of our code that has a say in what a saved graph holds."""
    return source_stamp("graph.py", "saved.py", "readers", "runner/worker/values.py")


def tvm_stamp(origin: str) -> str:
    """Changes when the TVM whose ``__init__.py`` is at ``origin`` does. Empty for no TVM."""
    if not origin:
        return ""
    package = Path(origin).parent
    versions = [content(str(package / name)) for name in _VERSION_FILES]
    return key_of(*versions, *(list(_wheels(package.parent)) or _checkout(package)))


def _wheels(site: Path) -> Iterator[str]:
    """What is installed as TVM and its FFI, in terms that are the same on each platform."""
    with suppress(OSError):
        for name in sorted(os.listdir(site)):
            if "tvm" in name.lower() and name.endswith(".dist-info"):
                yield name
                with suppress(OSError):
                    lines = (site / name / "RECORD").read_text("utf-8", "replace").splitlines()
                    yield "".join(line for line in lines if ".py,sha" in line and line[0] != ".")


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


def guess_tvm(python: str, sys_path: Sequence[str]) -> str:
    """Where that interpreter most likely finds TVM, from the layout of its folders."""
    search = [*sys_path, *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    if python == sys.executable:
        search += sys.path
    else:
        prefix = Path(python).parent.parent
        search += map(
            str, [*prefix.glob("lib/python3*/site-packages"), prefix / "Lib/site-packages"]
        )
    origins = (os.path.join(folder, "tvm", "__init__.py") for folder in search)
    return next(filter(os.path.isfile, origins), "")


def ask_for_tvm(python: str, sys_path: Sequence[str]) -> str:
    """Where it really does: slower, but right for shims, wrappers and editable installs."""
    import subprocess

    try:
        answer = subprocess.run(
            [python, "-c", _FIND_TVM, *sys_path],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
        )
        return os.fsdecode(answer.stdout.split(b"\0")[-2])
    except (OSError, IndexError, subprocess.TimeoutExpired):
        return ""
