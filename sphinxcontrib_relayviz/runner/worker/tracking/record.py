"""What a job is known to depend on so far, and what it has made itself."""

import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ... import states
from .callers import FILE_HELPERS, Callers, caller, package_of

#: Libraries look here for what describes the machine, as they do under the interpreter's prefix.
#: So a file here counts only if the author's code wants it.
_MACHINE = (
    *("/dev", "/etc", "/lib", "/lib64", "/proc", "/run", "/sys"),
    *("/usr/lib", "/usr/lib64", "/usr/share", "/var/cache", "/var/run"),
)
#: Ordinary storage, within those.
_STORAGE = ("/dev/shm/", "/run/media/", "/run/shm/")
_SOURCE_READERS = ("inspect", "linecache")


class Record:
    def __init__(self, root: str) -> None:
        self.root = root
        self.callers = Callers()
        #: Where the running snippet finds the project's modules.
        self.search: Sequence[str] = ()
        #: For each section of a cache entry, the state of each name in it.
        self.seen: dict[str, dict[str, str]] = {}
        #: What the job has made itself is no input to it.
        self.made: set[str] = set()
        #: The status of each path when it was first handed to a call, which may have written it.
        self.handed: dict[str, str] = {}
        #: Whether any path was named from the working folder.
        self.used_working_folder = False
        self._thread = threading.local()
        machine = states.prefixes([*_MACHINE, sys.prefix, sys.base_prefix])
        self._machine = tuple(each for each in machine if not root.startswith(each))

    @property
    def is_paused(self) -> bool:
        return getattr(self._thread, "paused", False)

    @contextmanager
    def paused(self, is_paused: bool = True) -> Iterator[None]:
        """What this thread does while paused is our own doing, and no hook notes it."""
        before, self._thread.paused = self.is_paused, is_paused
        try:
            yield
        finally:
            self._thread.paused = before

    def depend_on(self, path: str, section: str = "files") -> None:
        with self.paused():
            name = states.name_of(path, self.root)
            if not self.is_made(path) and name not in self.seen.get(section, ()):
                self.seen.setdefault(section, {})[name] = states.OBSERVERS[section](path)

    def note_handed(self, path: str) -> None:
        with self.paused():
            self.handed.setdefault(path, states.status(path))

    def note_made(self, given: object) -> None:
        if path := self.absolute(given):
            self.made.add(path)

    def is_made(self, path: str) -> bool:
        if path in self.handed and self.handed[path] != states.status(path):
            return True
        while path not in self.made:
            path, last = os.path.split(path)
            if not last:
                return False
        return True

    def absolute(self, given: Any) -> str:
        """The absolute path. Empty for what is no path."""
        with self.paused():
            path = states.absolute(given)
        if path and not (self.used_working_folder or os.path.isabs(given)):
            # These look for the source of code that has none, such as `<string>` and `torch.ops`.
            frame = caller(*FILE_HELPERS, "tokenize")
            self.used_working_folder = bool(frame and package_of(frame) not in _SOURCE_READERS)
        return path

    def trackable(self, given: object) -> str:
        """The absolute path. Empty while paused, and for what is installed or is no path."""
        path = "" if self.is_paused else self.absolute(given)
        is_bytecode = f"{os.sep}__pycache__" in path
        return "" if is_bytecode or not self.callers.is_authors(os.path.join(path, "")) else path

    def is_ordinary(self, path: str) -> bool:
        """Whether the file is an input whoever opens it, and not one of the machine's own."""
        project, path = states.prefixes([self.root, *self.search]), os.path.join(path, "")
        return path.startswith((*project, *_STORAGE)) or not path.startswith(self._machine)

    def is_in_root(self, path: str) -> bool:
        return path.startswith(os.path.join(self.root, ""))

    def watch(self, owner: object, names: str, note: Callable[..., None]) -> None:
        """Call ``note`` before each of these functions, which raise no audit event."""

        def watched(function: Callable[..., Any]) -> Callable[..., Any]:
            @functools.wraps(function)
            def noting(*arguments: Any, **options: Any) -> Any:
                if arguments and not self.is_paused and options.get("dir_fd") is None:
                    note(*arguments, **options)
                return function(*arguments, **options)

            # The standard library asks these sets what a function can do.
            for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
                if function in able:
                    able.add(noting)
            return noting

        for name in names.split():
            setattr(owner, name, watched(getattr(owner, name)))
