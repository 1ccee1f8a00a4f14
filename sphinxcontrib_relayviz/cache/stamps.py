"""Hashes of our own source, so that no cache entry outlives the code that made it."""

import hashlib
import os
from collections.abc import Iterator

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_SUFFIXES = (".py", ".css", ".js", ".json")


def source_stamp(*names: str) -> str:
    """A hash of these files and folders of the package, with all their subfolders."""
    digest = hashlib.sha256()
    for name in names:
        for path in _sources(os.path.join(_PACKAGE, name)):
            with open(path, "rb", buffering=0) as file:
                digest.update(file.readall().replace(b"\r", b"") + b"\0")
    return digest.hexdigest()[:32]


def _sources(path: str) -> Iterator[str]:
    """The source files at or under a path. ``Path.rglob`` would take several times as long."""
    if path.endswith(_SUFFIXES):
        yield path
    elif not path.endswith("__pycache__") and os.path.isdir(path):
        for name in sorted(os.listdir(path)):
            yield from _sources(f"{path}{os.sep}{name}")
