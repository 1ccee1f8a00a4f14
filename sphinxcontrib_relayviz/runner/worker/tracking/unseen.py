"""Notices when a snippet takes its input from where we cannot follow."""

import sys
import traceback
from collections.abc import Callable
from functools import partial
from types import FrameType

from ... import processes
from .callers import is_ours, package_of, stack
from .children import NativeChildren
from .record import Record

_CHILD, _NETWORK = "it starts a child process", "it uses the network"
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
        self._native_children = NativeChildren()
        #: The reasons that Python was seen to give, whether or not they were for the author.
        self._seen_in_python: set[str] = set()

    def install(self) -> dict[str, Callable[..., None]]:
        """Returns a function for each audit event that it needs."""
        child = partial(self._note_if_for_author, _CHILD)
        network = partial(self._note_if_for_author, _NETWORK)
        self._native_children.install()
        if sys.platform != "win32":
            import _posixsubprocess

            # multiprocessing calls it directly, with no audit event.
            self._record.watch(_posixsubprocess, "fork_exec", child)
        return {**dict.fromkeys(_CHILD_EVENTS, child), **dict.fromkeys(_NETWORK_EVENTS, network)}

    def note(self, reason: str) -> None:
        self.reason = self.reason or reason

    def start_job(self) -> None:
        self._native_children.start()
        self._seen_in_python.clear()
        if processes.has_children():
            self._seen_in_python.add(_CHILD)

    def note_native_connection(self) -> None:
        """The system has seen a connection. One that Python made has been judged already."""
        if _NETWORK not in self._seen_in_python:
            self.note(_NETWORK)

    def settle(self) -> None:
        """At the end of a snippet, look for children that native code has started."""
        is_left_running = _CHILD not in self._seen_in_python and processes.has_children()
        if is_left_running or self._native_children.any_ended():
            self.note(_CHILD)

    def _note_if_for_author(self, reason: str, *_: object) -> None:
        self._seen_in_python.add(reason)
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
