"""Makes a row of the table of idioms from each that a project has registered."""

import traceback
from collections.abc import Callable, Iterator
from functools import partial

from ....errors import RelayvizError
from ....operators import operator
from ...registry import Registration, registrations
from ..idiom import Idiom, Match, Mismatch, require
from .tracing.site import Site
from .tracing.tensors import Tensor, op_name, walk


def registered_idioms() -> list[Idiom]:
    return [
        Idiom(f"registered {each.title}", each.title, partial(_find, each), each.family)
        for each in registrations()
    ]


def _find(idiom: Registration, site: Site, result: Tensor) -> Match:
    if idiom.ends_with and result.op != op_name(operator(idiom.ends_with)):
        raise Mismatch  # This reason is not worth a line in the log.
    if (sources := _call(idiom.title, idiom.finder, result)) is None:
        raise Mismatch("its finder returned None")
    if not isinstance(sources, list | tuple | set) or not all(
        isinstance(s, Tensor) for s in sources
    ):
        raise RelayvizError(
            f"the finder of the idiom {idiom.title!r} returned {sources!r}: "
            "it must return a list of the tensors that the block reads, or None"
        )
    members = site.enclose_exactly(result, _between(result, set(sources)))
    note = _call(idiom.title, idiom.note, result) if idiom.note else None
    return Match(members, " ".join(str(note or "").split()))


def _between(result: Tensor, sources: set[Tensor]) -> set[Tensor]:
    """The operators on the main path that come after ``sources``, up to ``result``."""
    require(result not in sources, "its finder returned its own result")
    inner = set()
    for tensor in walk(result, lambda each: each.is_data and each not in sources):
        if tensor.is_data and tensor not in sources:
            require(tensor.data, "it reads an activation that its finder did not return")
            inner.add(tensor)
    return inner


def _call(title: str, function: Callable[[Tensor], object], result: Tensor) -> object:
    """Call the project's own code. A fault in it becomes an error that says where it is."""
    try:
        found = function(result)
        return list(found) if isinstance(found, Iterator) else found
    except Mismatch:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        own = [each for each in frames if each.filename == frames[0].filename]
        place = f" at {own[-1].filename}:{own[-1].lineno}" if own else ""
        cause = f"{type(error).__name__}{place}: {error}"
        raise RelayvizError(f"the idiom {title!r} failed on a {result.op}: {cause}") from error
