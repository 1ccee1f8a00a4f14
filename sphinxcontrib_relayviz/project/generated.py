"""Tells the files that a build generates from those that people write."""

import filecmp
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .git import Repository
from .mirror import Mirror
from .wanted import PAGE_SUFFIXES, wanted_pages


class GeneratedFiles:
    """The files that the build writes or git ignores, by their real paths."""

    def __init__(self, mirror: Mirror, repository: Repository, source_dir: Path) -> None:
        self.repository = repository
        #: The pages that git ignores, and that the build neither makes again nor asks for.
        self.withheld: set[Path] = set()
        self._mirror, self._source_dir = mirror, source_dir
        self._stamps: dict[Path, tuple[int, int] | None] = {}
        self._rewritten: set[Path] = set()

    def __contains__(self, path: object) -> bool:
        assert isinstance(path, Path)
        return self.is_made_by_build(path) or self.repository.ignores(path)

    def is_made_by_build(self, path: Path) -> bool:
        return path in self._rewritten or not os.path.exists(path)

    @contextmanager
    def as_in_a_fresh_clone(self) -> Iterator[None]:
        """Let Sphinx start as in a fresh clone, and note which pages it generates.

        conf.py and extensions generate pages while Sphinx starts. Beforehand, the pages that git
        ignores are removed from the mirror. Every other page gains an empty line for the time
        being, because a generator such as autosummary does not touch a file that is up to date.
        """
        copies, twin = list(self._mirror.copies), self._mirror.twin
        pages = {path for path in copies if self._is_page(path)}
        ignored = set(filter(self.repository.ignores, pages))
        for path in ignored:
            twin(path).unlink()
        for path in pages - ignored:
            twin(path).chmod(0o600)
            with twin(path).open("ab") as file:
                file.write(b"\n")
        self._stamps = {path: self._stamp(path) for path in copies}
        yield
        self.note_changes()
        self.withheld = ignored - self._rewritten
        for path in pages - self.withheld:
            # With its old date, a page that came out the same is not read again for `--doctrees`.
            if path not in self._rewritten or (
                twin(path).is_file() and filecmp.cmp(path, twin(path), shallow=False)
            ):
                shutil.copy2(path, twin(path))
                self._stamps[path] = self._stamp(path)

    def restore_wanted(self, root_doc: str) -> None:
        """Put back the withheld pages that the project asks for. They still count as generated."""
        if not self.withheld:
            return
        folder = self._mirror.twin(self._source_dir)
        walked = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
        present = [path for path in walked if path.suffix in PAGE_SUFFIXES and path.is_file()]
        absent = {self._mirror.twin(path): path for path in self.withheld}
        for twin in wanted_pages(folder, root_doc, present, absent):
            shutil.copy2(absent[twin], twin)
            self._stamps[absent[twin]] = self._stamp(absent[twin])
            self.withheld.remove(absent[twin])

    def add(self, paths: Iterable[Path]) -> None:
        """Count files as generated that the build did not need to write."""
        self._rewritten.update(paths)

    def note_changes(self) -> None:
        """Count each file that has been written in the mirror so far as generated."""
        stamps = self._stamps.items()
        self._rewritten.update(path for path, stamp in stamps if self._stamp(path) != stamp)

    def _is_page(self, path: Path) -> bool:
        # sphinx-gallery would not make a page again while its script's checksum lies beside it.
        return (
            path.suffix in PAGE_SUFFIXES
            and path.is_relative_to(self._source_dir)
            and not os.path.exists(path.with_suffix(".py.md5"))
        )

    def _stamp(self, path: Path) -> tuple[int, int] | None:
        try:
            status = self._mirror.twin(path).stat()
        except FileNotFoundError:
            return None
        return status.st_mtime_ns, status.st_ctime_ns
