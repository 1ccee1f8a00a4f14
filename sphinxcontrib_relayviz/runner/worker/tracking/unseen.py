"""Notices when a snippet takes its input from where we cannot follow."""

import sys
import traceback
from collections.abc import Callable
from functools import partial
from types import FrameType

from .callers import is_ours, package_of, stack
from .record import Record

_CHILD_EVENTS = (
    "subprocess.Popen",
    "os.system",
    "os.exec",
    "os.spawn",
    "os.posix_spawn",
    "os.startfile",
    "os.fork",
    "os.forkpty",
    "_winapi.CreateProcess",
)
_NETWORK_EVENTS = ("socket.connect", "socket.getaddrinfo", "socket.sendto")
#: These start programs only to ask about the machine.
_MACHINE_QUERIES = ("ctypes", "platform", "uuid", "tvm_ffi")
#: multiprocessing starts this child to clean up after a lock.
_RESOURCE_TRACKER = "multiprocessing.resource_tracker"
#: The one part of TVM whose children run the caller's own functions.
_TVM_POOL = "popen_pool"


class Unseen:
    def __init__(self, record: Record) -> None:
        self._record = record
        #: Why the job's inputs are not all known, such as "it starts a child process".
        self.reason = ""

    def install(self) -> dict[str, Callable[..., None]]:
        """Returns a function for each audit event that it needs."""
        child = partial(self._note_if_for_author, "it starts a child process")
        network = partial(self._note_if_for_author, "it uses the network")
        if sys.platform != "win32":
            import _posixsubprocess

            # multiprocessing calls it directly, with no audit event.
            self._record.watch(_posixsubprocess, "fork_exec", child)
        return {**dict.fromkeys(_CHILD_EVENTS, child), **dict.fromkeys(_NETWORK_EVENTS, network)}

    def note(self, reason: str) -> None:
        self.reason = self.reason or reason

    def _note_if_for_author(self, reason: str, *_: object) -> None:
        if self._is_for_author():
            self.note(reason)

    def _is_for_author(self) -> bool:
        """False for a library that sets itself up, and for TVM's own compilers and downloads.

        Those take their input from TVM, and what TVM reads back from them is tracked.
        """
        callers, in_tvm_pool = self._record.callers, False
        for frame in stack():
            module, package = str(frame.f_globals.get("__name__")), package_of(frame)
            if callers.runs_authors_code(frame):
                return True
            if module.endswith(_TVM_POOL):
                in_tvm_pool = True
            elif (
                package in ("importlib", *_MACHINE_QUERIES)
                or module == _RESOURCE_TRACKER
                or callers.is_tvms(frame.f_code.co_filename)
                or is_ours(frame)
            ):
                return False
        # On another thread. TVM's pool is there whether the author or TVM's tuner gave it work.
        return not in_tvm_pool or any(map(callers.runs_authors_code, _innermost_callers()))


def _innermost_callers() -> list[FrameType]:
    """For each thread, the innermost frame that is outside the standard library and TVM's pool."""
    found = []
    for innermost in sys._current_frames().values():
        for frame, _ in traceback.walk_stack(innermost):
            is_pool = str(frame.f_globals.get("__name__")).endswith(_TVM_POOL)
            if not is_pool and package_of(frame) not in sys.stdlib_module_names:
                found.append(frame)
                break
    return found
