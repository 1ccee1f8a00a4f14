"""Wait for any of several descriptors, and call a function for each that is ready."""

import os
import queue
import select
import selectors
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeAlias

_CHUNK = 1 << 16


class SelectedPipes:
    """Without threads, as a process that forks must be."""

    def __init__(self) -> None:
        self._selector = selectors.PollSelector()

    def watch(self, descriptor: int, callback: Callable[[bytes], None]) -> None:
        """Give ``callback`` what arrives on a pipe, and empty data at the pipe's end."""

        def read(descriptor: int) -> bool:
            callback(data := os.read(descriptor, _CHUNK))
            return bool(data)

        self.attend(descriptor, read)

    def attend(self, descriptor: int, handle: Callable[[int], bool]) -> None:
        """Give the descriptor to ``handle`` whenever it is ready. Close it once that says False."""
        self._selector.register(descriptor, selectors.EVENT_READ, handle)

    def wait(self, seconds: float) -> None:
        for key, _ in self._selector.select(seconds):
            if not key.data(key.fd):
                self._selector.unregister(key.fd)
                os.close(key.fd)

    def close(self) -> None:
        for key in self._selector.get_map().values():
            os.close(key.fd)


class ThreadedPipes:
    """The same for every platform: Windows cannot select on a pipe."""

    def __init__(self) -> None:
        self._arrivals: queue.Queue[Callable[[], object]] = queue.Queue(64)

    def watch(self, descriptor: int, callback: Callable[[bytes], None]) -> None:
        def read() -> None:
            while data := os.read(descriptor, _CHUNK):
                self._arrivals.put(partial(callback, data))
            os.close(descriptor)
            self._arrivals.put(partial(callback, b""))

        threading.Thread(target=read, daemon=True).start()

    def attend(self, descriptor: int, handle: Callable[[int], bool]) -> None:
        """Not for Windows. ``handle`` is called by `wait`, as it is with no threads."""
        goes_on: queue.Queue[bool] = queue.Queue()

        def poll() -> None:
            ready = select.poll()
            ready.register(descriptor, select.POLLIN)
            while ready.poll():
                self._arrivals.put(lambda: goes_on.put(handle(descriptor)))
                if not goes_on.get():
                    break
            os.close(descriptor)

        threading.Thread(target=poll, daemon=True).start()

    def wait(self, seconds: float) -> None:
        with suppress(queue.Empty):
            self._arrivals.get(timeout=seconds)()


Pipes: TypeAlias = SelectedPipes | ThreadedPipes
