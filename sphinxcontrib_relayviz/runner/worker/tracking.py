"""Record what a snippet learns from files, so that the cache knows when its graph is stale."""

import functools
import glob
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from .. import installs, states
from .callers import Callers

#: What is here is never a model's input.
_SYSTEM = states.prefixes(("/dev", "/etc", "/proc", "/run", "/sys"))
#: Libraries keep their settings and caches here, and under ``~/.*`` and the interpreter's prefix.
_MACHINE = ("/usr/lib", "/usr/share", "/var/cache")
_ACCESS = {"readable": os.R_OK, "writable": os.W_OK, "executable": os.X_OK}


class Tracker:
    """Install it only in a process that ends with its job: an audit hook stays for good."""

    def __init__(self, root: str, scratch: str, tvm_folder: str) -> None:
        #: Where the running snippet finds the project's modules.
        self.search: Sequence[str] = ()
        self._root = root
        self._callers = Callers(tvm_folder)
        self.is_authors = self._callers.is_authors
        machine = (*states.prefixes([*_MACHINE, sys.prefix]), os.path.expanduser(f"~{os.sep}."))
        self._machine = tuple(each for each in machine if not root.startswith(each))
        self._own_path = set(sys.path)
        #: What the job has made itself is no input to it.
        self._made = {scratch}
        self._seen: dict[str, dict[str, str]] = {}
        #: The top-level modules that were looked for, and whether the author's code did so.
        self._imports: dict[str, bool] = {}
        self._installed = functools.cache(installs.installed_in)
        self._thread = threading.local()

    def inputs(self) -> dict[str, dict[str, str]]:
        inputs = {section: dict(seen) for section, seen in self._seen.items()}
        with self.paused():
            for name, by_author in self._imports.items():
                if by_author or name in sys.modules:
                    stamp = installs.package_stamp(name, sys.path, self._installed)
                    # One that the author's code did without counts too: it may be installed later.
                    if stamp or name not in sys.modules:
                        inputs.setdefault("packages", {})[name] = stamp
        return inputs

    def install(self) -> None:
        sys.addaudithook(self._audit)
        sys.meta_path.insert(0, self)
        # These raise no audit event.
        self._watch(os.path, "exists lexists isfile isdir", self._note_probe)
        self._watch(Path, "exists is_file is_dir", self._note_probe)
        self._watch(os.path, "getsize", self._note_size)
        self._watch(os, "stat lstat", self._note_size)
        self._watch(Path, "stat", self._note_size)
        self._watch(os, "access", self._note_access)
        self._watch(os, "readlink", self._note_link)
        cached_code = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            # Bytecode would hide the source from us, and miss an edit within the same second.
            if path := self._trackable(loader.path):
                self.depend_on(path)
                return loader.source_to_code(loader.get_data(loader.path), loader.path)
            return cached_code(loader, name)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]

    @contextmanager
    def paused(self) -> Iterator[None]:
        before, self._thread.paused = self._is_paused(), True
        try:
            yield
        finally:
            self._thread.paused = before

    def depend_on(self, path: str, section: str = "files") -> None:
        with self.paused():
            name = states.name_of(path, self._root)
            if not self._is_made(path) and name not in self._seen.get(section, ()):
                self._seen.setdefault(section, {})[name] = states.OBSERVERS[section](path)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        """Finds nothing. It notes where an import looks, as a new file there would change it."""
        if self._is_paused() or (path is None and name in sys.stdlib_module_names):
            return
        if path is None:
            by_author = self._callers.author_called("importlib")
            with self.paused():
                found = states.locate(name, self.search, self._root) if by_author else states.ABSENT
            if found == states.ABSENT:
                self._imports[name] = by_author or self._imports.get(name, False)
            if not by_author:
                return
            if not self._is_made(os.path.normpath(os.path.join(self._root, found))):
                self._seen.setdefault("modules", {}).setdefault(name, found)
            path = [each for each in sys.path if each not in {*self._own_path, *self.search}]
        for folder in filter(None, map(self._trackable, path)):
            stem = os.path.join(folder, name.rpartition(".")[2])
            self.depend_on(stem, "probes")
            self.depend_on(f"{stem}.py", "probes")

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._note_open(*arguments)
        elif event in ("tempfile.mkdtemp", "tempfile.mkstemp"):
            self._note_made(arguments[0])
        elif event == "os.rename" and self._is_made(states.absolute(arguments[0])):
            self._note_made(arguments[1])
        elif event in ("os.listdir", "os.scandir"):
            self._note_if_wanted(arguments[0] or ".", "folders")
        elif event == "pathlib.Path.glob" and not self._is_paused():
            self._note_glob(*arguments)
        elif event == "import" and (path := self._trackable(arguments[1])):
            self.depend_on(path)  # It has a file's name only for an extension module.

    def _watch(self, owner: object, names: str, note: Callable[..., None]) -> None:
        def watched(function: Callable[..., Any]) -> Callable[..., Any]:
            @functools.wraps(function)
            def noting(*arguments: Any, **options: Any) -> Any:
                if arguments and not self._is_paused() and options.get("dir_fd") is None:
                    note(*arguments, **options)
                return function(*arguments, **options)

            # The standard library asks these sets what a function can do.
            for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
                if function in able:
                    able.add(noting)
            return noting

        for name in names.split():
            setattr(owner, name, watched(getattr(owner, name)))

    def _note_open(self, given: object, mode: str | None, flags: int) -> None:
        if flags & (os.O_TRUNC | os.O_EXCL):
            if states.presence(states.absolute(given)) != "folder":  # `tempfile` seems to open one.
                self._note_made(given)
        elif not flags & os.O_WRONLY and (path := self._trackable(given)):
            if (kind := states.presence(path)) == "file":
                in_project = path.startswith(states.prefixes([self._root, *self.search]))
                is_plain = in_project or not path.startswith(self._machine)
            # Without a mode it is `os.open`, whose names may be relative to a folder's descriptor.
            elif kind == states.ABSENT and mode and not os.path.basename(path).startswith("<"):
                is_plain = self._is_in_root(path)  # Elsewhere, libraries try many places.
            else:
                return
            if is_plain or self._callers.author_wants(path):
                self.depend_on(path)

    def _note_probe(self, given: object, **_: object) -> None:
        self._note_if_wanted(given, "probes")

    def _note_size(self, given: object, **_: object) -> None:
        # Libraries mostly ask in passing, and sizes differ with a checkout's line ends.
        if self._callers.author_called():
            self._note_if_wanted(given, "sizes")

    def _note_access(self, given: object, mode: int, **_: object) -> None:
        if self._callers.author_called():
            for section in [name for name, bit in _ACCESS.items() if mode & bit] or ["probes"]:
                self._note_if_wanted(given, section)

    def _note_link(self, given: object, **_: object) -> None:
        """Once a link is resolved, what is opened no longer shows the way there."""
        if (path := self._trackable(given)) and self._is_in_root(path):
            self.depend_on(path, "links")

    def _note_glob(self, folder: Path, pattern: object) -> None:
        """A part with no wildcard is looked up, not listed, and Python 3.13 does that unseen."""
        parts = Path(str(pattern)).parts
        for index, part in enumerate(parts):
            if not glob.has_magic(part):
                with self.paused():
                    parents = list(folder.glob(os.path.join(*parts[:index]))) if index else [folder]
                for parent in parents:
                    self._note_probe(parent / part)

    def _note_if_wanted(self, given: object, section: str) -> None:
        if (path := self._trackable(given)) and self._callers.author_wants(path):
            self.depend_on(path, section)

    def _note_made(self, given: object) -> None:
        if path := states.absolute(given):
            self._made.add(path)

    def _is_made(self, path: str) -> bool:
        while path not in self._made:
            path, last = os.path.split(path)
            if not last:
                return False
        return True

    def _trackable(self, given: object) -> str:
        """Its absolute path. Empty for what is installed, is the system's, or is no path."""
        if self._is_paused():
            return ""
        with self.paused():
            path = states.absolute(given)
        if f"{os.sep}__pycache__" in path or not self.is_authors(os.path.join(path, "")):
            return ""
        return path if self._is_in_root(path) or not path.startswith(_SYSTEM) else ""

    def _is_in_root(self, path: str) -> bool:
        return path.startswith(os.path.join(self._root, ""))

    def _is_paused(self) -> bool:
        return getattr(self._thread, "paused", False)
