"""A branch is a fork of a server that imports one more module, then serves the jobs that need it.

So ``torch`` is imported once for all the jobs that start with it, and a branch of that branch adds
``transformers``. Jobs that import neither never see them.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from .. import processes, protocol
from .launch import Forker
from .preload import Preloaded

#: An import that takes longer is left to each job, whose own time limit then applies.
_IMPORT_SECONDS = 120


class Branch:
    """The server's end of one."""

    def __init__(self, forker: Forker, serve: Callable[[int, int], NoReturn]) -> None:
        """``serve`` runs in the new process, with descriptors for its requests and its replies."""
        #: The requests that it has not answered, by their ids.
        self.unanswered: dict[int, dict[str, Any]] = {}
        self.replies: list[dict[str, Any]] = []
        self.ended = self._ready = False
        self._deadline = time.monotonic() + _IMPORT_SECONDS
        self._decoder, self._unsent = protocol.Decoder(), b""
        requests, self._requests = os.pipe()
        replies, their_replies = os.pipe()
        # A write that waited could meet one of the branch's, and both would wait for ever.
        os.set_blocking(self._requests, False)
        forker.pipes.watch(replies, self._on_reply)
        forker.own_descriptors.add(self._requests)
        self._forker = forker
        self.pid = forker.fork(lambda: serve(requests, their_replies))
        os.close(requests)
        os.close(their_replies)

    def send(self, request: dict[str, Any]) -> None:
        self.unanswered[request["id"]] = request
        self._unsent += protocol.encode(request)

    def check(self) -> None:
        """Send what it can take, and give up on an import that does not end."""
        if self._unsent:
            with suppress(OSError):
                self._unsent = self._unsent[os.write(self._requests, self._unsent) :]
        self.ended |= not self._ready and time.monotonic() > self._deadline

    def close(self) -> None:
        self._forker.own_descriptors.remove(self._requests)
        os.close(self._requests)
        if self._ready and not self.ended:
            os.kill(self.pid, signal.SIGTERM)  # It ends its own workers first.
        else:
            processes.kill_group(self.pid)
        os.waitpid(self.pid, 0)

    def _on_reply(self, data: bytes) -> None:
        self.ended |= not data
        for message in self._decoder.feed(data):
            self._ready = True
            if self.unanswered.pop(message.get("id", -1), None):
                self.replies.append(message)


def import_for_forks(preloaded: Preloaded, module: str) -> bool:
    """Import it. False if a fork would then differ from a process that had imported it itself."""
    record = preloaded.tracker.record
    held, made = _held_resources(), set(record.made)
    record.used_working_folder = False
    preloaded.add(module)
    # A library that is safe to fork, such as OpenBLAS, ends its threads now.
    if (child := os.fork()) == 0:
        os._exit(0)
    os.waitpid(child, 0)
    has_temporary_files = any(map(os.path.exists, record.made - made))
    return not (record.used_working_folder or has_temporary_files or _held_resources() != held)


def _held_resources() -> tuple[int, ...]:
    """How many threads and open files there are. A fork lacks the first, and shares the second."""
    folders = ("/proc/self/task", "/proc/self/fd") if sys.platform == "linux" else ()
    return threading.active_count(), *(len(os.listdir(each)) for each in folders)
