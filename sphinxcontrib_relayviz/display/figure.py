"""What one call of ``show()`` asks for, checked and read at the call."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..errors import OptionError
from ..graph import Series
from ..options import OPTIONS, ViewOptions, keyword, parse_or_raise

#: The inline reST that captions commonly hold. Each group is named for its HTML element.
_MARKUP = re.compile(
    r"``(?P<code>.+?)``"
    r"|(?::[\w:.+-]+:)?`(?P<span>[^`]+?)(?: <[^`]+>)?`_{0,2}"
    r"|(?<![\w*])(?:\*\*(?P<strong>\S.*?)\*\*|\*(?P<em>[^\s*].*?)(?<!\s)\*)(?![\w*])"
)


class Figure(NamedTuple):
    series: Series
    #: Parsed, under the directive's names. Only those that were given.
    options: Mapping[str, Any]

    @property
    def view(self) -> ViewOptions:
        return ViewOptions.parse(self.options)

    def caption(self) -> Iterator[tuple[str, str]]:
        """The caption in pieces, each as the name of its HTML element, or "", and its text.

        A role becomes plain text, since only Sphinx knows where it leads.
        """
        caption, done = self.options.get("caption", ""), 0
        for match in _MARKUP.finditer(caption):
            yield "", caption[done : match.start()]
            yield match.lastgroup or "", match[match.lastgroup or 0]
            done = match.end()
        yield "", caption[done:]


def parse_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """Check the keyword options of ``show()``, and return them under the directive's names.

    An option that is None counts as not given.
    """
    given = {name: _as_text(name, value) for name, value in given.items() if value is not None}
    options = parse_or_raise(given, "show")
    for name in options:
        value = given.get(keyword(name))
        for item in value if isinstance(value, list | tuple) else [value]:
            is_plain = isinstance(item, str | int | float | None) and not isinstance(item, bool)
            if not (is_plain or OPTIONS[name].is_flag):
                kind = type(item).__name__
                raise OptionError(f"option {name}: it takes text, a number or a list, not {kind}")
    # Each on one line, as it would stand in a directive.
    return {k: re.sub(r"\s*\n\s*", " ", v) if isinstance(v, str) else v for k, v in options.items()}


def _as_text(name: str, value: Any) -> Any:
    """An option's value as the directive would spell it. ``shapes`` and ``group`` may be dicts."""
    if name not in ("shapes", "group") or not isinstance(value, Mapping):
        return "; ".join(map(str, value)) if name == "group" and isinstance(value, list) else value
    between, within = (", ", "x") if name == "shapes" else ("; ", ", ")
    return between.join(
        f"{key}={within.join(map(str, each)) if isinstance(each, list | tuple) else each}"
        for key, each in value.items()
    )
