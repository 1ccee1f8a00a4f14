"""Takes out of text what belongs to the machine that made it: secrets, paths and addresses."""

import os
import re
import sys
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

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


def redacted(text: str, root: str = "", read: Collection[str] = ()) -> str:
    """Text that is fit to publish, and the same on every build.

    Paths under ``root`` are given from there. ``read`` names variables whose values must not show,
    besides those that look secret.
    """
    return _without_addresses(_without_paths(_without_values(text, read), root))


def _without_paths(text: str, root: str) -> str:
    """A path in the project is given from its root, and any other by its last part."""
    # These are replaced whole, as their names may have spaces.
    if root:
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


def _without_values(text: str, read: Collection[str]) -> str:
    """The value of a variable that was read, or that looks secret, gives way to its name."""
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
