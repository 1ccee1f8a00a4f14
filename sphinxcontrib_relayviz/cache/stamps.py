"""Hashes of our own source, so that no cache entry outlives the code that made it."""

from pathlib import Path

from .keys import key_of

_PACKAGE = Path(__file__).parent.parent
_SUFFIXES = (".py", ".css", ".js", ".json")


def source_stamp(*names: str) -> str:
    """A hash of these files and folders of the package, with all their subfolders."""
    files = []
    for path in (_PACKAGE / name for name in names):
        files += sorted(path.rglob("*"), key=Path.as_posix) if path.is_dir() else [path]
    return key_of(*(file.read_text("utf-8") for file in files if file.suffix in _SUFFIXES))
