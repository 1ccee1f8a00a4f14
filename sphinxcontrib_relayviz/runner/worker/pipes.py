"""Wait for any of several pipes. Each has a callback, which gets empty data at the pipe's end."""

import os
import queue
import selectors
import threading
from collections.abc import Callable
from contextlib import suppress

_CHUNK = 1 << 16


class SelectedPipes:
    """Without threads, as a process that forks must be."""

    def __init__(self) -> None:
        self._selector = selectors.PollSelector()

    def watch(self, descriptor: int, callback: Callable[[bytes], None]) -> None:
        self._selector.register(descriptor, selectors.EVENT_READ, callback)

    def wait(self, seconds: float) -> None:
        for key, _ in self._selector.select(seconds):
            if not (data := os.read(key.fd, _CHUNK)):
                self._selector.unregister(key.fd)
                os.close(key.fd)
            key.data(data)

    def close(self) -> None:
        for key in self._selector.get_map().values():
            os.close(key.fd)


class ThreadedPipes:
    """For every platform: Windows cannot select on a pipe."""

    def __init__(self) -> None:
        self._arrivals: queue.Queue[tuple[Callable[[bytes], None], bytes]] = queue.Queue(64)

    def watch(self, descriptor: int, callback: Callable[[bytes], None]) -> None:
        def read() -> None:
            while data := os.read(descriptor, _CHUNK):
                self._arrivals.put((callback, data))
            os.close(descriptor)
            self._arrivals.put((callback, b""))

        threading.Thread(target=read, daemon=True).start()

    def wait(self, seconds: float) -> None:
        with suppress(queue.Empty):
            callback, data = self._arrivals.get(timeout=seconds)
            callback(data)
