"""Record what a snippet learns from files, so that the cache knows when its graph is stale."""

import functools
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from .. import states

_STANDARD_LIBRARY = os.path.dirname(os.__file__)
_PACKAGE = str(Path(__file__).parents[2])
_SYSTEM = ("/dev", "/etc", "/proc", "/run", "/sys", "/usr/lib", "/usr/share", "/var/cache")
#: Modules that look at files on their caller's behalf.
_GO_BETWEENS = ("genericpath", "glob", "os", "pathlib", "shutil")
_PROBES = ((os.path, ("exists", "isfile", "isdir")), (Path, ("exists", "is_file", "is_dir")))


def _prefixes(folders: Iterable[str]) -> tuple[str, ...]:
    return tuple(os.path.join(folder, "") for folder in folders if folder)


class Tracker:
    """Install it only in a process that ends with its job: an audit hook stays for good."""

    def __init__(self, root: str, scratch: str, tvm_folder: str) -> None:
        #: Where the running snippet finds the project's modules.
        self.search: Sequence[str] = ()
        self._root = root
        self._libraries = _prefixes([_STANDARD_LIBRARY, _PACKAGE, tvm_folder])
        machine = (*_prefixes([*_SYSTEM, sys.prefix]), os.path.join(os.path.expanduser("~"), "."))
        self._machine = tuple(each for each in machine if not root.startswith(each))
        #: What the job has made itself is no input to it.
        self._made = {scratch}
        self._seen: dict[str, dict[str, str]] = {}
        self._thread = threading.local()

    def inputs(self) -> dict[str, dict[str, str]]:
        return {section: dict(seen) for section, seen in self._seen.items()}

    def install(self) -> None:
        sys.addaudithook(self._audit)
        sys.meta_path.insert(0, self)
        for owner, names in _PROBES:  # These raise no audit event.
            for name in names:
                setattr(owner, name, self._noting(getattr(owner, name)))
        cached_code = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            # Bytecode would hide the source from us, and miss an edit within the same second.
            if self._is_tracked(os.path.abspath(loader.path)):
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
        name = states.relative(path, self._root)
        if not self._is_made(path) and name not in self._seen.get(section, ()):
            with self.paused():
                self._seen.setdefault(section, {})[name] = states.OBSERVERS[section](path)

    def is_authors(self, file: str) -> bool:
        """True for the code of a snippet, or of a module that is not installed."""
        return not (file.startswith(("<", *self._libraries)) or states.is_installed(file))

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        """Finds nothing. It notes where an import looks, as a new file there would change it."""
        if self._is_paused():
            return
        if path is not None:
            for folder in path:
                stem = os.path.join(folder, name.rpartition(".")[2])
                self._note("probes", stem)
                self._note("probes", f"{stem}.py")
        elif name not in sys.stdlib_module_names and self._author_asked("importlib"):
            found = states.locate(name, self.search, self._root)
            if not self._is_made(os.path.normpath(os.path.join(self._root, found))):
                self._seen.setdefault("modules", {}).setdefault(name, found)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._note_open(*arguments)
        elif event in ("tempfile.mkdtemp", "tempfile.mkstemp"):
            self._note_made(arguments[0])
        elif event == "os.rename" and self._is_made(_absolute(arguments[0])):
            self._note_made(arguments[1])
        elif event in ("os.listdir", "os.scandir") and self._author_asked():
            self._note("folders", arguments[0] or ".")
        elif event == "import":  # It has a file's name only for an extension module.
            self._note("files", arguments[1])

    def _note_open(self, given: object, mode: str | None, flags: int) -> None:
        if flags & (os.O_TRUNC | os.O_EXCL):
            if states.presence(_absolute(given)) != "folder":  # As `tempfile` seems to open one.
                self._note_made(given)
        # Without a mode it is `os.open`, whose names may be relative to a folder's descriptor.
        elif not flags & os.O_WRONLY and (mode or states.presence(_absolute(given)) == "file"):
            self._note("files", given)

    def _noting(self, probe: Callable[..., bool]) -> Callable[..., bool]:
        @functools.wraps(probe)
        def noting(*arguments: Any, **options: Any) -> bool:
            if arguments and self._author_asked():
                self._note("probes", arguments[0])
            return probe(*arguments, **options)

        return noting

    def _note(self, section: str, given: object) -> None:
        if self._is_paused() or not (path := _absolute(given)) or not self._is_tracked(path):
            return
        # Libraries try many places, and open a folder only to work in it.
        is_file = states.presence(path) == "file"
        if section != "files" or is_file or self._is_missed(path):
            self.depend_on(path, section)

    def _is_missed(self, path: str) -> bool:
        if states.presence(path) != states.ABSENT or os.path.basename(path).startswith("<"):
            return False
        return path.startswith(os.path.join(self._root, "")) or self._author_asked()

    def _note_made(self, given: object) -> None:
        if path := _absolute(given):
            self._made.add(path)

    def _is_made(self, path: str) -> bool:
        while path not in self._made:
            path, last = os.path.split(path)
            if not last:
                return False
        return True

    def _is_tracked(self, path: str) -> bool:
        if not self.is_authors(os.path.join(path, "")) or f"{os.sep}__pycache__" in path:
            return False
        project = _prefixes([self._root, *self.search])
        return path.startswith(project) or not path.startswith(self._machine)

    def _is_paused(self) -> bool:
        return getattr(self._thread, "paused", False)

    def _author_asked(self, *go_betweens: str) -> bool:
        frame: FrameType | None = sys._getframe()
        while frame and (
            frame.f_globals is globals()
            or frame.f_globals.get("__name__", "").partition(".")[0] in _GO_BETWEENS + go_betweens
        ):
            frame = frame.f_back
        return frame is not None and self.is_authors(frame.f_code.co_filename)


def _absolute(given: Any) -> str:
    """Empty for what is no path, such as a descriptor."""
    try:
        return os.path.abspath(os.fsdecode(given))
    except (OSError, TypeError, ValueError):
        return ""
