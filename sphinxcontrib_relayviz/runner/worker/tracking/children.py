"""Notices a child process that native code starts, of which Python gives no sign.

The system adds up the page faults of all the children that a process has waited for. If that sum
grows while Python is not waiting for a child of its own, native code has waited for one.
"""

import functools
import os
import subprocess
import sys
from collections.abc import Callable
from typing import Any

_WAITING_FUNCTIONS = ("system", "wait", "wait3", "wait4", "waitid", "waitpid")


class NativeChildren:
    def __init__(self) -> None:
        self._faults = 0
        self._has_waited = False
        #: One item for each of Python's waits that is under way, on any thread.
        self._waits: list[None] = []

    def install(self) -> None:
        for name in _WAITING_FUNCTIONS:
            if function := getattr(os, name, None):
                setattr(os, name, self._discounted(function))
        # It keeps a reference of its own to `os.waitpid`.
        subprocess.Popen.poll = self._discounted(subprocess.Popen.poll)  # type: ignore[method-assign]

    def start(self) -> None:
        """Forget the children so far: they belong to imports, or to the process that was forked."""
        self._faults, self._has_waited = _faults_of_children(), False

    def any_ended(self) -> bool:
        self._has_waited |= not self._waits and _faults_of_children() != self._faults
        return self._has_waited

    def _discounted(self, wait: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(wait)
        def waiting(*arguments: Any, **options: Any) -> Any:
            self.any_ended()
            self._waits.append(None)
            try:
                return wait(*arguments, **options)
            finally:
                self._faults = _faults_of_children()
                self._waits.pop()

        return waiting


def _faults_of_children() -> int:
    if sys.platform == "win32":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
