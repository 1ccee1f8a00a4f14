"""Run one job's snippets, in a process that ends with the job."""

import atexit
import faulthandler
import gc
import io
import os
import random
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from ...errors import RelayvizError
from ...readers import ImportSettings
from ...readers.files.load import load
from ...readers.files.python_source import run_script
from ...readers.steps.codegen import keeping_history
from .. import processes, protocol, states
from ..jobs import Job, Snippet
from . import printed, values
from .explain import ErrorContext, explain
from .preload import Preloaded
from .tracking.rewriting import report_arguments

#: Seconds past a snippet's time at which the server steps in, and allowed for exit handlers.
_GRACE_SECONDS = 2
_FOREVER_SECONDS = 1e6
#: How much of a snippet's time TVM's ONNX importer may take. Reading its module needs the rest.
_IMPORTERS_SHARE = 0.5


class _Chain:
    """The snippets of a job, with the namespace that they share."""

    def __init__(self, request: dict[str, Any], preloaded: Preloaded, channel: int) -> None:
        job = request["job"]
        parts = {
            key: tuple(Snippet(**each) for each in job[key]) for key in ("snippets", "variants")
        }
        self._job = Job(**job | parts)
        self._snippets = (*self._job.snippets, *self._job.variants)
        self._root, self._sys_path = request["root"], request["sys_path"]
        self._prefix = os.path.join(request["scratch"], f"{request['id']}-")
        self._setup_file = f"{self._prefix}setup.py"
        self._preloaded, self._prelude = preloaded, request["prelude"]
        self._channel = channel
        self._watcher = request["watcher"]
        self._pid = os.getpid()
        self._tracker = preloaded.tracker
        self._record = preloaded.tracker.record
        self._module = ModuleType("__main__")
        self._broken = False
        self._stdout = sys.stdout
        self._until_the_end = ExitStack()
        #: Of the latest code that ran: the namespace before it, its last value, what it printed.
        self._before = values.Before({})
        self._last: Any = None
        self._printed = b""
        #: What has been taken to draw since then, by the ``shared_part`` of a snippet with no code.
        self._subjects: dict[Snippet, values.Subject] = {}

    def run(self) -> None:
        sys.modules["__main__"] = self._module
        self._tracker.install()
        for index, snippet in enumerate(self._snippets):
            file = snippet.path or f"{self._prefix}block{0 if self._job.variants else index}.py"
            seconds = (
                snippet.timeout if 0 < snippet.timeout < _FOREVER_SECONDS else _FOREVER_SECONDS
            )
            self._send({"file": file, "seconds": seconds + _GRACE_SECONDS})
            with suppress(OSError):
                os.write(2, protocol.SNIPPET_MARK.format(index).encode())
            # This needs no GIL, so it can name the line even of a loop in native code.
            faulthandler.dump_traceback_later(seconds, exit=True, file=self._channel)
            report = self._report(index, file)
            self._leave_if_forked()
            faulthandler.cancel_dump_traceback_later()
            _flush_files()
            self._send({"report": report})
            if self._broken:
                break
        self._send({"seconds": _GRACE_SECONDS, "finished": self._broken})
        atexit._run_exitfuncs()
        self._send({"finished": True})

    def _report(self, index: int, file: str) -> dict[str, Any]:
        snippet = self._snippets[index]
        seconds = snippet.timeout * _IMPORTERS_SHARE if snippet.timeout > 0 else _FOREVER_SECONDS
        on_late = partial(self._tracker.run_again, "TVM's importer ran out of time")
        settings = ImportSettings(snippet.shapes, time.monotonic() + seconds, on_late)
        try:
            if index < len(self._job.snippets):
                self._broken = True
                self._run_code(index, file, settings)
                self._broken = False  # If only the drawing fails, later snippets lack nothing.
                self._send({"code_ran": True})
            saved = self._draw(index, settings) if snippet.draw else ""
        except BaseException as error:
            is_authors, tvm = self._record.callers.is_authors, self._preloaded.tvm
            with self._record.paused():
                return explain(
                    error, ErrorContext(file, self._setup_file, self._root, tvm, is_authors)
                )
        versions = {"version": self._preloaded.tvm.version, "stamp": self._preloaded.tvm_stamp}
        inputs, output = {**self._tracker.inputs(), "tvm": versions}, ""
        if snippet.output:
            variables = [*inputs.get("variables", ()), *inputs.get("settings", ())]
            with self._record.paused():
                output = printed.shown(self._printed, self._prefix, self._root, variables)
        return {"saved": saved, "inputs": inputs, "output": output}

    def _run_code(self, index: int, file: str, settings: ImportSettings) -> None:
        snippet = self._snippets[index]
        self._prepare(snippet, is_first=index == 0)
        if index == 0 and self._job.setup:
            self._execute(self._setup_file, self._job.setup)
        if snippet.code or snippet.path:
            self._subjects.clear()
        self._before = values.Before(vars(self._module))
        wants_output = any(each.output for each in (snippet, *self._job.variants))
        with self._capturing(f"{self._prefix}printed{index}") if wants_output else nullcontext():
            is_file = bool(snippet.path)
            self._last = (
                self._load(file, settings) if is_file else self._execute(file, snippet.code)
            )

    @contextmanager
    def _capturing(self, file: str) -> Iterator[None]:
        self._send({"printed": file})
        try:
            with printed.capturing(file, self._stdout):
                yield
        finally:
            with open(file, "rb") as opened:
                self._printed = opened.read(printed.MOST_BYTES)
            with suppress(OSError):
                os.write(2, self._printed)  # TVM gives the cause of some errors only there.

    def _draw(self, index: int, settings: ImportSettings) -> str:
        """Figures that follow the same code with the same passes run those passes once."""
        snippet, namespace = self._snippets[index], vars(self._module)
        key, *later = (replace(each.shared_part(), code="") for each in self._snippets[index:])
        subject = self._subjects.pop(key, None) or values.Subject(
            snippet, settings, namespace, self._before, self._last
        )
        if key in later and (snippet.passes or self._job.variants):
            self._subjects[key] = subject
            subject.keep_pass_results()
        return subject.draw(snippet)

    def _prepare(self, snippet: Snippet, *, is_first: bool) -> None:
        os.chdir(self._job.folder)
        search = states.search_path(snippet.path, self._job.folder, self._sys_path)
        if search != self._record.search:
            sys.path[:] = dict.fromkeys([*search, *sys.path])
            self._record.search = search
        if is_first:
            self._import_prelude()
            self._tracker.watch_native_code(**self._watcher)
            # Code generation must know which lowering passes the code itself has run.
            if any(each.codegen for each in self._snippets):
                self._until_the_end.enter_context(keeping_history())
        _seed()

    def _import_prelude(self) -> None:
        """Import what no server has, so that the job starts the same, forked or not."""
        with suppress(Exception):  # The snippet meets the error at its own line.
            for module in self._preloaded.lacking(self._prelude):
                self._preloaded.add(module)
        for package in {module.partition(".")[0] for module in self._prelude if ":" not in module}:
            self._tracker.imports.note_search(package)

    def _load(self, file: str, settings: ImportSettings) -> Any:
        self._record.depend_on(file)
        if file.lower().endswith(".py"):
            return self._evaluate(file, Path(file).read_bytes())
        value = load(file, settings)
        # For the options, and for later snippets of a chain.
        parts = value if isinstance(value, tuple) else (value,)
        vars(self._module).update(zip(("mod", "params"), parts, strict=False))
        return value

    def _execute(self, file: str, code: str) -> Any:
        """TVMScript reads its own source, so the code has to be in a real file."""
        try:
            Path(file).write_text(f"{code}\n", "utf-8")
        except OSError as error:
            raise RelayvizError(
                f"cannot write the code to a temporary file: {error.strerror}. Free some space, "
                "or set TMPDIR to another folder."
            ) from None
        return self._evaluate(file, code)

    def _evaluate(self, file: str, source: str | bytes) -> Any:
        """Run it as a script, and give the value of its last line."""
        self._module.__file__ = file
        sys.argv = [file]
        return run_script(source, file, vars(self._module), report_arguments)

    def _send(self, message: dict[str, Any]) -> None:
        protocol.send(self._channel, message)

    def _leave_if_forked(self) -> None:
        if os.getpid() != self._pid:
            os._exit(0)


