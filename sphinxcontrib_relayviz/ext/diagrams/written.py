"""Remembers what each page was last written with, so that stale pages are written again.

Sphinx cannot tell which are stale: a diagram changes with files, settings and programs that Sphinx
does not watch.
"""

import json
from contextlib import suppress
from pathlib import Path

from ...cache.atomic import write_atomically
from ...cache.keys import key_of


class Written:
    def __init__(self, doctreedir: Path, outdir: Path, builder: str) -> None:
        self._path = doctreedir / f"relayviz-written-{key_of(builder, str(outdir))[:8]}.json"
        self._pages: dict[str, str] = {}
        self._pending: dict[str, str] = {}
        self._written: set[str] = set()
        with suppress(OSError, ValueError, TypeError):
            self._pages = dict(json.loads(self._path.read_bytes()))

    def stale(self, fingerprints: dict[str, str]) -> list[str]:
        """The pages whose fingerprints differ from those that they were last written with.

        Their old fingerprints are dropped at once, so they stay stale if this build is killed.
        """
        kept = {page: mark for page, mark in fingerprints.items() if self._pages.get(page) == mark}
        self._pending = fingerprints
        self._save(kept)
        return [page for page in fingerprints if page not in kept]

    def note(self, page: str) -> None:
        """Record that a page was written. A build of named files may leave other pages stale."""
        self._written.add(page)

    @property
    def has_pages(self) -> bool:
        """Whether this build wrote any page."""
        return bool(self._written)

    def confirm(self) -> None:
        """Save the fingerprints of the pages that were written, once the build has succeeded."""
        written = {page: mark for page, mark in self._pending.items() if page in self._written}
        self._save(self._pages | written)

    def _save(self, pages: dict[str, str]) -> None:
        if pages != self._pages:
            self._pages = pages
            try:
                write_atomically(self._path, json.dumps(pages, sort_keys=True).encode())
            except OSError:
                with suppress(OSError):
                    self._path.unlink()
