"""Notes the files and folders that Python itself opens, lists or asks about."""

import glob
import os
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from ... import states
from .arguments import Arguments
from .callers import FILE_HELPERS, caller
from .record import Record
from .unseen import Unseen

_ACCESS = {"readable": os.R_OK, "writable": os.W_OK, "executable": os.X_OK}
_TIMES = frozenset(f"st_{time}time{unit}" for time in "mc" for unit in ("", "_ns"))
#: Devices that give the same to every job.
_CONSTANT_DEVICES = (os.devnull, "/dev/zero", "/dev/stdin", "/dev/stdout", "/dev/stderr")


class Files:
    def __init__(self, record: Record, arguments: Arguments, unseen: Unseen) -> None:
        self._record, self._callers = record, record.callers
        self._arguments, self._unseen = arguments, unseen
        self._user_cache = os.path.join(states.user_cache(), "")

    def install(self) -> dict[str, Callable[..., None]]:
        """Returns a function for each audit event that it needs."""
        watch = self._record.watch
        watch(os.path, "exists lexists isfile isdir", self._note_probe)
        watch(Path, "exists is_file is_dir", self._note_probe)
        watch(os.path, "getsize", self._note_status)
        watch(os.path, "getmtime getctime", self._note_time)
        watch(os, "stat lstat", self._note_status)
        watch(Path, "stat lstat", self._note_status)
        watch(os, "access", self._note_access)
        watch(os, "readlink", self._note_link)
        return {
            "open": self._note_open,
            "mmap.__new__": lambda descriptor, *_: self._note_descriptor(descriptor),
            "sqlite3.connect": self._note_database,
            "os.rename": self._note_rename,
            "pathlib.Path.glob": self._note_glob,
            **dict.fromkeys(("tempfile.mkdtemp", "tempfile.mkstemp"), self._record.note_made),
            **dict.fromkeys(("os.listdir", "os.scandir"), self._note_listing),
        }

    def _note_open(self, given: object, mode: str | None, flags: int) -> None:
        if isinstance(given, int):
            self._note_descriptor(given)
        elif flags & (os.O_TRUNC | os.O_EXCL):
            # `tempfile` seems to open a folder.
            if states.presence(states.absolute(given)) != "folder":
                self._record.note_made(given)
        elif not flags & os.O_WRONLY and (path := self._record.trackable(given)):
            # Without a mode it is `os.open`, whose names may be relative to a folder's descriptor.
            self._note_reading(path, may_be_absent=bool(mode))

    def _note_reading(self, path: str, *, may_be_absent: bool) -> None:
        with self._record.paused():
            kind = states.presence(path)
        if kind == "file":
            is_input = self._record.is_ordinary(path) and not self._is_librarys_cache(path)
            if is_input or self._callers.author_wants(path):
                self._record.depend_on(path)
        elif kind == "special":
            is_input = path not in _CONSTANT_DEVICES and not self._record.is_made(path)
            if is_input and self._callers.author_wants(path):
                self._unseen.note("it reads a pipe or a device")
        elif kind == states.ABSENT and may_be_absent:
            # Outside the project, libraries try many places.
            is_input = self._record.is_in_root(path) or self._callers.author_wants(path)
            if is_input and not os.path.basename(path).startswith("<"):  # As in `<string>`.
                self._record.depend_on(path)

    def _is_librarys_cache(self, path: str) -> bool:
        """Whether a library reads it only to start more quickly, as matplotlib its font list."""
        is_cached = path.startswith(self._user_cache) and not self._record.is_in_root(path)
        return is_cached and self._callers.library_is_importing()

    def _note_descriptor(self, descriptor: int) -> None:
        """Native code may open a file, and leave the reading to Python. onnx does that."""
        with self._record.paused():
            path = _path_of(descriptor)
        if (path := self._record.trackable(path)) and self._record.is_ordinary(path):
            self._arguments.count_unless_written(path)

    def _note_database(self, given: Any) -> None:
        name = os.fsdecode(given) if isinstance(given, str | bytes | os.PathLike) else ""
        name = unquote(urlsplit(name).path) if name.startswith("file:") else name
        if name in ("", ":memory:") or not (path := self._record.trackable(name)):
            return
        if not (self._record.is_ordinary(path) or self._callers.author_wants(path)):
            return
        if states.presence(path) == states.ABSENT:  # Connecting makes it.
            self._arguments.count_unless_written(path)
        else:
            self._record.depend_on(path)
            # Recent changes are in this file alone.
            self._record.depend_on(f"{path}-wal", "journals")

    def _note_rename(self, source: object, target: object, *_: object) -> None:
        if self._record.is_made(states.absolute(source)):
            self._record.note_made(target)

    def _note_listing(self, given: object) -> None:
        path = self._note_if_wanted(given or ".", "folders")
        # The entries that `scandir` gives are asked for their sizes and times unseen.
        if path and (frame := caller()) and "stat" in frame.f_code.co_names:
            with self._record.paused():
                names = os.listdir(path) if os.path.isdir(path) else []
            for name in names:
                self._note_status(os.path.join(path, name))

    def _note_probe(self, given: object, **_: object) -> None:
        if not (path := self._record.trackable(given)) or not self._callers.author_wants(path):
            return
        with self._record.paused():
            is_folder = states.presence(path) == "folder"
        if is_folder or self._callers.author_called(*FILE_HELPERS):
            self._record.depend_on(path, "probes")
        else:  # The library may go on to read the file natively, or to write it.
            self._arguments.count_unless_written(path)

    def _note_status(self, given: object, **_: object) -> None:
        # Libraries mostly ask in passing, and sizes differ with a checkout's line ends.
        if (frame := caller()) and self._callers.runs_authors_code(frame):
            self._note_if_wanted(given, "sizes")
            if not _TIMES.isdisjoint(frame.f_code.co_names):
                self._note_time(given)

    def _note_time(self, given: object, **_: object) -> None:
        if self._callers.author_called():
            self._note_if_wanted(given, "times")

    def _note_access(self, given: object, mode: int, **_: object) -> None:
        if self._callers.author_called():
            for section in [name for name, bit in _ACCESS.items() if mode & bit] or ["probes"]:
                self._note_if_wanted(given, section)

    def _note_link(self, given: object, **_: object) -> None:
        """Once a link is resolved, what is opened no longer shows the way there."""
        if (path := self._record.trackable(given)) and self._record.is_in_root(path):
            self._record.depend_on(path, "links")

    def _note_glob(self, folder: Path, pattern: object) -> None:
        """A part with no wildcard is looked up, not listed, and Python 3.13 does that unseen."""
        parts = Path(str(pattern)).parts
        for index, part in enumerate(parts):
            if not glob.has_magic(part):
                with self._record.paused():
                    parents = list(folder.glob(os.path.join(*parts[:index]))) if index else [folder]
                for parent in parents:
                    self._note_if_wanted(parent / part, "probes")

    def _note_if_wanted(self, given: object, section: str) -> str:
        """Returns the path, if it was noted."""
        if (path := self._record.trackable(given)) and self._callers.author_wants(path):
            self._record.depend_on(path, section)
            return path
        return ""


def _path_of(descriptor: int) -> str | None:
    """The path of the plain file that is open under this number, where the system can tell."""
    with suppress(OSError, OverflowError):
        status = os.fstat(descriptor)
        if not (stat.S_ISREG(status.st_mode) and status.st_nlink):
            return None
        if sys.platform == "darwin":
            import fcntl

            return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
        return os.readlink(f"/proc/self/fd/{descriptor}")
    return None
