"""The builder with which a project is read, and read again after a trial change."""

import gc
import logging
import pickle
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path

from docutils import nodes

from ..private.docutils import drop_spare_parsers
from ..private.sphinx import HookedBuilder
from .failures import naming_page

# Resolved cross-references have the URI `page:<docname>#<anchor>`.
PAGE_SCHEME = "page:"
#: A role holds the last doctree that used it, which so outlives a collection of the youngest
#: objects. Older ones are collected after this many pages: sooner costs time, and later memory.
_PAGES_PER_OLDER_COLLECTION = 10


@contextmanager
def logged_warnings() -> Iterator[list[logging.LogRecord]]:
    """Collect the warnings that Sphinx gives inside the `with`, even the suppressed ones."""
    handler, logger = BufferingHandler(sys.maxsize), logging.getLogger("sphinx")
    handler.setLevel(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logger.removeHandler(handler)


class SandboxBuilder(HookedBuilder):
    """A builder that finds the pages that the HTML builder would, and writes no output."""

    def init(self) -> None:
        #: How many warnings the latest reading of each page gave.
        self.warnings: Counter[str] = Counter()
        self._trial: list[nodes.document] | None = None
        self._doctrees_made = 0
        # An earlier build's environment does not know the pages that have been added since.
        if self.env.all_docs:
            self.env.find_files(self.config, self)

    def try_doc(self, docname: str) -> nodes.document:
        """Read a page again, and give its doctree instead of saving it."""
        self.events.emit("env-purge-doc", self.env, docname)
        self.env.clear_doc(docname)
        self._trial = trial = list[nodes.document]()
        self.read_doc(docname)
        self._trial = None
        return trial.pop()

    def doctree(self, docname: str) -> nodes.document:
        """Load a page's saved doctree. `env.get_doctree` would keep each one in memory for good."""
        self._free_earlier_doctrees()
        doctree: nodes.document = pickle.loads(self.saved_doctree(docname))
        return doctree

    def saved_doctree(self, docname: str) -> bytes:
        return self._file(docname).read_bytes()

    @contextmanager
    def reading(self, docname: str) -> Iterator[None]:
        self._free_earlier_doctrees()
        with logged_warnings() as warnings, naming_page(self.env.doc2path(docname)):
            yield
        self.warnings[docname] = len(warnings)

    def saves(self, docname: str, doctree: nodes.document) -> bool:
        if self._trial is not None:
            self._trial.append(doctree)
        else:  # An earlier build's doctree is a link to that build's file.
            self._file(docname).unlink(missing_ok=True)
        return self._trial is None

    def _free_earlier_doctrees(self) -> None:
        """Collect garbage between two pages.

        A doctree has cycles, so only the collector can free it. At this moment none is in use, so
        the collector visits each node once, while it is still in the processor's cache.
        """
        self._doctrees_made += 1
        drop_spare_parsers()
        gc.collect(0 if self._doctrees_made % _PAGES_PER_OLDER_COLLECTION else 1)

    def _file(self, docname: str) -> Path:
        return Path(self.doctreedir, f"{docname}.doctree")

    def get_asset_paths(self) -> list[str]:
        return [*self.config.html_extra_path, *self.config.html_static_path]

    def get_relative_uri(self, from_: str, to: str, typ: str | None = None) -> str:
        return PAGE_SCHEME + to
