"""A bounded number of jobs at a time, over a server for each interpreter."""

import atexit
import heapq
import itertools
import os
import textwrap
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import Diagnostic
from . import endings
from .connection import Connection
from .graph_cache import plain
from .jobs import Job, Snippet


@dataclass(order=True)
class _Task:
    rank: tuple[int, int]
    job: Job = field(compare=False)
    on_finish: Callable[[list[Diagnostic | dict[str, Any]]], None] = field(compare=False)

    def fail(self, fault: Diagnostic) -> None:
        self.on_finish([fault] * (len(self.job.snippets) + len(self.job.variants)))


@dataclass
class _Interpreter:
    connection: Connection | None = None
    #: Why it cannot be started, once that is known.
    fault: str = ""
    waiting: list[_Task] = field(default_factory=list)
    running: dict[int, _Task] = field(default_factory=dict)


class Pool:
    """Its threads import nothing: a process that forks meanwhile would inherit a held lock."""

    def __init__(self, size: int, root: str, sys_path: Sequence[str]) -> None:
        self._size = max(1, size)
        self._settings = {"root": root, "sys_path": list(sys_path)}
        self._interpreters: dict[str, _Interpreter] = {}
        self._numbers = itertools.count()
        self._changed = threading.Condition()
        self._closed = False
        self._owner = os.getpid()
        self._dispatcher = threading.Thread(target=self._dispatch, name="relayviz", daemon=True)
        self._dispatcher.start()
        atexit.register(self.close)

    def submit(
        self,
        job: Job,
        *,
        effort: int,
        on_finish: Callable[[list[Diagnostic | dict[str, Any]]], None],
    ) -> None:
        """``on_finish`` is called once, with what ``endings.results`` gives."""
        task = _Task((-effort, next(self._numbers)), job, on_finish)
        with self._changed:
            interpreter = self._connect(job.python)
            if not (fault := interpreter.fault):
                heapq.heappush(interpreter.waiting, task)
                self._changed.notify()
        if fault:
            task.fail(endings.cannot_start(job, fault))

    def warm(self, python: str) -> None:
        """Start the interpreter, for jobs that are yet to come."""
        with self._changed:
            self._connect(python)

    def close(self) -> None:
        if os.getpid() != self._owner or self._closed:
            return
        with self._changed:
            self._closed = True
            self._changed.notify()
            interpreters = list(self._interpreters.values())
            connections = [each.connection for each in interpreters if each.connection]
        for connection in connections:
            connection.interrupt()
        self._dispatcher.join()
        for connection in connections:
            connection.close()
        for each in interpreters:
            for task in (*each.waiting, *each.running.values()):
                task.fail(Diagnostic("exec", "the build was stopped before this block had run."))
        atexit.unregister(self.close)

    def _connect(self, python: str) -> _Interpreter:
        interpreter = self._interpreters.setdefault(python, _Interpreter())
        if not (interpreter.connection or interpreter.fault):
            try:
                interpreter.connection = Connection(
                    python,
                    self._settings,
                    on_message=lambda message: self._receive(interpreter, message),
                    on_end=lambda ready, cause: self._lose(python, ready, cause),
                )
            except OSError as error:
                interpreter.fault = error.strerror or str(error)
        return interpreter

    def _dispatch(self) -> None:
        while (turn := self._next()) is not None:
            connection, task = turn
            connection.send(_request(task.rank[1], task.job))

    def _next(self) -> tuple[Connection, _Task] | None:
        """Wait for a free place, then take the longest job whose interpreter is ready."""
        with self._changed:
            while not self._closed:
                everyone = self._interpreters.values()
                ready = [i for i in everyone if i.waiting and i.connection and i.connection.ready]
                if ready and sum(len(each.running) for each in everyone) < self._size:
                    interpreter = min(ready, key=lambda each: each.waiting[0])
                    task = heapq.heappop(interpreter.waiting)
                    interpreter.running[task.rank[1]] = task
                    assert interpreter.connection
                    return interpreter.connection, task
                self._changed.wait()
        return None

    def _receive(self, interpreter: _Interpreter, message: dict[str, Any]) -> None:
        with self._changed:
            task = interpreter.running.pop(message.get("id", -1), None)
            self._changed.notify()
        if task:
            task.on_finish(endings.results(task.job, message))

    def _lose(self, python: str, was_ready: bool, cause: str) -> None:
        """A server has ended. One that had worked is replaced, for the jobs that still wait."""
        with self._changed:
            if self._closed:
                return
            interpreter = self._interpreters[python]
            lost, interpreter.running = list(interpreter.running.values()), {}
            interpreter.connection = None
            if not was_ready:
                interpreter.fault = cause
            elif interpreter.waiting:
                self._connect(python)
            stranded: list[_Task] = []
            if interpreter.fault:
                stranded, interpreter.waiting = interpreter.waiting, []
            self._changed.notify()
        for task in lost:
            task.fail(endings.server_lost(cause))
        for task in stranded:
            task.fail(endings.cannot_start(task.job, interpreter.fault))


def _request(number: int, job: Job) -> dict[str, Any]:
    def as_data(snippets: Sequence[Snippet]) -> list[dict[str, Any]]:
        return [{**vars(snippet), "code": plain(snippet.code)} for snippet in snippets]

    parts = {"snippets": as_data(job.snippets), "variants": as_data(job.variants)}
    setup = textwrap.dedent(plain(job.setup))
    return {"id": number, "job": {**vars(job), **parts, "setup": setup}}
