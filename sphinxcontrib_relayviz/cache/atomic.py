"""Writes a file whole, or not at all."""

import os
from contextlib import suppress
from pathlib import Path

TEMPORARY_NAME = r"\.relayviz-[0-9a-f]{16}\.tmp"


def write_atomically(path: Path, data: bytes) -> None:
    """Write a file so that readers see either the old one or the whole new one.

    Makes missing folders. Raises OSError.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not `tempfile`, whose files only their owner can read.
    temporary = path.with_name(f".relayviz-{os.urandom(8).hex()}.tmp")
    try:
        temporary.write_bytes(data)
        os.replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise
