"""Turn a server's account of a job into a result for each snippet, however the worker ended."""

import re
import signal
from typing import Any

from ..errors import Diagnostic
from ..limits import OUT_OF_MEMORY, WINDOWS_CRASH
from .jobs import Job, Snippet
from .protocol import SNIPPET_MARK, STARTUP_SECONDS

_FRAME = re.compile(r'^  File "(.*)", line (\d+) in ', re.MULTILINE)
_ESCAPES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")
_ILL_FORMED = re.compile(r"This IR is not well formed: (.*)")
_LOG_LINE = re.compile(r"^\[\d\d:\d\d:\d\d\] .*\n", re.MULTILINE)
_MOST_LINES, _MOST_CHARACTERS = 6, 800


def results(job: Job, reply: dict[str, Any]) -> list[Diagnostic | dict[str, Any]]:
    """A failure or the worker's report for each snippet, then for each variant.

    Variants that come after one that crashed have no answer, and are left off the end.
    """
    answers = [
        _failure(report, _output(reply, index)) if "failure" in report else report
        for index, report in enumerate(reply["reports"])
    ]
    snippets = (*job.snippets, *job.variants)
    if not reply["finished"] and len(answers) < len(snippets):
        answers.append(_death(snippets[len(answers)], reply, _output(reply, len(answers))))
    if job.variants:
        return answers if reply.get("code_ran") else answers[:1] * len(snippets)
    earlier = "an earlier :context: block on this page failed"
    skipped = Diagnostic("exec", f"not run, because {earlier}", "Mend that.", public=earlier)
    return answers + [skipped] * (len(job.snippets) - len(answers))


def cannot_start(job: Job, cause: str) -> Diagnostic:
    works = "names a Python in which 'import tvm' works."
    return Diagnostic(
        "exec",
        f"cannot start {job.python} and import TVM in it: {cause}",
        f"Check that relayviz_environments[{job.environment!r}] {works}",
        f"Check that --python {works}",
        public="its interpreter could not be started",
    )


def server_lost(cause: str) -> Diagnostic:
    message = f"the process that runs the code ended early: {cause}"
    return Diagnostic("exec", message, "Build again.", "Run it again.")


def last_words(status: int, output: str, too_slow: bool = False) -> str:
    """Why a process ended."""
    if too_slow:
        return f"it was not ready after {STARTUP_SECONDS} s"
    if _was_killed(status):
        return f"it was killed by {_signal_name(status)}"
    return _last_line(output) or f"it exited with status {status}"


def _failure(report: dict[str, Any], output: str) -> Diagnostic:
    fault = Diagnostic(*report["failure"])
    cause, line = fault.message, fault.line
    if diagnostic := report["tvm_diagnostic"]:
        # This loads every reader, which is slow, and Sphinx's process needs none of them otherwise.
        from ..readers.common import faults

        printed = _LOG_LINE.sub("", _ESCAPES.sub("", output)) if "emitted" in diagnostic else ""
        cause = faults.cause(Exception(diagnostic), printed)
        place = re.search(rf"--> {re.escape(report['file'])}:(\d+)", diagnostic + printed)
        line = int(place[1]) if place else line
    if "not well-formed" in cause and (why := _ILL_FORMED.findall(_ESCAPES.sub("", output))):
        cause = f"the program is not well formed: {why[-1]}"
    cause = _shorten(cause)
    if place := report["elsewhere"]:
        cause = f"{cause.rstrip('.')}. {place}"
    return fault._replace(message=cause, line=None if fault.option else line)


def _death(snippet: Snippet, reply: dict[str, Any], output: str) -> Diagnostic:
    status, dump = reply["status"], reply["dump"]
    # Python's fault handler writes the innermost frame first, and only in ASCII.
    file = reply["file"].encode("ascii", "backslashreplace").decode()
    line = next((int(number) for name, number in _FRAME.findall(dump) if name == file), None)
    command_remedy = None
    if reply["overdue"] or "Timeout (" in dump:
        message = f"the code was stopped after {snippet.timeout:g} s."
        remedy = "If it needs longer, raise its :timeout: or relayviz_timeout."
        command_remedy = "If it needs longer, raise --timeout."
    elif not _was_killed(status):
        message = f"the code ended its process, with status {status}."
        remedy = "Let it run to its end."
    elif _signal_name(status) == "SIGKILL":
        message = "the code was killed (SIGKILL), most likely for lack of memory."
        remedy, command_remedy = OUT_OF_MEMORY
    else:
        message = f"the code crashed Python ({_signal_name(status)})."
        remedy = "That is a fault in TVM or other native code: run it as a script to look into it."
    public = message.rstrip(".")
    # Native code often says why it gives up.
    if (not _was_killed(status) or status == -signal.SIGABRT) and (said := _last_line(output)):
        message += f" It last printed: {said}"
    return Diagnostic("exec", message, remedy, command_remedy, line=line, public=public)


def _output(reply: dict[str, Any], index: int) -> str:
    output: str = reply["output"]
    return output.rpartition(SNIPPET_MARK.format(index))[2].partition(
        SNIPPET_MARK.format(index + 1)
    )[0]


def _last_line(output: str) -> str:
    return _shorten(output.strip().rpartition("\n")[2])


def _shorten(text: str) -> str:
    text = _ESCAPES.sub("", text).encode(errors="replace").decode().strip()
    short = "\n".join(text.split("\n")[:_MOST_LINES])[:_MOST_CHARACTERS]
    return short if short == text else f"{short} …"


def _was_killed(status: int) -> bool:
    return status < 0 or status >= WINDOWS_CRASH


def _signal_name(status: int) -> str:
    if status > 0:
        return f"exception 0x{status:08X}"
    try:
        return signal.Signals(-status).name
    except ValueError:
        return f"signal {-status}"
