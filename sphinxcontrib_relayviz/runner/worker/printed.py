"""What a snippet prints, for the option ``output``: the same on every build, and fit to publish."""

import os
import re
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from ...readers.common.redaction import redacted
from .. import processes
from ..variables import values_of

#: More would swamp a page and the cache. The server cuts the file back to this as it grows.
MOST_BYTES = 200_000
_MOST_LINES = 2_000
_CUT = "[the rest is left out]"

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
#: What a carriage return has written over, as in a progress bar.
_OVERWRITTEN = re.compile(r"^.*\r", re.MULTILINE)


@contextmanager
def capturing(file: str, stdout: TextIO) -> Iterator[None]:
    """Send to the file what Python's ``stdout``, native code and child processes print."""
    stdout.flush()
    before = {descriptor: os.dup(descriptor) for descriptor in (1, stdout.fileno())}
    with open(file, "ab") as opened:
        for descriptor in before:
            os.dup2(opened.fileno(), descriptor)
    try:
        yield
    finally:
        for stream in (stdout, sys.__stdout__):
            with suppress(AttributeError, OSError, ValueError):  # The snippet may have closed it.
                stream.flush()  # type: ignore[union-attr]
        processes.flush_native_output()
        for descriptor, copy in before.items():
            os.dup2(copy, descriptor)
            os.close(copy)


def shown(printed: bytes, own_files: str, root: str, variables: Collection[str]) -> str:
    """The text to show. ``own_files`` starts the names of the files that hold the job's code.

    ``variables`` are those that the job read.
    """
    text = printed[:MOST_BYTES].decode(errors="replace").replace("\r\n", "\n")
    lines = _OVERWRITTEN.sub("", _ESCAPES.sub("", text)).split("\n")
    if len(printed) >= MOST_BYTES or any(lines[_MOST_LINES:]):
        lines = [*lines[:-1][:_MOST_LINES], _CUT]  # Half a secret would not be recognised.
    text = re.sub(rf"{re.escape(own_files)}\w+\.py", "<block>", "\n".join(lines))
    text = redacted(text, root, values_of(variables, os.environ))
    return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")
