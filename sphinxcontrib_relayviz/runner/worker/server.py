"""Start a worker for each job, watch it, and leave no process behind. Runs no model code."""

import os
import select
import shutil
import signal
import tempfile
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .. import processes, protocol
from .launch import Forker, Spawner, can_fork

_TICK_SECONDS = 0.05
#: How long to wait for the last output of a dead worker, whose children may hold its pipes.
_DRAIN_SECONDS = 0.5


class _Worker:
    """One job's process, as seen from outside."""

    def __init__(self, launcher: Forker | Spawner, request: dict[str, Any]) -> None:
        self.reply: dict[str, Any] = {
            "id": request["id"],
            "reports": [],
            "file": "",
            "finished": False,
            "overdue": False,
            "status": None,
        }
        self.answered = False
        self._deadline = time.monotonic() + protocol.STARTUP_SECONDS
        self._decoder, self._output = protocol.Decoder(), protocol.Tail()
        self._open_pipes = 2
        ends = []
        try:
            for callback in (self._on_report, self._on_output):
                ours, theirs = os.pipe()
                ends.append(theirs)
                launcher.pipes.watch(ours, callback)
            self._pid, self._poll = launcher.start(request, *ends)
        finally:
            for end in ends:
                os.close(end)

    @property
    def ended(self) -> bool:
        return self.reply["status"] is not None

    @property
    def ending(self) -> bool:
        return self._open_pipes == 0

    def kill(self) -> None:
        if not self.ended:
            processes.kill_group(self._pid)

    def check(self) -> dict[str, Any] | None:
        """The reply, once, when there is no more to learn."""
        now = time.monotonic()
        if not self.ended:
            if (status := self._poll()) is not None:
                self.kill()
                self.reply["status"], self._deadline = status, now + _DRAIN_SECONDS
            elif now > self._deadline:
                self.reply["overdue"] = True
                self.kill()
        # After a success, nobody need wait while the system frees the weights.
        succeeded = self.reply["finished"] and all("saved" in r for r in self.reply["reports"])
        drained = self.ended and (self.ending or now > self._deadline)
        if self.answered or not (succeeded or drained):
            return None
        self.answered = True
        output = "" if succeeded else str(self._output)
        return {**self.reply, "output": output, "dump": str(self._decoder.noise)}

    def _on_report(self, data: bytes) -> None:
        self._open_pipes -= not data
        for message in self._decoder.feed(data):
            if "seconds" in message:
                self._deadline = time.monotonic() + message.pop("seconds")
            if "report" in message:
                self.reply["reports"].append(message.pop("report"))
            self.reply.update(message)

    def _on_output(self, data: bytes) -> None:
        self._open_pipes -= not data
        self._output.feed(data)


class _Server:
    def __init__(self, launcher: Forker | Spawner, settings: dict[str, Any], owner: int) -> None:
        self._launcher = launcher
        self._settings = settings
        self._owner = owner
        self._requests = protocol.Decoder()
        self._waiting: list[dict[str, Any]] = []
        self._workers: list[_Worker] = []
        self._stopping = False

    def serve(self) -> None:
        signal.signal(signal.SIGTERM, self._stop)
        processes.adopt_orphans()
        self._launcher.pipes.watch(os.dup(0), self._on_request)
        try:
            protocol.send(1, {"scratch": self._settings["scratch"]})
            while not self._stopping and os.getppid() == self._owner:
                self._turn()
        finally:
            for worker in self._workers:
                worker.kill()
            processes.kill_children()

    def _turn(self) -> None:
        soon = any(worker.ending and not worker.answered for worker in self._workers)
        self._launcher.pipes.wait(0.002 if soon else _TICK_SECONDS)
        while self._waiting:
            request = {**self._waiting.pop(0), **self._settings}
            self._workers.append(_Worker(self._launcher, request))
        for worker in list(self._workers):
            if reply := worker.check():
                protocol.send(1, reply)
            if worker.ended and worker.answered:
                self._workers.remove(worker)
                if not self._workers:  # So any child is one that a snippet left behind.
                    processes.kill_children()

    def _on_request(self, data: bytes) -> None:
        self._waiting += self._requests.feed(data)
        if not data:
            self._stop()

    def _stop(self, *signal_and_frame: object) -> None:
        self._stopping = True


@contextmanager
def _ending_with_the_build() -> Iterator[None]:
    """No request comes before we are ready, so input that can be read is input that has ended."""
    signal.signal(signal.SIGALRM, lambda *_: select.select([0], [], [], 0)[0] and os._exit(1))
    signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)


def main(root: str, sys_path: list[str]) -> None:
    owner = os.getppid()
    launcher: Forker | Spawner = Spawner()
    if can_fork():
        with _ending_with_the_build():
            forker = Forker(sys_path)
        if threading.active_count() == 1:
            launcher = forker
    scratch = tempfile.mkdtemp(prefix="relayviz-")
    status = 0
    try:
        _Server(launcher, {"root": root, "sys_path": sys_path, "scratch": scratch}, owner).serve()
    except Exception:
        status = 1
        traceback.print_exc()
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(status)  # Unloading TVM in good order takes a while, and gains nothing.
