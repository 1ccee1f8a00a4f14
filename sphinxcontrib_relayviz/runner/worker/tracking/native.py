"""Notes the files that native code opens and the connections that it makes, where Linux tells."""

import json
import os
import re
from contextlib import suppress

from ... import states
from ..syscalls import Call
from .record import Record
from .unseen import Unseen

#: Python's own ways to open a file or a folder. The other hooks judge those, and know who asked.
PYTHONS_OPENINGS = frozenset({"open", "os.listdir", "os.scandir"})
_SHARED_LIBRARY = re.compile(r"\.so(\.\d+)*$")


class NativeCalls:
    def __init__(self, record: Record, unseen: Unseen) -> None:
        self._record, self._unseen = record, unseen
        self._log = ""
        self._bytes_read = 0
        self._opened_by_python: set[str] = set()

    def follow(self, log: str) -> None:
        """``log`` is the file in which the server writes down this worker's calls."""
        self._log = log

    def note_pythons_opening(self, given: object) -> None:
        if self._log:
            with self._record.paused():
                self._opened_by_python.add(states.absolute(given or os.curdir))

    def settle(self) -> None:
        """At the end of a snippet, depend on what native code has read since the last one."""
        for call in self._new_calls():
            if not call.path:
                self._unseen.note_native_connection()
            elif (path := self._record.trackable(call.path)) and path not in self._opened_by_python:
                self._note_opening(path, call)

    def _new_calls(self) -> list[Call]:
        lines = []
        with self._record.paused(), suppress(FileNotFoundError), open(self._log, "rb") as log:
            log.seek(self._bytes_read)
            # Another thread's call may be half written.
            lines = [line for line in log if line.endswith(b"\n")]
        self._bytes_read += sum(map(len, lines))
        return [Call(*json.loads(line)) for line in dict.fromkeys(lines)]

    def _note_opening(self, path: str, call: Call) -> None:
        record = self._record
        if call.flags & (os.O_WRONLY | os.O_PATH) or not record.is_ordinary(path):
            return
        with record.paused():
            kind = states.presence(path)
        # The loader tries many places for a library, and finds most among the machine's own.
        if _SHARED_LIBRARY.search(path) and not (kind == "file" and record.is_in_root(path)):
            return
        record.handed.setdefault(path, call.status)
        if kind == "file" or (kind == states.ABSENT and record.is_in_root(path)):
            record.depend_on(path)
        elif kind == "folder" and call.flags & os.O_DIRECTORY:
            record.depend_on(path, "folders")
        elif kind == "special" and not record.is_made(path):
            self._unseen.note("it reads a pipe or a device")
