"""Installs every hook, and gives what they have learnt."""

import sys
from collections.abc import Callable
from typing import Any

from .. import syscalls
from .arguments import Arguments
from .environment import Environment
from .files import Files
from .imports import Imports
from .native import PYTHONS_OPENINGS, NativeCalls
from .record import Record
from .unseen import Unseen


class Tracker:
    """Its hooks stay for the life of the process, and a fork goes on from what they have seen."""

    def __init__(self, root: str, scratch: str) -> None:
        self.record = record = Record(root)
        record.made.add(scratch)
        self.imports = Imports(record, scratch)
        self._unseen = Unseen(record)
        self._arguments = Arguments(record, self._unseen)
        self._environment = Environment(record)
        self._native = NativeCalls(record, self._unseen)
        self._is_installed = False

    def install(self) -> None:
        """Does nothing the second time."""
        if self._is_installed:
            return
        self._is_installed = True
        record, listeners = self.record, dict[str, Callable[..., None]]()
        files = Files(record, self._arguments, self._unseen)
        for each in (files, self.imports, self._arguments, self._unseen, self._environment):
            listeners.update(each.install())

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in PYTHONS_OPENINGS:
                self._native.note_pythons_opening(arguments[0])
            if event in listeners and not record.is_paused:
                listeners[event](*arguments)

        sys.addaudithook(audit)

    def watch_native_code(self, channel: int | None, log: str) -> None:
        """Call it as the job's code starts. The arguments come from its `syscalls.Watcher`."""
        self._unseen.start_job()
        if channel is not None:
            self._native.follow(log)
            with self.record.paused():
                syscalls.report_to(channel)

    def run_again(self, reason: str) -> None:
        """Have each build run the job again, since its result depends on more than its inputs."""
        self._unseen.note(reason)

    def inputs(self) -> dict[str, Any]:
        """All that the job depends on so far, by the sections of a cache entry."""
        self._native.settle()
        self._arguments.settle()
        self._unseen.settle()
        with self.record.paused():
            inputs = {
                **{section: dict(seen) for section, seen in self.record.seen.items()},
                "packages": self.imports.packages(),
                "variables": self._environment.of_author(self._arguments.words),
                "settings": self._environment.of_libraries(),
                "unseen": self._unseen.reason,
            }
        return {section: found for section, found in inputs.items() if found}
