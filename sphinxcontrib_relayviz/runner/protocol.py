"""Messages between the pool, a server and its workers: marked lines of JSON.

The mark tells them from whatever else an interpreter writes to the same pipe.
"""

import json
import os
from typing import Any

#: Seconds allowed for starting an interpreter and importing TVM.
STARTUP_SECONDS = 300
#: A worker prints this before each snippet, so that the snippets' output can be told apart.
SNIPPET_MARK = "\x1erelayviz block {}\n"

_MARK = b"\x1erelayviz "
_TAIL_BYTES = 1 << 16


def encode(message: dict[str, Any]) -> bytes:
    return b"\n%b%b\n" % (_MARK, json.dumps(message).encode())


def send(descriptor: int, message: dict[str, Any]) -> None:
    data = memoryview(encode(message))
    while data:
        data = data[os.write(descriptor, data) :]


class Tail:
    """The end of a stream of any length."""

    def __init__(self) -> None:
        self._data = b""

    def feed(self, data: bytes) -> None:
        self._data = (self._data + data)[-_TAIL_BYTES:]

    def __str__(self) -> str:
        return self._data.decode(errors="replace")


class Decoder:
    """Finds the messages in a stream, and keeps the end of all else in ``noise``."""

    def __init__(self) -> None:
        self.noise = Tail()
        self._unfinished = bytearray()

    def feed(self, data: bytes) -> list[dict[str, Any]]:
        """Empty ``data`` is the end of the stream."""
        self._unfinished += data
        if data and b"\n" not in data:
            return []
        *lines, self._unfinished = (self._unfinished + (b"" if data else b"\n")).split(b"\n")
        messages = []
        for line in filter(None, lines):
            if not line.startswith(_MARK):
                self.noise.feed(bytes(line) + b"\n")
                continue
            try:
                messages.append(json.loads(line[len(_MARK) :]))
            except ValueError:  # Its sender was killed while writing it.
                continue
        return messages
