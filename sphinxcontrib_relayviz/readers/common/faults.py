"""TVM's failures, cut down to their cause."""

import re
from typing import NamedTuple

from ...errors import RelayvizError

_MOST_CHARACTERS = 600
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
#: Lines that say where in TVM it happened, or that there is more to read elsewhere.
_NOISE = re.compile(
    r"""Traceback\ \(most | Stack\ trace | \d+:\ | \[bt\] | at\ \S+:\d+ | File\ " | -{5,}
    | note:\ run\ with | An\ error\ occurred\ during | For\ more\ information
    | -->\  | \d*\ *\|""",
    re.VERBOSE,
)
_PREFIX = re.compile(
    r"^(\[\d\d:\d\d:\d\d\] \S+:\d+: |(TVM|Internal|Diagnostic)Error: |[Ee]rror: "
    r"|Check failed: .*?(is false| \(.*? vs\. .*?\) ): )+"
)
_LOG_STAMP = re.compile(r"\[\d\d:\d\d:\d\d\] \S+:\d+: ")
_OPERATOR = re.compile(r'ir\.Op\(.*?name="([^"]+)".*?support_level=\d+\)')
#: What Relay's type checker adds once it has given the cause.
_AFTERMATH = re.compile(
    r" The (type inference pass was unable|Relay type checker is unable [\w ]+ match\. In).*"
)


class SourceSpan(NamedTuple):
    line: int
    column: int
    end_line: int


def reported_span(stderr: str) -> SourceSpan | None:
    """The first place that TVM's diagnostics point at."""
    found = re.search(r"--> \S+:(\d+):(\d+)", stderr)
    return SourceSpan(int(found[1]), int(found[2]), int(found[1])) if found else None


class SourceError(RelayvizError):
    """A fault in a model file."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message, line=line)
        #: From 1, where it is known.
        self.line = line


class TypeFault(RelayvizError):
    """A program that TVM refuses to type."""

    def __init__(self, reason: str, operator: str = "", span: SourceSpan | None = None) -> None:
        super().__init__(f"type error{operator and f' in {operator}'}: {reason}")
        self.reason = reason
        #: Where it is, if the program was parsed from Relay text.
        self.span = span


class PassError(RelayvizError):
    """A pass that cannot be found, made or run."""


def cause(error: BaseException, stderr: str = "") -> str:
    """The cause of a TVM error, as one paragraph.

    For one of TVM's diagnostics, the cause is only in what TVM wrote to ``stderr``.
    """
    message = str(error)
    if re.search("DiagnosticError|diagnostics were emitted", message) and stderr.strip():
        message = stderr
    elif "Traceback (most" in message:
        # The frames are indented, and the message proper starts at the margin.
        message = re.split(r"\n(?=\S)", message.rpartition("Traceback (most")[2], maxsplit=1)[-1]
    lines = (line.strip() for line in _COLOUR.sub("", message).splitlines())
    kept = (_PREFIX.sub("", line) for line in lines if not _NOISE.match(line))
    summary = " ".join(" ".join(dict.fromkeys(kept)).split()) or type(error).__name__
    summary = _OPERATOR.sub(r"\1", _AFTERMATH.sub("", _LOG_STAMP.sub("", summary)))
    return summary if len(summary) <= _MOST_CHARACTERS else summary[:_MOST_CHARACTERS] + " …"
