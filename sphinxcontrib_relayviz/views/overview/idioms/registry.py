"""The idioms that a project adds to the overview."""

import traceback
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from ....errors import RelayvizError
from ....operators import FAMILIES, operator
from ..idiom import Idiom, Match, Mismatch, require
from .tracing.site import Site
from .tracing.tensors import Tensor, walk

Finder = Callable[[Tensor], Iterable[Tensor] | None]

_registered: dict[str, Idiom] = {}


def register_idiom(
    title: str,
    finder: Finder,
    *,
    ends_with: str = "",
    note: Callable[[Tensor], str] | None = None,
    family: str = "block",
) -> None:
    """Draw each block that ``finder`` finds as one card of the overview, called ``title``.

    ``finder`` is given the result of an operator. If the block ends there, it returns the
    tensors that the block reads, and otherwise None. With ``ends_with``, it is given the results
    of that operator alone. ``note`` is given the same result, and returns a line for the card.
    ``family`` is the card's colour. A title that is registered again gets the new finder.
    """
    if not isinstance(title, str) or not title.strip() or not callable(finder):
        raise TypeError("register_idiom takes a title, then a function of an operator's result")
    if not isinstance(ends_with, str) or not (note is None or callable(note)):
        raise TypeError("ends_with must be an operator's name, and note a function of its result")
    if family not in (*FAMILIES, "block"):
        raise ValueError(f"family must be block or one of {', '.join(FAMILIES)}, not {family!r}")
    find = partial(_find, title, finder, ends_with and operator(ends_with).op, note)
    _registered[title] = Idiom(f"registered {title}", title, find, family)


def registered_idioms() -> list[Idiom]:
    """In the order in which they were first registered."""
    return list(_registered.values())


def _find(
    title: str,
    finder: Finder,
    last_op: str,
    note: Callable[[Tensor], str] | None,
    site: Site,
    result: Tensor,
) -> Match:
    if last_op and result.op != last_op:
        raise Mismatch
    if (found := _call(title, finder, result)) is None:
        raise Mismatch("its finder returned None")
    sources = list(found) if isinstance(found, Iterable) else [None]
    if not sources or not all(isinstance(each, Tensor) for each in sources):
        raise RelayvizError(
            f"the finder of the idiom {title!r} returned {found!r}: "
            "it must return a list of the tensors that the block reads, or None"
        )
    words = str(_call(title, note, result)) if note else ""
    return Match(site.enclose_exactly(result, _between(result, sources)), words)


def _between(result: Tensor, sources: list[Tensor | None]) -> set[Tensor]:
    """The operators on the main path after ``sources``, up to ``result``."""
    require(result not in sources, "its finder returned its own result")
    inner = set()
    for tensor in walk(result, lambda each: each.is_data and each not in sources):
        if tensor.is_data and tensor not in sources:
            require(tensor.data, "it reads an activation that its finder did not return")
            inner.add(tensor)
    return inner


def _call(title: str, function: Callable[[Tensor], object], result: Tensor) -> object:
    """Call the project's own code. Its faults become errors that say where they are."""
    try:
        found = function(result)
        return list(found) if isinstance(found, Iterator) else found
    except Mismatch:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        own = [each for each in frames if each.filename == frames[0].filename]
        place = f" at {own[-1].filename}:{own[-1].lineno}" if own else ""
        raise RelayvizError(
            f"the idiom {title!r} raised {type(error).__name__}{place}: {error}"
        ) from error
