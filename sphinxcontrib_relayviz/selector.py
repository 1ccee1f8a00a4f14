"""The syntax of selectors, such as ``nn.conv2d[data_layout=NCHW][0]``."""

import re
from typing import NamedTuple

_BRACKET = r"\[((?:[^\[\]]|\[[^\[\]]*\])*)\]"
_SELECTOR = (
    rf'\s*(?:"(?P<quoted>[^"]*)"|(?P<name>[^\[\],]*))(?P<tests>(?:\s*{_BRACKET})*)\s*(?:,|\Z)'
)


class Selector(NamedTuple):
    text: str
    name: re.Pattern[str]
    #: Each is an attribute, the value wanted, and whether it must be equal or unequal.
    tests: tuple[tuple[str, str, bool], ...]
    nth: int | None


def parse_selectors(text: str) -> list[Selector]:
    """Split at the commas outside brackets and quotes. Raises ValueError on bad syntax."""
    selectors: list[Selector] = []
    position, text = 0, text.strip()
    while position < len(text) or not selectors:
        match = re.compile(_SELECTOR).match(text, position)
        if not match or not (written := match[0].strip(" \t\n,")):
            raise ValueError(
                f"cannot read the selector {text[position:].strip()!r}. "
                "Write a name, then any [attribute=value] tests, then an optional [index]"
            )
        name = match["quoted"] or (match["name"] or "").strip() or "*"
        pattern = re.compile(".*".join(map(re.escape, name.split("*"))), re.DOTALL)
        selectors.append(Selector(written, pattern, *_parse_brackets(match["tests"], written)))
        position = match.end()
    return selectors


def _parse_brackets(
    text: str, selector: str
) -> tuple[tuple[tuple[str, str, bool], ...], int | None]:
    tests, nth = [], None
    for bracket in re.findall(_BRACKET, text):
        if nth is not None:
            raise ValueError(f"the index must come last in {selector!r}")
        if re.fullmatch(r"\s*-?\d+\s*", bracket):
            nth = int(bracket)
            continue
        for part in re.split(r",(?=\s*\w+\s*!?=)", bracket):
            if not (test := re.fullmatch(r"\s*(\w+)\s*(!?=)(.*)", part, re.DOTALL)):
                raise ValueError(f"[{bracket}] in {selector!r} is neither a test nor an index")
            tests.append((test[1], test[3], test[2] == "="))
    return tuple(tests), nth


def parse_groups(text: str) -> list[tuple[str, list[Selector]]]:
    """The titles and selectors in ``router = *.gate; experts = *.experts.*``."""
    groups = []
    for part in filter(str.strip, re.findall(r'(?:"[^"]*"|[^;])+', text)):
        title, equals, selectors = part.partition("=")
        if not (equals and title.strip() and selectors.strip()) or "[" in title:
            raise ValueError(
                f"cannot read the group {part.strip()!r}. Write a title, then = and its selectors, "
                "with ; between groups"
            )
        groups.append((" ".join(title.split()), parse_selectors(selectors)))
    if not groups:
        raise ValueError("it needs a value")
    return groups
