"""Notes the names of the environment variables that a job reads, never their values."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable
from itertools import takewhile

from ... import states
from ...variables import ALL, WILDCARD, is_ambient
from .callers import is_ours, package_of, stack
from .record import Record

#: Modules that read variables only on their caller's behalf.
_HELPERS = ("collections", "_collections_abc", "ntpath", "os", "pathlib", "posixpath", "string")
#: A shorter word is more likely the name of a size or an axis.
_SHORTEST_NAME = 3


class Environment:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._by_author: set[str] = set()
        #: By any code, the author's or a library's.
        self._read: set[str] = set()
        #: The job gave these their values itself.
        self._assigned: set[str] = set()
        #: The names that are still to come, while some code goes through the whole environment.
        self._rest_of_scan: deque[str] = deque()

    def install(self) -> dict[str, Callable[..., None]]:
        """Returns a function for each audit event that it needs."""
        # Every other way to read `os.environ` and `os.environb` goes through these.
        self._record.watch(type(os.environ), "__getitem__", self._note_read)
        self._record.watch(type(os.environ), "__iter__ __len__ __repr__", self._note_scan)
        return dict.fromkeys(("os.putenv", "os.unsetenv"), self._note_assignment)

    def of_author(self, handed: Iterable[str]) -> list[str]:
        """The variables that the author's code read, or whose names it ``handed`` to a call."""
        with self._record.paused():
            known = {*self._read, *os.environ} - self._assigned
        named = (w for w in known.intersection(handed) if w.isupper() and len(w) >= _SHORTEST_NAME)
        return sorted(self._by_author.union(named))

    def of_libraries(self) -> list[str]:
        """The other variables that were read, but for the ambient ones.

        Native code reads variables unseen. So all count that are named after TVM, or after a
        package that the author imports.
        """
        searched = self._record.seen.get("modules", {})
        installed = [name for name, own_file in searched.items() if own_file == states.ABSENT]
        read = {name for name in self._read - self._by_author if not is_ambient(name)}
        read.update(map(_named_after, [*installed, *sys.modules.keys() & {"tvm"}]))
        starts = tuple(name.removesuffix(WILDCARD) for name in read if name.endswith(WILDCARD))
        return sorted(n for n in read if n.endswith(WILDCARD) or not n.startswith(starts))

    def _note_read(self, environment: object, key: object) -> None:
        if not isinstance(key, str | bytes):
            return
        name = os.fsdecode(key)
        if self._rest_of_scan and self._rest_of_scan[0] == name:
            self._rest_of_scan.popleft()
        elif name not in self._assigned:
            self._read.add(name)
        if name not in self._assigned and self._record.callers.author_called(*_HELPERS):
            self._by_author.add(name)

    def _note_scan(self, environment: object) -> None:
        """Some code goes through the whole environment, and we cannot see what it keeps."""
        callers = self._record.callers
        with self._record.paused():
            self._rest_of_scan = deque(os.environ)
        if callers.author_called(*_HELPERS):
            self._by_author.add(ALL)
            return
        frames = list(takewhile(lambda frame: not callers.runs_authors_code(frame), stack()))
        calls = list(takewhile(lambda frame: package_of(frame) != "importlib", frames))
        if any(is_ours(frame) or callers.is_tvms(frame.f_code.co_filename) for frame in calls):
            return  # It is a copy for one of TVM's compilers.
        if len(calls) == len(frames):
            self._read.add(WILDCARD)
        else:  # A library that is being imported looks for its own settings, as tqdm does.
            packages = set(map(package_of, calls)) - sys.stdlib_module_names
            self._read.update(map(_named_after, packages))

    def _note_assignment(self, key: str | bytes, *_: object) -> None:
        self._assigned.add(os.fsdecode(key))


def _named_after(package: str) -> str:
    return f"{package.upper()}_{WILDCARD}"
