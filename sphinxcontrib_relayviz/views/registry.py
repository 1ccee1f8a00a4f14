"""The idioms that a project adds to the overview.

This is apart from the overview, so that a conf.py that registers one loads no code that draws.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .overview.idioms.tracing.tensors import Tensor


class Registration(NamedTuple):
    """The arguments of one call of ``register_idiom``."""

    title: str
    finder: Callable[[Tensor], Iterable[Tensor] | None]
    ends_with: str
    note: Callable[[Tensor], str] | None
    family: str


_registered: dict[str, Registration] = {}


def register_idiom(
    title: str,
    finder: Callable[[Tensor], Iterable[Tensor] | None],
    *,
    ends_with: str = "",
    note: Callable[[Tensor], str] | None = None,
    family: str = "block",
) -> None:
    """Draw each block that ``finder`` finds as one card of the overview, called ``title``.

    ``finder`` is given the result of an operator. If the block ends there, it returns the
    activations that the block reads, and otherwise None. With ``ends_with``, it is given the
    results of that operator alone. ``note`` is given the same result, and returns a line for the
    card. ``family`` is the card's colour. A title that is registered again gets the new finder.
    """
    from ..operators import FAMILIES  # Its table is slow to build, and few projects need it here.

    if not isinstance(title, str) or not title.strip() or not callable(finder):
        raise TypeError("register_idiom takes a title, then a function of an operator's result")
    if not isinstance(ends_with, str) or not (note is None or callable(note)):
        raise TypeError("ends_with must be an operator's name, and note a function of its result")
    if family not in (*FAMILIES, "block"):
        raise ValueError(f"family must be block or one of {', '.join(FAMILIES)}, not {family!r}")
    _registered[title] = Registration(" ".join(title.split()), finder, ends_with, note, family)


def registrations() -> list[Registration]:
    """The project's idioms, in the order in which they were first registered."""
    return list(_registered.values())
