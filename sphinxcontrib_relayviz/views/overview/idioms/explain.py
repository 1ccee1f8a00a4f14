"""Says why a finder gave up, for ``relayviz render --explain``."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TextIO

from ...graph.model import Vertex
from ...wording import title_of
from ..idiom import Idiom, Mismatch
from .registered import registered_idioms
from .table import IDIOMS

#: The title that is asked about, and the lines that are to be written about it.
_asked: ContextVar[tuple[str, dict[str, None]] | None] = ContextVar("asked", default=None)


def explaining(title: str, stream: TextIO) -> AbstractContextManager[None]:
    """On leaving this, write where the idiom with this title was tried in vain, and why.

    Raises ValueError if no finder or check has that title.
    """
    idioms = (*IDIOMS.values(), *registered_idioms())
    titles = list(dict.fromkeys(each.title for each in idioms if each.finder or each.check))
    if title not in titles:
        raise ValueError(f"{title!r} is not one of {', '.join(titles)}")
    return _collecting(title, stream)


@contextmanager
def _collecting(title: str, stream: TextIO) -> Iterator[None]:
    lines: dict[str, None] = {}
    token = _asked.set((title, lines))
    try:
        yield
    finally:
        _asked.reset(token)
    nothing = f"no match for {title} was given up. Idioms are only sought for an overview."
    stream.writelines(f"{line}\n" for line in lines or [nothing])


def note_mismatch(idiom: Idiom, vertex: Vertex | None, reason: Mismatch) -> None:
    """Note that no block of this idiom ends in ``vertex``, if that is being asked about."""
    if (asked := _asked.get()) and asked[0] == idiom.title and vertex and reason.args:
        node = vertex.node
        module = f"in {'.'.join(node.scope)}" if node.scope else ""
        number = "" if vertex.position is None else f"(node {vertex.position})"
        place = " ".join(filter(None, (title_of(node), node.name, module, number)))
        asked[1][f"no {idiom.title} ends at {place}: {reason}"] = None
