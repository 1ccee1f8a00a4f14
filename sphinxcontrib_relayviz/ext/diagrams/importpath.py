"""Finds what conf.py added to ``sys.path``: blocks may import from there, in any interpreter."""

import os
import site
import sys
from contextlib import suppress
from pathlib import Path


def added_by_conf(confdir: Path) -> list[str]:
    """The folders that conf.py added to ``sys.path``.

    They are all its entries but those that this interpreter starts with, which another interpreter
    must not see.
    """
    standard = os.path.dirname(os.__file__)
    packages = [*site.getsitepackages(), site.getusersitepackages()]
    libraries = tuple(os.path.join(folder, "") for folder in (standard, *packages))
    given = [*os.environ.get("PYTHONPATH", "").split(os.pathsep), *_in_pth_files(packages)]
    # Remove only one copy of each. If conf.py added the same folder again, that copy stays.
    entries = [entry for entry in sys.path if isinstance(entry, str)][::-1]
    for own in (*_launch_folder(), *map(os.path.abspath, filter(None, given))):
        with suppress(ValueError):
            entries.remove(own)
    paths = (os.path.abspath(os.path.join(confdir, entry)) for entry in reversed(entries))
    return [
        path
        for path in dict.fromkeys(paths)
        if not os.path.join(path, "").startswith(libraries)
        and os.path.dirname(path) != os.path.dirname(standard)
        and os.path.exists(path)
    ]


def _launch_folder() -> list[str]:
    if getattr(sys.flags, "safe_path", False) or sys.flags.isolated or not sys.argv:
        return []
    if getattr(sys.modules["__main__"], "__spec__", None):
        return [os.getcwd()]
    return [""] if sys.argv[0] in ("", "-c") else [os.path.dirname(os.path.realpath(sys.argv[0]))]


def _in_pth_files(folders: list[str]) -> list[str]:
    found = []
    for folder in folders:
        with suppress(OSError):
            for name in os.listdir(folder):
                if name.endswith(".pth"):
                    lines = Path(folder, name).read_text("utf-8", "replace").splitlines()
                    found += [os.path.join(folder, line.strip()) for line in lines if line.strip()]
    return found
