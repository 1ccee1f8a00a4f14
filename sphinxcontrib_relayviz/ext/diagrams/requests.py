"""What pages ask for. It is noted while they are read, and kept in Sphinx's environment."""

from typing import Any, NamedTuple

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from ...errors import Diagnostic
from .conditions import Condition


class DiagramRequest(NamedTuple):
    """One ``relay-graph`` directive."""

    docname: str
    serial: int
    #: Where the directive stands, and the first line of its body.
    source: str
    line: int
    body_line: int
    code: str
    #: The file that it names: as written, and its absolute path.
    argument: str
    path: str
    #: Parsed, with the project's defaults filled in.
    options: dict[str, Any]
    #: Why it cannot be run, if the directive itself is wrong.
    mistake: Diagnostic | None = None
    #: The ``only``, ``ifconfig`` and ``todo`` directives that enclose it.
    conditions: tuple[Condition, ...] = ()
    #: A warning for each of its options that the others leave with no effect.
    conflicts: tuple[Diagnostic, ...] = ()

    @property
    def key(self) -> tuple[str, int]:
        return self.docname, self.serial


class CardLink(NamedTuple):
    """One ``:relay-node:`` role."""

    docname: str
    location: str
    target: str
    conditions: tuple[Condition, ...] = ()


class PageRequests(NamedTuple):
    requests: list[DiagramRequest]
    links: list[CardLink]


def todo_lists(env: BuildEnvironment) -> set[str]:
    """The pages that show copies of all the ``todo`` notes, and so of the diagrams in those."""
    found: set[str] = vars(env).setdefault("relayviz_todo_lists", set())
    return found


def pages(env: BuildEnvironment) -> dict[str, PageRequests]:
    found: dict[str, PageRequests] = vars(env).setdefault("relayviz_pages", {})
    return found


def current_page(env: BuildEnvironment) -> PageRequests:
    return pages(env).setdefault(env.docname, PageRequests([], []))


def _purge(app: Sphinx, env: BuildEnvironment, docname: str) -> None:
    pages(env).pop(docname, None)
    todo_lists(env).discard(docname)


def _merge(app: Sphinx, env: BuildEnvironment, docnames: set[str], other: BuildEnvironment) -> None:
    pages(env).update((name, page) for name, page in pages(other).items() if name in docnames)
    todo_lists(env).update(todo_lists(other) & set(docnames))


def setup(app: Sphinx) -> None:
    app.connect("env-purge-doc", _purge)
    app.connect("env-merge-info", _merge, priority=400)
