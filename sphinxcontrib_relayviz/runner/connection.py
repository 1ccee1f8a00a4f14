"""Our end of one interpreter's server."""

import json
import os
import shutil
import subprocess
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import IO, Any

from . import endings, processes, protocol

_BOOT = os.path.join(os.path.dirname(os.path.abspath(__file__)), "worker", "boot.py")
#: The same graphs whatever the caller's hash seed and locale.
_FIXED_ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8"}
#: Huge pages spare a model with large weights most of its page faults.
_DEFAULT_ENVIRONMENT = {"MPLBACKEND": "agg", "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
_SECONDS_TO_STOP = 5

# A server ends when its input does, so a fork of this process must not hold that pipe open.
_pipes: set[IO[bytes]] = set()
_pipes_lock = threading.RLock()


def _close_pipes_in_fork() -> None:
    while _pipes:
        _pipes.pop().close()
    _pipes_lock._at_fork_reinit()  # type: ignore[attr-defined]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_pipes_lock.acquire,
        after_in_parent=_pipes_lock.release,
        after_in_child=_close_pipes_in_fork,
    )


class Connection:
    """Starts the server, or raises OSError. The callbacks run on a thread of its own."""

    def __init__(
        self,
        python: str,
        settings: Mapping[str, Any],
        *,
        on_message: Callable[[dict[str, Any]], None],
        on_end: Callable[[bool, str], None],
    ) -> None:
        self.ready = False
        self._on_message = on_message
        self._on_end = on_end
        self._scratch = ""
        self._too_slow = False
        self._sending = threading.Lock()
        with _pipes_lock:
            self._process = subprocess.Popen(
                [python, _BOOT, "server", json.dumps(settings)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env={**_DEFAULT_ENVIRONMENT, **os.environ, **_FIXED_ENVIRONMENT},
                # Out of reach of signals to our group, so that it lives to clean up after us.
                start_new_session=True,
            )
            assert self._process.stdin and self._process.stdout
            self._input, self._output = self._process.stdin, self._process.stdout
            _pipes.update((self._input, self._output))
        self._patience = threading.Timer(protocol.STARTUP_SECONDS, self._give_up)
        self._listener = threading.Thread(target=self._listen, name="relayviz")
        for thread in (self._patience, self._listener):
            thread.daemon = True
            thread.start()

    def send(self, message: dict[str, Any]) -> None:
        # If the server has gone, the listener says so.
        with self._sending, suppress(OSError, ValueError):
            protocol.send(self._input.fileno(), message)

    def interrupt(self) -> None:
        """Ask the server to stop, without waiting for it."""
        if not self.ready:
            self._kill()
        elif os.name == "posix":
            self._process.terminate()

    def close(self) -> None:
        self._close(self._input)
        try:
            self._process.wait(_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            self._kill()
        self._listener.join(_SECONDS_TO_STOP)

    def _kill(self) -> None:
        if self._process.poll() is None:
            processes.kill_group(self._process.pid)

    def _give_up(self) -> None:
        self._too_slow = True
        self._kill()

    def _close(self, pipe: IO[bytes]) -> None:
        with self._sending, _pipes_lock:
            _pipes.discard(pipe)
            pipe.close()

    def _listen(self) -> None:
        decoder = protocol.Decoder()
        while data := self._output.read(1 << 16):
            for message in decoder.feed(data):
                if "scratch" in message:
                    self._patience.cancel()
                    self._scratch, self.ready = message["scratch"], True
                self._on_message(message)
        decoder.feed(b"")
        status = self._process.wait()
        self._patience.cancel()
        if status != 0:
            processes.kill_session(self._process.pid)
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)
        self._close(self._input)
        self._close(self._output)
        self._on_end(self.ready, endings.last_words(status, str(decoder.noise), self._too_slow))
