"""The cache on disk: a text file for each entry, ``<kind>/<key>.txt``.

An entry is a line with the format number, the text, and a line with a checksum. Users commit
these files, so every format stays readable.
"""

import errno
import hashlib
import re
import threading
import time
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from pathlib import Path

from .atomic import TEMPORARY_NAME, write_atomically

FORMAT = 1
#: The cache's folder inside the doctree folder, unless conf.py names another place.
DEFAULT_FOLDER = "relayviz-cache"
KINDS = ("graphs", "layouts", "drawings")

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?relayviz-cache (\d{1,9})\r?\n")
_TRAILER = b"\nsha256 "
_ENTRY_NAME = r"[0-9a-f]{32}\.txt"
#: A younger temporary file may belong to a build that is still writing it.
_ABANDONED_AFTER_SECONDS = 600


class Unusable(Exception):
    """An entry is missing or damaged. The message lacks its subject: "is not in the cache"."""


class Store:
    """The entries of one cache folder. Several threads, and several builds, may use it at once."""

    def __init__(self, root: Path) -> None:
        self.root = root
        #: Why entries could not be written or removed: a message for each cause.
        self.problems: list[str] = []
        self._lock = threading.Lock()

    def path(self, kind: str, key: str) -> Path:
        return self.root.joinpath(kind, f"{key}.txt")

    def get(self, kind: str, key: str) -> str | None:
        try:
            return self.read(kind, key)
        except Unusable:
            return None

    def read(self, kind: str, key: str) -> str:
        """As ``get``, but raises Unusable with the reason for a miss."""
        try:
            data = self.path(kind, key).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            raise Unusable("is not in the cache") from None
        except OSError as error:
            raise Unusable(f"has a cache entry that cannot be read ({error.strerror})") from None
        return _decode(key, data)

    def put(self, kind: str, key: str, text: str) -> None:
        """Write an entry. A failure only goes into ``problems``: a build needs no cache."""
        path, data = self.path(kind, key), _encode(key, text)
        with suppress(OSError):
            if path.read_bytes() == data:
                return
        try:
            write_atomically(path, data)
        except OSError as error:
            self._note(error)

    def prune(self, keep: Set[tuple[str, str]], dry_run: bool = False) -> list[Path]:
        """Remove our entries that are not in ``keep``, and abandoned temporary files."""
        removed = []
        for path in sorted(self._unused(keep)):
            try:
                if not dry_run:
                    path.unlink(missing_ok=True)
            except OSError as error:
                self._report(f"cannot remove entries from {path.parent}: {error.strerror}")
            else:
                removed.append(path)
        return removed

    def remove_older(self, kinds: Iterable[str], seconds: float) -> None:
        """Remove our entries of these kinds that were written more than ``seconds`` ago."""
        for path in (path for kind in kinds for path in (self.root / kind).glob("*")):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > seconds and _is_ours(path):
                    path.unlink()

    def _unused(self, keep: Set[tuple[str, str]]) -> Iterator[Path]:
        for kind in KINDS:
            for path in (self.root / kind).glob("*"):
                with suppress(OSError):
                    if (kind, path.stem) not in keep and _is_ours(path):
                        yield path

    def _note(self, error: OSError) -> None:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            cause, advice = "the disk is full", "Free some space"
        elif error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
            cause, advice = "it is read-only", "Make it writable"
        else:
            cause, advice = error.strerror or type(error).__name__, "Mend that"
        self._report(
            f"cannot write to the cache in {self.root}: {cause}. The diagrams are right, but the "
            f"next build will have to make them again. {advice}, or set relayviz_cache_dir to "
            "another folder."
        )

    def _report(self, message: str) -> None:
        with self._lock:
            if message not in self.problems:
                self.problems.append(message)


def _is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    if re.fullmatch(TEMPORARY_NAME, path.name):
        return time.time() - path.stat().st_mtime > _ABANDONED_AFTER_SECONDS
    if not re.fullmatch(_ENTRY_NAME, path.name):
        return False
    with path.open("rb") as file:
        header = _HEADER.match(file.read(64))
    return header is not None and int(header[1]) <= FORMAT


def _checksum(key: str, body: bytes) -> bytes:
    # The key is hashed too, so that an entry that was copied to another name is refused.
    return hashlib.sha256(key.encode() + b"\n" + body).hexdigest().encode()


def _encode(key: str, text: str) -> bytes:
    # Git may change line ends, so the text's own carriage returns are spelled out.
    body = text.replace("%", "%25").replace("\r", "%0D").encode("utf-8", "surrogatepass")
    return b"relayviz-cache %d\n%b%b%b\n" % (FORMAT, body, _TRAILER, _checksum(key, body))


def _decode(key: str, data: bytes) -> str:
    truncated = Unusable("has a truncated cache entry")
    garbled = Unusable("has a garbled cache entry")
    header = _HEADER.match(data)
    if header is None:
        raise truncated if (b"relayviz-cache %d\r" % FORMAT).startswith(data) else garbled
    if int(header[1]) > FORMAT:
        raise Unusable(
            f"has a cache entry in the newer format {int(header[1])}, and this "
            f"sphinxcontrib-relayviz reads up to format {FORMAT}"
        )
    body, trailer, checksum = data[header.end() :].replace(b"\r", b"").rpartition(_TRAILER)
    expected = _checksum(key, body)
    if not trailer or len(checksum) < len(expected):
        raise truncated
    if checksum.rstrip() != expected:
        raise garbled
    try:
        text = body.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        raise garbled from None
    return text.replace("%0D", "\r").replace("%25", "%")