def _seed() -> None:
    random.seed(0)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(0)
        # Where `default_rng()` gets its entropy when it is given no seed.
        numpy_random.bit_generator.randbits = random.Random(0).getrandbits
    if generator := getattr(sys.modules.get("torch"), "default_generator", None):
        generator.manual_seed(0)


def _flush_files() -> None:
    """As Python would at exit. The objects that were frozen with TVM are not visited."""
    kinds = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)
    for file in [each for each in gc.get_objects() if type(each) in kinds]:
        with suppress(Exception):
            file.flush()


def work(request: dict[str, Any], preloaded: Preloaded, channel: int) -> NoReturn:
    """Reports go to ``channel``, and what native code prints to descriptor 2."""
    processes.die_with_parent()
    os.dup2(2, 1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    # So what is left is mostly TVM's, which gives the cause of some errors only there.
    sys.stdout, sys.stderr = (
        os.fdopen(os.dup(nowhere), "w", buffering=1, errors="replace") for _ in range(2)
    )
    faulthandler.enable(channel)
    with preloaded.tracker.record.paused(False):
        _Chain(request, preloaded, channel).run()
    os._exit(0)  # Python would first free each weight in turn.


def main() -> None:
    """A worker that was not forked. Its request is its input, and its reports are its output."""
    processes.die_with_parent()
    (request,) = protocol.Decoder().feed(sys.stdin.buffer.read())
    channel = os.dup(1)
    os.dup2(2, 1)
    places = request["root"], request["sys_path"], request["scratch"]
    work(request, Preloaded(*places, load_tvm=not request["brings_tvm"]), channel)
