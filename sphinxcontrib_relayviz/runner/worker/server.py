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
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NoReturn

from .. import processes, protocol
from . import printed, syscalls
from .branches import Branch, import_for_forks
from .launch import Forker, Spawner, can_fork
from .pipes import ThreadedPipes
from .preload import Preloaded
from .prelude import prelude_of

_TICK_SECONDS = 0.05
#: How long to wait for the last output of a dead worker, whose children may hold its pipes.
_DRAIN_SECONDS = 0.5
#: More idle branches would hold memory for imports that few jobs are likely to need again.
_MOST_IDLE_BRANCHES = 4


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
        log = os.path.join(request["scratch"], f"{request['id']}-calls")
        watcher = syscalls.Watcher(launcher.pipes, log)
        channel, ends = watcher.open_channel(), []
        try:
            for callback in (self._on_report, self._on_output):
                ours, theirs = os.pipe()
                ends.append(theirs)
                launcher.pipes.watch(ours, callback)
            request = {**request, "watcher": {"channel": channel, "log": log}}
            self._pid, self._poll = launcher.start(request, *ends)
            watcher.pid = self._pid
        finally:
            for end in ends if channel is None else (*ends, channel):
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
        with suppress(KeyError, OSError):  # So that an endless print cannot fill the disk.
            if os.path.getsize(self.reply["printed"]) > printed.MOST_BYTES:
                os.truncate(self.reply["printed"], printed.MOST_BYTES)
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
        #: By the module that each has imported, the most lately used last.
        self._branches: dict[str, Branch] = {}
        #: Modules that each job has to import for itself.
        self._unshared: set[str] = set()
        #: The members of modules that one job has asked for already.
        self._members_seen: set[str] = set()
        self._stopping = False

    def serve(self, requests: int, replies: int) -> None:
        signal.signal(signal.SIGTERM, self._stop)
        processes.adopt_orphans()
        self._launcher.pipes.watch(requests, self._on_request)
        try:
            protocol.send(replies, {"scratch": self._settings["scratch"]})
            while not self._stopping and os.getppid() == self._owner:
                for reply in self._turn():
                    protocol.send(replies, reply)
        finally:
            for worker in self._workers:
                worker.kill()
            for branch in self._branches.values():
                branch.close()
            processes.kill_children()

    def _turn(self) -> Iterator[dict[str, Any]]:
        """Wait a moment, start what has been asked for, and yield the replies that are ready."""
        soon = any(worker.ending and not worker.answered for worker in self._workers)
        self._launcher.pipes.wait(0.002 if soon or self._waiting else _TICK_SECONDS)
        while self._waiting:
            self._start(self._waiting.pop(0))
        yield from self._check_branches()
        for worker in list(self._workers):
            if reply := worker.check():
                yield reply
            if worker.ended and worker.answered:
                self._workers.remove(worker)
                if not self._workers:  # So any other child is one that a snippet left behind.
                    processes.kill_children(but=[each.pid for each in self._branches.values()])

    def _start(self, request: dict[str, Any]) -> None:
        if "prelude" not in request:
            prelude = prelude_of(request["job"], self._settings["sys_path"])
            request |= {"prelude": prelude.modules, "brings_tvm": prelude.brings_tvm}
            request |= self._settings
        launcher = self._launcher
        if isinstance(launcher, Forker):
            module = next(launcher.preloaded.lacking(request["prelude"]), "")
            if request["brings_tvm"] and launcher.preloaded.has_own_tvm:
                launcher = Spawner(launcher.pipes)  # Two TVMs cannot share a process.
            elif module and self._is_worth_sharing(module):
                serve = partial(_serve_as_branch, launcher.preloaded, module, self._settings)
                branch = self._branches.pop(module, None) or Branch(launcher, serve)
                self._branches[module] = branch
                branch.send(request)
                return
        self._workers.append(_Worker(launcher, request))

    def _is_worth_sharing(self, module: str) -> bool:
        """Jobs often take different members of a module, so those wait for a second job."""
        if ":" in module and module not in self._members_seen:
            self._members_seen.add(module)
            return False
        return module not in self._unshared

    def _check_branches(self) -> Iterator[dict[str, Any]]:
        for module, branch in list(self._branches.items()):
            branch.check()
            while branch.replies:
                yield branch.replies.pop(0)
            if branch.ended:
                self._branches.pop(module).close()
                self._unshared.add(module)
                self._waiting += branch.unanswered.values()
        idle = [module for module, branch in self._branches.items() if not branch.unanswered]
        for module in idle[:-_MOST_IDLE_BRANCHES]:
            self._branches.pop(module).close()

    def _on_request(self, data: bytes) -> None:
        self._waiting += self._requests.feed(data)
        if not data:
            self._stop()

    def _stop(self, *signal_and_frame: object) -> None:
        self._stopping = True


def _serve_as_branch(
    preloaded: Preloaded, module: str, settings: dict[str, Any], requests: int, replies: int
) -> NoReturn:
    """If it ends with no reply, its server runs the jobs, and each meets the cause for itself."""
    owner = os.getppid()
    processes.die_with_parent()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in range(3):
        os.dup2(nowhere, standard)
    with preloaded.tracker.record.paused():
        if import_for_forks(preloaded, module):
            forker = Forker(preloaded)
            forker.own_descriptors.add(replies)
            _Server(forker, settings, owner).serve(requests, replies)
    os._exit(0)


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
    # It is made only once TVM is imported, as nothing would remove it if the build ended first.
    scratch = os.path.join(tempfile.gettempdir(), f"relayviz-{os.urandom(8).hex()}")
    launcher: Forker | Spawner = Spawner(ThreadedPipes())
    if can_fork():
        with _ending_with_the_build():
            preloaded = Preloaded(root, sys_path, scratch, load_tvm=True)
        if threading.active_count() == 1:
            launcher = Forker(preloaded)
    os.mkdir(scratch, 0o700)
    settings, status = {"root": root, "sys_path": sys_path, "scratch": scratch}, 0
    try:
        _Server(launcher, settings, owner).serve(os.dup(0), 1)
    except Exception:
        status = 1
        traceback.print_exc()
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(status)  # Unloading TVM in good order takes a while, and gains nothing.
