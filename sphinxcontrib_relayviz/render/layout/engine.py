"""Runs Graphviz, with a timeout: the one that pygraphviz bundles, or else a ``dot`` program."""

from __future__ import annotations

import json
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from types import TracebackType

from ...errors import RelayvizError
from ...limits import LAYOUT_SECONDS

# Run as a string, since a script's own folder would shadow the standard library with ours.
_BOOT = "import runpy, sys; del sys.path[0]; runpy.run_path(sys.argv[1], run_name='__main__')"
_WORKER = str(Path(__file__).with_name("worker.py"))


class LayoutError(RelayvizError):
    """Graphviz could not be run, or refused a graph."""

    subtype = "layout"


class LayoutGaveUp(LayoutError):
    """Graphviz ran out of time or crashed. A simpler graph may do."""


class Engine:
    """Safe for several threads. Each gets a process, which lives until ``close()``."""

    def __init__(self, dot: str | None = None, timeout: float = LAYOUT_SECONDS) -> None:
        self.timeout = timeout
        self._package = None if dot else find_spec("pygraphviz")
        self._dot = dot or "dot"
        self._own = threading.local()
        self._processes: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._closed = False

    def __enter__(self) -> Engine:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    @cached_property
    def version(self) -> str:
        """Text that changes when the Graphviz does. It is found without loading the bundled one."""
        if self._package and self._package.origin:
            source = Path(self._package.origin).read_text(encoding="utf-8")
            found = (line for line in source.splitlines() if line.startswith("__version__"))
            return f"pygraphviz {next(found, '')}"
        return self._run_program(["-V"], b"")[1].decode(errors="replace").strip()

    def run(self, source: str, format: str) -> bytes:
        if self._package:
            return self._run_bundled(source, format)
        return self._run_program([f"-T{format}"], source.encode())[0]

    def _run_bundled(self, source: str, format: str) -> bytes:
        process = self._own_process()
        assert process.stdin and process.stdout
        timer = threading.Timer(self.timeout, process.kill)
        timer.daemon = True
        timer.start()
        try:
            process.stdin.write(json.dumps([source, format, self.timeout]).encode() + b"\n")
            process.stdin.flush()
            status, length = process.stdout.readline().split()
            if len(data := process.stdout.read(int(length))) != int(length):
                raise ValueError("the answer is cut short")
        except (OSError, ValueError):
            self._own.process = None
            raise self._gave_up(process, timed_out=timer.finished.wait(0.05)) from None
        finally:
            timer.cancel()
        if status != b"ok":
            raise LayoutError(f"Graphviz failed: {_first_line(data)}")
        return bytes(data)

    def warm(self) -> None:
        """Start loading Graphviz for this thread."""
        if self._package:
            self._own_process()

    def _own_process(self) -> subprocess.Popen[bytes]:
        process: subprocess.Popen[bytes] | None = getattr(self._own, "process", None)
        if process is None or process.poll() is not None:
            process = self._own.process = self._start([sys.executable, "-c", _BOOT, _WORKER])
        return process

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for process in list(self._processes):
            self._end(process)

    def _run_program(self, arguments: list[str], source: bytes) -> tuple[bytes, bytes]:
        process = self._start([self._dot, *arguments])
        try:
            output, errors = process.communicate(source, self.timeout)
        except subprocess.TimeoutExpired:
            raise self._gave_up(process, timed_out=True) from None
        if process.returncode < 0:
            raise self._gave_up(process, timed_out=False)
        self._end(process)
        if process.returncode or b"Error:" in errors:
            raise LayoutError(f"{self._dot} failed: {_first_line(errors)}")
        return output, errors

    def _start(self, command: list[str]) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        with self._lock:
            if self._closed:
                raise LayoutError("the build was stopped")
            try:
                process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
            except OSError as error:
                install = "Install pygraphviz 2 or Graphviz, or"
                raise LayoutError(
                    f"cannot run Graphviz as {command[0]!r}: {error.strerror}",
                    remedy=f"{install} set relayviz_dot to the path of a dot program.",
                    command_remedy=f"{install} give --dot the path of a dot program.",
                ) from None
            self._processes.add(process)
        return process

    def _gave_up(self, process: subprocess.Popen[bytes], timed_out: bool) -> LayoutGaveUp:
        self._end(process)
        return LayoutGaveUp(
            f"Graphviz took over {self.timeout:g} s" if timed_out else "Graphviz crashed"
        )

    def _end(self, process: subprocess.Popen[bytes]) -> None:
        process.kill()
        process.wait()
        self._processes.discard(process)
        for stream in filter(None, (process.stdin, process.stdout, process.stderr)):
            with suppress(OSError):
                stream.close()


def _first_line(said: bytes) -> str:
    lines = said.decode(errors="replace").strip().splitlines() or ["it gave no cause"]
    return next((line for line in lines if "Error" in line), lines[0]).removeprefix("Error: ")
