"""What one call of ``show()`` asks for, checked and read at the call."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..errors import OptionError
from ..graph import Series
from ..options import OPTIONS, ViewOptions, keyword, parse_or_raise


class Figure(NamedTuple):
    series: Series
    #: Parsed, under the directive's names. Only those that were given.
    options: Mapping[str, Any]

    @property
    def view(self) -> ViewOptions:
        return ViewOptions.parse(self.options)


def parse_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """An option that is None counts as not given."""
    options = parse_or_raise({k: v for k, v in given.items() if v is not None}, "show")
    for name in options:
        value = given.get(keyword(name))
        for item in value if isinstance(value, list | tuple) else [value]:
            is_plain = isinstance(item, str | int | float | None) and not isinstance(item, bool)
            if not (is_plain or OPTIONS[name].is_flag):
                kind = type(item).__name__
                raise OptionError(f"option {name}: it takes text, a number or a list, not {kind}")
    # Each on one line, as it would stand in a directive.
    return {k: " ".join(v.split()) if isinstance(v, str) else v for k, v in options.items()}
