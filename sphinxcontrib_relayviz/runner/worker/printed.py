"""What a snippet prints, for the option ``output``: the same on every build, and fit to publish."""

import os
import re
import sys
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from .. import processes
from ..variables import values_of

#: More would swamp a page and the cache. The server cuts the file back to this as it grows.
MOST_BYTES = 200_000
_MOST_LINES = 2_000
_CUT = "[the rest is left out]"

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
#: What a carriage return has written over, as in a progress bar.
_OVERWRITTEN = re.compile(r"^.*\r", re.MULTILINE)
#: Places where a number is an address, whatever its size.
_ADDRESSES = re.compile(
    r"(?<= at )0x[0-9a-fA-F]{6,16}\b"
    r"|(?P<before>\bModule\(\w+, )[0-9a-f]{6,16}(?=\))"
    # Relay's bytecode gives the pointer to a constant shape in the place of a register.
    r"|(?P<opcode>^ *\d+: \d+ )\d+(?= [\d ]*# alloc_storage \$\d+ \[)",
    re.MULTILINE,
)
_LONG_NUMBER = re.compile(r"\b(?:0x)?0{0,4}[1-9a-f][0-9a-f]{11,14}\b")
#: A long number this near to an object of the process is an address. A mask or a count of
#: operations falls so near once in many thousands.
_NEAR_BYTES = 1 << 32
_ADDRESS = "0x…"
_PATH = re.compile(r"(?<![\w./\\<>)\]}…~$-])(?:[A-Za-z]:\\|/)[^\s'\"`,:;()<>\[\]{}]+")
_SECRET_NAME = re.compile("TOKEN|SECRET|PASSW|CREDENTIAL|AUTH|KEY", re.IGNORECASE)
#: A shorter value, such as ``llvm`` or ``64``, is likely to stand in the text by chance.
_SHORTEST_VALUE, _SHORTEST_SECRET = 8, 4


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
    text = _without_addresses(_without_paths(_without_values(text, variables), root))
    return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")


def _without_paths(text: str, root: str) -> str:
    """A path in the project is given from its root, and any other by its last part."""
    # These are replaced whole, as their names may have spaces.
    text = re.sub(rf"{re.escape(root)}(?![\w-])", ".", text.replace(os.path.join(root, ""), ""))
    places = (sys.prefix, os.path.dirname(root), os.path.expanduser("~"), tempfile.gettempdir())
    for folder in sorted({each for each in places if len(Path(each).parts) > 2}, key=len)[::-1]:
        rest = r"(?![\w-])[^\s'\"`,:;()<>\[\]{}]*"
        text = re.sub(re.escape(folder) + f"({rest})", lambda found: _last_part(found[1]), text)

    def shortened(found: re.Match[str]) -> str:
        # The name of an ONNX node, such as /encoder/Conv, leads nowhere.
        is_path = len(parts := Path(found[0]).parts) > 1 and os.path.isdir(Path(*parts[:2]))
        return _last_part(found[0].partition(parts[1])[2]) if is_path else found[0]

    return _PATH.sub(shortened, text)


def _last_part(path: str) -> str:
    name = os.path.basename(path.rstrip("/\\"))
    # The name of a temporary file or folder differs each time.
    return f"…/{name}" if name and not re.match(r"tmp\w{8}|relayviz-", name) else "…"


def _without_values(text: str, variables: Collection[str]) -> str:
    """The value of a variable that was read, or that looks secret, gives way to its name."""
    read = values_of(variables, os.environ)
    for name, value in sorted(os.environ.items(), key=lambda item: (-len(item[1]), item[0])):
        is_secret = len(value) >= _SHORTEST_SECRET and _SECRET_NAME.search(name)
        is_read = len(value) >= _SHORTEST_VALUE and name in read
        if is_secret or is_read:
            text = text.replace(value, f"${name}")
    return text


def _without_addresses(text: str) -> str:
    text = _ADDRESSES.sub(lambda m: f"{m['before'] or m['opcode'] or ''}{_ADDRESS}", text)
    # One in Python's own image, one among its small objects, and one on the native heap.
    known = id(None), id(object()), id(bytes(4096))
    return _LONG_NUMBER.sub(lambda m: _ADDRESS if _is_address(m[0], known) else m[0], text)


def _is_address(digits: str, known: Sequence[int]) -> bool:
    readings = [int(digits, 16), *([int(digits)] if digits.isdecimal() else [])]
    return any(abs(number - each) < _NEAR_BYTES for number in readings for each in known)
