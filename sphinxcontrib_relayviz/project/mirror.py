"""A private view of the file system, in which a build can write without harm."""

import os
import shutil
from pathlib import Path

# Data and videos are linked to, not copied.
_LARGEST_COPY = 1 << 20
# Whatever their size, as a build may write them again.
_GENERATED_KINDS = (".inc", ".ipynb", ".json", ".md", ".py", ".rst", ".txt", ".zip")
_SIGNS_OF_NO_SOURCES = ("pyvenv.cfg", ".buildinfo", "environment.pickle")


class Mirror:
    """Every real path has a twin under `root`: a symbolic link to it, until it is copied.

    So `../examples` and `../README.md` mean in the mirror what they mean outside.
    """

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        #: The real files whose twins are copies.
        self.copies: list[Path] = []
        self._opened: set[Path] = set()

    def twin(self, real: Path) -> Path:
        return self.root.joinpath(real.drive.strip(":\\"), *real.parts[1:])

    def real(self, path: Path) -> Path:
        """The file that a path inside or outside the mirror stands for."""
        path = path.resolve()
        if not path.is_relative_to(self.root):
            return path
        parts = path.relative_to(self.root).parts
        return Path(f"{parts[0]}:/", *parts[1:]) if self.root.drive else Path("/", *parts)

    def copy_tree(self, real: Path) -> None:
        """Make a folder private, but for what cannot be a source: builds, hidden folders."""
        for entry in self._open(real):
            path = Path(entry.path)
            if entry.is_symlink():
                self.twin(path).unlink()
                self.twin(path).symlink_to(self.twin(Path(os.path.realpath(path))))
            elif entry.is_dir():
                if _may_hold_sources(path) and path != self.root.parent:
                    self.copy_tree(path)
            else:
                self._copy(entry)

    def copy_files(self, real: Path) -> None:
        """Make a folder's own files private, but not its folders."""
        for entry in self._open(real):
            self._copy(entry)

    def _copy(self, entry: os.DirEntry[str]) -> None:
        if not entry.is_file() or not os.access(entry, os.R_OK):
            return  # Sphinx will complain, if it wants the file
        if entry.stat().st_size <= _LARGEST_COPY or entry.name.endswith(_GENERATED_KINDS):
            shutil.copy2(entry, self._vacate(Path(entry.path)))
            self.copies.append(Path(entry.path))

    def write(self, real: Path, content: bytes) -> None:
        self._vacate(real).write_bytes(content)

    def remove(self, real: Path) -> None:
        self._vacate(real)

    def _vacate(self, real: Path) -> Path:
        if real.parent not in self._opened:
            self._open(real.parent)
        twin = self.twin(real)
        twin.unlink(missing_ok=True)
        return twin

    def _open(self, folder: Path) -> list[os.DirEntry[str]]:
        """Make `folder`'s twin a folder of links to its entries, and return those."""
        try:
            entries = list(os.scandir(folder))
        except OSError:  # not ours to list, or still to be made
            entries = []
        if folder not in self._opened:
            if folder.parent != folder and folder.parent not in self._opened:
                self._open(folder.parent)
            twin = self.twin(folder)
            if twin.is_symlink():
                twin.unlink()
            twin.mkdir(parents=True, exist_ok=True)
            for entry in entries:
                os.symlink(entry.path, twin / entry.name)
            self._opened.add(folder)
        return entries


def _may_hold_sources(folder: Path) -> bool:
    if folder.name.startswith(".") or folder.name in ("node_modules", "__pycache__"):
        return False
    return not any(os.path.exists(folder / sign) for sign in _SIGNS_OF_NO_SOURCES)
