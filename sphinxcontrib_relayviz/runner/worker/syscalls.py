"""Has Linux tell a server of each file that its worker opens, and of each connection that it makes.

Python has no hook for what native code does. So the worker gives itself a seccomp filter that holds
those system calls, and its server writes down each one and lets it go on. Nothing is ever refused.
See seccomp_unotify(2). Where the system cannot do this, the worker runs without it.
"""

import ctypes
import json
import os
import select
import socket
import struct
import sys
from contextlib import suppress
from typing import NamedTuple

from .. import processes, states
from .pipes import Pipes


class Call(NamedTuple):
    """A system call that opened a file, or one that connected to the network, with no path."""

    path: str = ""
    flags: int = 0
    #: The file's ``states.status`` just before.
    status: str = ""


class _Numbers(NamedTuple):
    """What Linux calls an architecture, and its system calls."""

    architecture: int
    seccomp: int
    connect: int
    openat: int
    #: Newer architectures have only ``openat``.
    open: int = -1


_NUMBERS = {
    "x86_64": _Numbers(0xC000003E, seccomp=317, connect=42, openat=257, open=2),
    "aarch64": _Numbers(0xC00000B7, seccomp=277, connect=203, openat=56),
}
#: An older kernel does not say when the last process with a filter has ended.
_OLDEST_KERNEL = (5, 8)

# From linux/filter.h, linux/seccomp.h and linux/prctl.h.
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_NUMBER_AT, _ARCHITECTURE_AT = 0, 4
_ALLOW, _NOTIFY = 0x7FFF0000, 0x7FC00000
_SET_MODE_FILTER, _SPEC_ALLOW, _NEW_LISTENER = 1, 4, 8
_RECEIVE, _SEND, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082104
_CONTINUE, _SYNC_WAKE_UP = 1, 1
_PR_SET_NO_NEW_PRIVS, _AT_FDCWD, _PATH_MAX = 38, -100, 4096
_INSTRUCTION = struct.Struct("HBBI")
#: Its id, the thread, the call's number and three of its arguments.
_NOTIFICATION = struct.Struct("QI4xi12x3Q24x")
_RESPONSE = struct.Struct("Q12xI")


def _numbers() -> _Numbers | None:
    """None where a worker cannot be watched, or is not to be."""
    if sys.platform != "linux" or os.environ.get("RELAYVIZ_NO_SECCOMP", "") not in ("", "0"):
        return None
    system = os.uname()
    major, minor, *_ = system.release.replace("-", ".").split(".")
    is_able = minor.isdecimal() and (int(major), int(minor)) >= _OLDEST_KERNEL
    return _NUMBERS.get(system.machine) if is_able and sys.maxsize > 1 << 32 else None


def report_to(channel: int) -> None:
    """In a worker: have the `Watcher` at the other end of this socket see its calls from now on."""
    with socket.socket(fileno=channel) as server:
        if (numbers := _numbers()) and (listener := _install_filter(numbers)) >= 0:
            socket.send_fds(server, [b"listener"], [listener])
            os.close(listener)


def _install_filter(numbers: _Numbers) -> int:
    """Returns the descriptor on which the held calls arrive, or -1."""
    held = [each for each in (numbers.connect, numbers.openat, numbers.open) if each >= 0]
    # An operation, how many instructions to skip if a test holds and if it fails, and an operand.
    program = [
        (_LOAD, 0, 0, _ARCHITECTURE_AT),
        (_JUMP_IF_EQUAL, 0, len(held) + 1, numbers.architecture),
        (_LOAD, 0, 0, _NUMBER_AT),
        *((_JUMP_IF_EQUAL, len(held) - at, 0, number) for at, number in enumerate(held)),
        (_RETURN, 0, 0, _ALLOW),
        (_RETURN, 0, 0, _NOTIFY),
    ]
    code = ctypes.create_string_buffer(b"".join(_INSTRUCTION.pack(*each) for each in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    libc = processes.libc()
    libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_long, (1, 0, 0, 0)))
    arguments = map(ctypes.c_long, (numbers.seccomp, _SET_MODE_FILTER, _SPEC_ALLOW | _NEW_LISTENER))
    return int(libc.syscall(*arguments, header))


class Watcher:
    """A server's end. It adds a line to ``log`` for each `Call` of one worker, before that runs."""

    def __init__(self, pipes: Pipes, log: str) -> None:
        self._pipes, self._log = pipes, log
        self._numbers = _numbers()
        #: The worker's id, once it has one. The calls of its children are not written down.
        self.pid = 0

    def open_channel(self) -> int | None:
        """The descriptor for the worker to give to `report_to`. None if it cannot be watched."""
        if not self._numbers:
            return None
        ours, theirs = socket.socketpair()
        self._pipes.attend(ours.detach(), self._take_listener)
        return theirs.detach()

    def _take_listener(self, channel: int) -> bool:
        import fcntl

        with socket.socket(fileno=os.dup(channel)) as worker, suppress(OSError):
            for listener in socket.recv_fds(worker, 16, 1)[1]:
                os.set_inheritable(listener, False)
                self._pipes.attend(listener, self._let_one_go_on)
                # From Linux 6.6, the two then take turns on one core, which is much quicker.
                fcntl.ioctl(listener, _SET_FLAGS, _SYNC_WAKE_UP)
        return False

    def _let_one_go_on(self, listener: int) -> bool:
        """Returns False once the worker and all its children have ended."""
        import fcntl

        poll = select.poll()
        poll.register(listener, select.POLLIN)
        events = dict(poll.poll(0)).get(listener, 0)
        if events & select.POLLIN:
            with suppress(OSError):  # A signal has ended the call.
                received = fcntl.ioctl(listener, _RECEIVE, bytes(_NOTIFICATION.size))
                identity, thread, number, *arguments = _NOTIFICATION.unpack(received)
                with suppress(OSError, OverflowError, struct.error):  # The call is at fault.
                    self._write_down(thread, number, arguments)
                fcntl.ioctl(listener, _SEND, _RESPONSE.pack(identity, _CONTINUE))
        return not events & select.POLLHUP

    def _write_down(self, thread: int, number: int, arguments: list[int]) -> None:
        assert self._numbers
        process = f"/proc/{self.pid}/task/{thread}"  # There is none for a child's thread.
        if number == self._numbers.open:
            arguments = [_AT_FDCWD, *arguments]
        pointed_at = _read_memory(process, arguments[1])
        if number == self._numbers.connect:
            (family,) = struct.unpack_from("H", pointed_at)
            call = Call() if family in (socket.AF_INET, socket.AF_INET6) else None
        else:
            call = _opening(process, arguments[0], pointed_at.partition(b"\0")[0], arguments[2])
        if call:
            with open(self._log, "a", encoding="ascii") as log:
                print(json.dumps(call), file=log)


def _read_memory(process: str, address: int) -> bytes:
    memory = os.open(f"{process}/mem", os.O_RDONLY)
    try:
        return os.pread(memory, _PATH_MAX, address)
    finally:
        os.close(memory)


def _opening(process: str, folder: int, name: bytes, flags: int) -> Call | None:
    """None for a file of an installed package, as most are. ``folder`` is a descriptor."""
    path, folder = os.fsdecode(name), ctypes.c_int(folder).value
    if not path or states.is_installed(path):
        return None
    if not os.path.isabs(path):
        start = "cwd" if folder == _AT_FDCWD else f"fd/{folder}"
        path = os.path.join(os.readlink(f"{process}/{start}"), path)
    return Call(path, ctypes.c_int(flags).value, states.status(path))
