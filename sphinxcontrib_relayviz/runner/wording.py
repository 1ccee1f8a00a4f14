"""Find the cause in what TVM raises and prints, and keep it short."""

from __future__ import annotations

import re

_MAX_LINES, _MAX_LINE_LENGTH = 8, 400
_ESCAPES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")
_NATIVE_NOISE = re.compile(
    r"""\s*(
        Traceback\ \(most\ recent | Stack\ trace | \[bt\] | -{20,}
      | \d+:\ (0x[0-9a-f]+|.*::|_*[A-Za-z]\w*(\(.*)?$|operator) | at\ \S+:\d+$ | File\ ".*",\ line
      | An\ error\ occurred\ during\ the\ execution\ of\ TVM | For\ more\ information,\ please\ see
      | note:\ run\ with
    )""",
    re.VERBOSE,
)
_LOG_PREFIX = re.compile(r"\[\d\d:\d\d:\d\d\] \S+:\d+: ")


def without_frames(text: str) -> str:
    """An error's text without the stack trace that TVM puts into it."""
    lines = _LOG_PREFIX.sub("", _ESCAPES.sub("", text)).splitlines()
    return "\n".join(line for line in lines if line.strip() and not _NATIVE_NOISE.match(line))


def diagnostics(output: str) -> str:
    """What TVM's diagnostic renderer printed: errors, without their quotes from the source."""
    lines = without_frames(output).splitlines()
    errors = [line.removeprefix("error: ") for line in lines if line.startswith("error: ")]
    return "\n".join(dict.fromkeys(errors or lines[-3:]))


def shorten(text: str) -> str:
    lines = _ESCAPES.sub("", text).encode(errors="replace").decode().strip().splitlines()
    kept = [
        line if len(line) <= _MAX_LINE_LENGTH else f"{line[:_MAX_LINE_LENGTH]}…"
        for line in lines[:_MAX_LINES]
    ]
    return "\n".join(kept) + ("\n…" if len(lines) > _MAX_LINES else "")
