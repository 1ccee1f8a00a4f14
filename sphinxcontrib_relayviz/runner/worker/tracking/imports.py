"""Notes the modules that a snippet imports, and where it looks for them."""

import ast
import marshal
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType

from ....cache.atomic import write_atomically
from ....cache.keys import key_of
from ... import installs, states
from .record import Record
from .rewriting import report_arguments


class Imports:
    def __init__(self, record: Record, scratch: str) -> None:
        self._record, self._callers = record, record.callers
        self._scratch = scratch
        self._own_path = list(sys.path)
        #: The top-level modules that were looked for, and whether the author's code did so.
        self._wanted: dict[str, bool] = {}
        self._packages = installs.Packages()

    def install(self) -> dict[str, Callable[..., None]]:
        """Returns a function for each audit event that it needs."""
        sys.meta_path.insert(0, self)
        cached_code = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            # Bytecode would hide the source from us, and miss an edit within the same second.
            if path := self._record.trackable(loader.path):
                self._record.depend_on(path)
                return self._compiled(loader.get_data(loader.path), loader.path)
            return cached_code(loader, name)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]
        return {"import": self._note_extension}

    def note_loaded(self, names: Iterable[str]) -> None:
        """Depend on modules that were imported before the hooks were in place."""
        for name in names:
            if (package := name.partition(".")[0]) not in sys.stdlib_module_names:
                self._wanted.setdefault(package, False)
                file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
                if isinstance(file, str) and os.path.isabs(file):
                    self._note_extension(name, file)

    def note_search(self, name: str) -> str:
        """Depend on which of the project's files the author's ``import name`` finds. Returns it."""
        record = self._record
        with record.paused():
            found = states.locate(name, record.search, record.root)
        if not record.is_made(os.path.normpath(os.path.join(record.root, found))):
            record.seen.setdefault("modules", {}).setdefault(name, found)
        return found

    def packages(self) -> dict[str, str]:
        """The stamp of each installed package that was imported, or that the author did without."""
        packages = {}
        for name, by_author in list(self._wanted.items()):
            if by_author or name in sys.modules:
                stamp = self._packages.stamp(name, self._own_path)
                if stamp or name not in sys.modules:
                    packages[name] = stamp
        return packages

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        """Finds nothing. It notes where an import looks, as a new file there would change it."""
        record = self._record
        if record.is_paused or (path is None and name in sys.stdlib_module_names):
            return
        if name == "tvm":
            self._note_tvm()
        if path is None:
            by_author = self._callers.author_called("importlib")
            if not by_author or self.note_search(name) == states.ABSENT:
                self._wanted[name] = by_author or self._wanted.get(name, False)
            if not by_author:
                return
            path = [each for each in sys.path if each not in {*self._own_path, *record.search}]
        for folder in filter(None, map(record.trackable, path)):
            stem = os.path.join(folder, name.rpartition(".")[2])
            record.depend_on(stem, "probes")
            record.depend_on(f"{stem}.py", "probes")

    def _note_tvm(self) -> None:
        """A package may carry a TVM, and put it on the path only now."""
        with self._record.paused():
            spec = PathFinder.find_spec("tvm")
        if spec and spec.origin and not self._callers.tvm_folder:
            self._callers.tvm_folder = os.path.dirname(spec.origin)
            # An installed one is in its package's stamp.
            if not states.is_installed(spec.origin):
                self._record.depend_on(spec.origin, "carried")

    def _note_extension(self, name: str, file: object, *_: object) -> None:
        """The audit event has a file's name only for an extension module."""
        if path := self._record.trackable(file):
            self._record.depend_on(path)

    def _compiled(self, source: bytes, path: str) -> CodeType:
        """The rewritten module. The first job of a build to import it leaves it for the others."""
        kept = Path(self._scratch, key_of(path, source.decode("latin-1")))
        with self._record.paused():
            with suppress(OSError):
                code: CodeType = marshal.loads(kept.read_bytes())
                return code
            tree = ast.parse(source, path)
            report_arguments(tree)
            code = compile(tree, path, "exec", dont_inherit=True)
            with suppress(OSError):
                write_atomically(kept, marshal.dumps(code))
        return code
