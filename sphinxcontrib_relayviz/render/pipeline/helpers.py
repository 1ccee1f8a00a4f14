"""Processes that draw some tabs of a large diagram, since threads would share one core.

Whoever is free takes the largest tab that is left. Helpers only save time: whatever one does not
deliver, for any cause, the build draws itself, and so meets the cause.
"""

from __future__ import annotations

import os
import pickle
import re
import subprocess
import sys
import threading
import zlib
from concurrent.futures import Future
from contextlib import suppress
from typing import IO, Any

from ... import saved
from ...cache.store import Store
from ...collector import collecting_seldom
from ...options import ViewOptions
from ..drawing import Drawing, DrawRequest
from ..layout.engine import Engine
from .renderer import Renderer
from .tabs import DrawnTab, StyleCallback

_BOOT = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
#: Drawing this many characters of a saved graph takes about as long as starting a helper.
_WORTH_A_HELPER = 400_000
#: Signs of a second function or step. A wrong guess costs only time.
_SEVERAL_TABS = re.compile(r'"entries":\[\d+,|\},\{"graph":')

#: The tabs that someone has started on. A helper that fails gives None.
Claims = dict[int, Future[DrawnTab | None]]
Helper = subprocess.Popen[bytes]


class Helpers:
    """Safe for several threads. Up to ``most`` processes live until ``close()``."""

    def __init__(self, most: int, engine: Engine, store: Store) -> None:
        self._most, self._engine, self._store = most, engine, store
        self._all: list[Helper] = []
        self._idle: list[Helper] = []
        self._threads: list[threading.Thread] = []
        self._lock = threading.Lock()

    def warm(self) -> None:
        with self._lock:
            self._start(1)

    def draw(self, request: DrawRequest, style: StyleCallback | None) -> Drawing:
        """Raises RelayvizError."""
        claims: Claims = {}
        over = threading.Event()
        # A callback cannot be sent to another process.
        if not style and _SEVERAL_TABS.search(request.saved):
            self._call_in(request, claims, over)
        try:
            renderer = _renderer(request, self._engine, self._store, style)
            for number in _largest_first(renderer.sizes):
                if claim := _claim(claims, number):
                    claim.set_result(renderer.tab(number))
        finally:
            over.set()
        return renderer.join([claims[n].result() or renderer.tab(n) for n in sorted(claims)])

    def close(self) -> None:
        with self._lock:
            self._most, self._idle = 0, []
        for helper in self._all:
            helper.kill()
        for thread in self._threads:
            thread.join()
        for helper in self._all:
            with suppress(OSError), helper:
                pass

    def _start(self, wanted: int) -> None:
        with suppress(OSError):
            while len(self._idle) < wanted and len(self._all) < self._most:
                pipe, command = subprocess.PIPE, [sys.executable, "-c", _BOOT, *sys.path]
                helper = subprocess.Popen(
                    command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
                )
                self._all.append(helper)
                assert helper.stdin
                _send(helper.stdin, _packed((self._engine.settings, self._store.root)))
                self._idle.append(helper)

    def _call_in(self, request: DrawRequest, claims: Claims, over: threading.Event) -> None:
        wanted = len(request.saved) // _WORTH_A_HELPER
        with self._lock:
            self._start(wanted)
            free = min(wanted, len(self._idle))
            work = _packed(request) if free else b"", claims, over
            for _ in range(free):
                thread = threading.Thread(target=self._keep_busy, args=(self._idle.pop(0), *work))
                self._threads.append(thread)
                thread.start()

    def _keep_busy(
        self, helper: Helper, request: bytes, claims: Claims, over: threading.Event
    ) -> None:
        assert helper.stdin and helper.stdout
        claim = None
        try:
            _send(helper.stdin, request)
            for number in _largest_first(_receive(helper.stdout)):
                if claim := not over.is_set() and _claim(claims, number):
                    _send(helper.stdin, _packed(number))
                    claim.set_result(_receive(helper.stdout))
            _send(helper.stdin, _packed(None))
        except Exception:
            if claim and not claim.done():
                claim.set_result(None)
        else:
            with self._lock:
                self._idle += [helper] * bool(self._most)


def _largest_first(sizes: list[int]) -> list[int]:
    return sorted(range(len(sizes)), key=lambda number: -sizes[number])


def _claim(claims: Claims, number: int) -> Future[DrawnTab | None] | None:
    """None if another thread was first."""
    own: Future[DrawnTab | None] = Future()
    return own if claims.setdefault(number, own) is own else None


def _renderer(
    request: DrawRequest, engine: Engine, store: Store, style: StyleCallback | None = None
) -> Renderer:
    series, options = saved.loads(request.saved), ViewOptions.parse(request.options)
    return Renderer(series, options, request.target, engine, store, style, request.anchors)


def _packed(message: object) -> bytes:
    """Compressed, as a thread waits for its turn after each piece that it reads."""
    return zlib.compress(pickle.dumps(message), 1)


def _send(pipe: IO[bytes], packed: bytes) -> None:
    pickle.dump(packed, pipe)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> Any:
    return pickle.loads(zlib.decompress(pickle.load(pipe)))


def serve() -> None:
    """Ends with its input, or with the first error."""
    requests, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    settings, root = _receive(requests)
    with Engine(*settings) as engine, collecting_seldom():
        engine.warm()
        while True:
            renderer = _renderer(_receive(requests), engine, Store(root))
            _send(answers, _packed(renderer.sizes))
            while (number := _receive(requests)) is not None:
                _send(answers, _packed(renderer.tab(number)))
