"""End a process with all that it started. Only Linux can find those that left its group."""

import os
import signal
import subprocess
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


class Process(NamedTuple):
    pid: int
    parent: int
    session: int


def kill_group(leader: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True)
    else:
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


def kill_session(leader: int) -> None:
    """For when a server was killed before it could clean up."""
    for process in _processes():
        if process.session == leader:
            with suppress(OSError):
                os.kill(process.pid, signal.SIGKILL)


def adopt_orphans() -> None:
    """Become the parent of any descendant whose own parent ends, for ``kill_children``."""
    if sys.platform == "linux":
        libc().prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def die_with_parent() -> None:
    if sys.platform == "linux":
        libc().prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)


def has_children() -> bool:
    """Whether this process has a child that nobody has waited for. False but on Linux."""
    if sys.platform != "linux":
        return False
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def kill_children(but: Collection[int] = ()) -> None:
    """Kill and reap this process's children, then those that it inherits from them."""
    with suppress(ChildProcessError, PermissionError):
        while has_children():
            children = {each.pid for each in _processes() if each.parent == os.getpid()}
            if not children.difference(but):
                return
            for child in children.difference(but):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def flush_native_output() -> None:
    """Write out what C code has printed and still holds in its buffers."""
    if sys.platform != "win32":
        libc().fflush(None)


def _processes() -> Iterator[Process]:
    if sys.platform != "linux" or not os.path.isdir("/proc"):
        return
    for name in filter(str.isdecimal, os.listdir("/proc")):
        with suppress(OSError, ValueError), open(f"/proc/{name}/stat", "rb") as file:
            _state, parent, _group, session = file.read().rpartition(b")")[2].split()[:4]
            yield Process(int(name), int(parent), int(session))


@cache
def libc() -> Any:
    import ctypes

    return ctypes.CDLL(None)
