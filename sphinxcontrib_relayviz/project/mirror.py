"""A private view of the file system, in which a build can write without harm."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

# Data and videos are linked to, not copied.
_LARGEST_COPY = 1 << 20
# Files of these kinds are copied whatever their size, since a build may write them again.
_GENERATED_KINDS = (".inc", ".ipynb", ".json", ".md", ".py", ".rst", ".txt", ".zip")
_SIGNS_OF_NO_SOURCES = ("pyvenv.cfg", ".buildinfo", "environment.pickle")


class Mirror:
    """Every real path has a twin under `root`: a symbolic link to it, until it is copied.

    So `../examples` and `../README.md` mean in the mirror what they mean outside.

    Windows lets few users make symbolic links. Without them, the files of the ``project`` folder
    have copies as their twins, and no other file has one.
    """

    def __init__(self, root: Path, project: Path) -> None:
        self.root, self._project = root.resolve(), project
        self.can_link = _can_link(self.root.with_name("link"))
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
        """Copy a folder into the mirror, except for builds, hidden folders and environments."""
        for entry in self._open(real):
            path = Path(entry.path)
            if entry.is_symlink():
                if not self.can_link:
                    continue  # Its twin is a copy already.
                self.twin(path).unlink()
                self.twin(path).symlink_to(self.twin(Path(os.path.realpath(path))))
            elif entry.is_dir():
                if _may_hold_sources(path) and path != self.root.parent:
                    self.copy_tree(path)
            else:
                self._copy(entry)

    def copy_files(self, real: Path) -> None:
        """Copy a folder's own files into the mirror, but not its subfolders."""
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
        if folder.parent != folder and self._opened.isdisjoint((folder, folder.parent)):
            self._open(folder.parent)
        # Where nothing can be linked, opening the parent has opened this folder too.
        if folder not in self._opened:
            twin = self.twin(folder)
            if twin.is_symlink():
                twin.unlink()
            twin.mkdir(parents=True, exist_ok=True)
            self._opened.add(folder)
            for entry in entries:
                self._stand_in_for(Path(entry.path), twin / entry.name)
        return entries

    def _stand_in_for(self, real: Path, twin: Path) -> None:
        if self.can_link:
            os.symlink(real, twin)
        elif not real.is_relative_to(self._project) or self.root.is_relative_to(real):
            return
        elif not real.is_dir():
            with suppress(OSError):  # Sphinx will complain, if it wants the file.
                shutil.copy2(real, twin)
        elif _may_hold_sources(real) and not real.parent.resolve().is_relative_to(real.resolve()):
            self._open(real)


def _can_link(spare: Path) -> bool:
    try:
        os.symlink(spare.parent, spare)
    except OSError:
        return False
    spare.unlink()
    return True


def _may_hold_sources(folder: Path) -> bool:
    if folder.name.startswith(".") or folder.name in ("node_modules", "__pycache__"):
        return False
    return not any(os.path.exists(folder / sign) for sign in _SIGNS_OF_NO_SOURCES)
