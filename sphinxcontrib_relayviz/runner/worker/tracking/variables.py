"""Notes the names of the environment variables that the author's code reads, never their values."""

import os
from collections.abc import Callable, Iterable

from ... import states
from .record import Record

#: Modules that read variables only on their caller's behalf.
_HELPERS = ("collections", "_collections_abc", "ntpath", "os", "pathlib", "posixpath", "string")
#: A shorter word is more likely the name of a size or an axis.
_SHORTEST_NAME = 3


class Variables:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._by_author: set[str] = set()
        self._by_libraries: set[str] = set()
        #: The job gave these their values itself.
        self._assigned: set[str] = set()

    def install(self) -> dict[str, Callable[..., None]]:
        """Returns a function for each audit event that it needs."""
        # Every other way to read `os.environ` and `os.environb` goes through these.
        self._record.watch(type(os.environ), "__getitem__", self._note_read)
        self._record.watch(type(os.environ), "__iter__ __len__ __repr__", self._note_all)
        return dict.fromkeys(("os.putenv", "os.unsetenv"), self._note_assignment)

    def names(self, handed: Iterable[str]) -> list[str]:
        """``handed`` is the text that the author's code gave to calls, which may name more."""
        with self._record.paused():
            known = {*self._by_libraries, *os.environ} - self._assigned
        named = (w for w in known.intersection(handed) if w.isupper() and len(w) >= _SHORTEST_NAME)
        return sorted(self._by_author.union(named))

    def _note_read(self, environment: object, key: object) -> None:
        if isinstance(key, str | bytes) and (name := os.fsdecode(key)) not in self._assigned:
            by_author = self._record.callers.author_called(*_HELPERS)
            (self._by_author if by_author else self._by_libraries).add(name)

    def _note_all(self, environment: object) -> None:
        if self._record.callers.author_called(*_HELPERS):
            self._by_author.add(states.ALL_VARIABLES)

    def _note_assignment(self, key: str | bytes, *_: object) -> None:
        self._assigned.add(os.fsdecode(key))
