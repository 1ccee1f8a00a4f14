"""The two ways to start a worker. Each makes it the leader of a process group."""

import json
import os
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from .. import protocol
from . import boot, execute
from .pipes import Pipes, SelectedPipes
from .preload import Preloaded, fill_lazy_tables


def can_fork() -> bool:
    """On macOS, system libraries that NumPy and TVM load do not survive a fork."""
    refused = os.environ.get("RELAYVIZ_NO_FORK", "") not in ("", "0")
    return hasattr(os, "fork") and sys.platform != "darwin" and not refused


#: A worker's id, and a function that gives its exit status once it has one.
Started = tuple[int, Callable[[], int | None]]


class Forker:
    """Forks for each job, from a process that has imported TVM."""

    def __init__(self, preloaded: Preloaded) -> None:
        self.pipes = SelectedPipes()
        self.preloaded = preloaded
        #: Besides those of ``pipes``, the descriptors that no fork may hold open.
        self.own_descriptors: set[int] = set()

    def fork(self, run: Callable[[], NoReturn]) -> int:
        """Call ``run`` in a new process, and return that one's id."""
        sys.stdout.flush()
        if (pid := os.fork()) == 0:
            try:
                os.setpgid(0, 0)
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                self.pipes.close()
                for descriptor in self.own_descriptors:
                    os.close(descriptor)
                run()
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)
        with suppress(OSError):  # On both sides, as either may run first.
            os.setpgid(pid, pid)
        return pid

    def start(self, request: dict[str, Any], reports: int, output: int) -> Started:
        job = request["job"]
        # Relay code has no use for them. A wrong guess costs only time.
        if not any("relay" in job["setup"] + snippet["code"] for snippet in job["snippets"]):
            fill_lazy_tables()

        def work() -> NoReturn:
            os.dup2(output, 2)
            os.close(output)
            execute.work(request, self.preloaded, reports)

        pid = self.fork(work)

        def poll() -> int | None:
            ended, status = os.waitpid(pid, os.WNOHANG)
            return os.waitstatus_to_exitcode(status) if ended else None

        return pid, poll


class Spawner:
    """Starts a new interpreter for each job."""

    def __init__(self, pipes: Pipes) -> None:
        self.pipes = pipes

    def start(self, request: dict[str, Any], reports: int, output: int) -> Started:
        channel = request["watcher"]["channel"]
        process = subprocess.Popen(
            [sys.executable, boot.__file__, "worker", json.dumps({})],
            stdin=subprocess.PIPE,
            stdout=reports,
            stderr=output,
            pass_fds=() if channel is None else [channel],
            start_new_session=True,
        )
        assert process.stdin
        with suppress(OSError), process.stdin:
            process.stdin.write(protocol.encode(request))
        return process.pid, process.poll
