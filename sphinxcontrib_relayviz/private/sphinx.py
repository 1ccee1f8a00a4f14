"""Sphinx's private parts and final methods, where it has no event or function for the job."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.builders.dummy import DummyBuilder
from sphinx.config import Config
from sphinx.environment import BuildEnvironment


def set_in_conf(config: Config, name: str) -> object:
    """The value that conf.py gives a setting, whatever overrides it. None if it gives none."""
    return config._raw_config.get(name)


class HookedSphinx(Sphinx):
    """An application that can start from an environment that it has loaded itself."""

    earlier_environment: Callable[[], BuildEnvironment | None]

    def _init_env(self, freshenv: bool) -> BuildEnvironment:
        return self.earlier_environment() or super()._init_env(freshenv=True)


class HookedBuilder(DummyBuilder):
    """A builder that is called around each page's reading, and keeps no doctree in memory."""

    reading: Callable[[str], AbstractContextManager[None]]
    saves: Callable[[str, nodes.document], bool]

    def read_doc(self, docname: str, **options: Any) -> None:  # type: ignore[misc]
        with self.reading(docname):
            super().read_doc(docname, **options)

    def write_doctree(self, docname: str, doctree: nodes.document, **options: Any) -> None:  # type: ignore[misc]
        if self.saves(docname, doctree):
            super().write_doctree(docname, doctree, _cache=False)
