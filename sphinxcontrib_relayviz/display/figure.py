"""What one call of ``show()`` asks for, checked and read at the call."""

from __future__ import annotations

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from ..errors import OptionError
from ..graph import Series
from ..options import FIGURE_PARSERS, PARSERS, ViewOptions

_PARSERS = {**FIGURE_PARSERS, **PARSERS}
_OF_CODE_BLOCKS = ("var", "env", "context", "include_source", "no_graph", "timeout")


class Figure(NamedTuple):
    series: Series
    #: Parsed, under the directive's names. Only those that were given.
    options: Mapping[str, Any]

    @property
    def view(self) -> ViewOptions:
        return ViewOptions.parse(self.options)


def parse_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """An option that is None counts as not given."""
    options = {}
    for keyword, value in given.items():
        name = "class" if keyword == "class_" else keyword
        if name not in _PARSERS:
            raise OptionError(_unknown(keyword))
        if value is None:
            continue
        try:
            options[name] = _PARSERS[name](_as_text(value, " " if name == "class" else ", "))
        except ValueError as error:
            raise OptionError(f"option {keyword}: {error}") from None
    return options


def _as_text(value: Any, separator: str) -> str:
    """On one line, as it would stand in a directive."""
    items = value if isinstance(value, list | tuple) else [value]
    for item in items:
        if isinstance(item, bool) or not isinstance(item, str | int | float):
            raise ValueError(f"it takes text, a number or a list, not {type(item).__name__}")
    return " ".join(separator.join(map(str, items)).split())


def _unknown(keyword: str) -> str:
    if keyword.replace("-", "_") in _OF_CODE_BLOCKS:
        return f"{keyword} is an option of the relay-graph directive only: show() runs no code"
    known = sorted("class_" if name == "class" else name for name in _PARSERS)
    known += ["params", "passes", "compare"]
    close = get_close_matches(keyword, known, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"It has {', '.join(known)}."
    return f"show() has no option {keyword!r}. {hint}"
