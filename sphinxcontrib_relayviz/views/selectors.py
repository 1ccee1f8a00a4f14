"""Selectors, such as ``nn.conv2d[data_layout=NCHW][0]``: their syntax, and what they match."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .flow import Cell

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

    def select(self, cells: Sequence[Cell]) -> list[Cell]:
        found = [cell for cell in cells if self._matches(cell)]
        if self.nth is None:
            return found
        # An index counts in the program as it is now.
        found = [cell for cell in found if cell.mark != "removed"]
        return [found[self.nth]] if -len(found) <= self.nth < len(found) else []

    def _matches(self, cell: Cell) -> bool:
        return any(map(self.name.fullmatch, names_of(cell))) and all(
            (actual := _attribute(cell, name)) is not None and _same(actual, wanted) == equal
            for name, wanted, equal in self.tests
        )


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


def names_of(cell: Cell) -> Iterator[str]:
    """All that a card answers to: its operator, its value, its weights and its functions."""
    node = cell.node
    if node.op:
        yield node.op
        yield (bare := node.op.removeprefix("relax."))
        yield bare.removeprefix("nn.")
    elif node.kind not in ("input", "weight"):
        yield node.kind
    yield from filter(None, (cell.name, node.label))
    yield from (folded.name for _, folded in cell.folded() if folded.name)
    for region in cell.region.lineage():
        if not region.root:
            function = region.function
            yield from filter(None, (function.name, function.composite, function.backend))


def _attribute(cell: Cell, name: str) -> str | None:
    if name in cell.node.attrs:
        return str(cell.node.attrs[name])
    if name in ("shape", "dtype") and cell.type:
        return str(getattr(cell.type, name))
    return None


def _same(actual: str, wanted: str) -> bool:
    """Compare as people write: ``3x3``, ``(3, 3)`` and ``3`` all stand for ``(3, 3)``."""
    have, want = _items(actual), _items(wanted)
    return have == want or (len(want) == 1 and set(have) == set(want))


def _items(text: str) -> list[str | float]:
    items: list[str | float] = []
    for word in re.split(r"""[\s,()\[\]'"×]+|(?<=\d)x(?=\d)""", text.lower()):
        try:
            items.append(float({"true": "1", "false": "0"}.get(word, word)))
        except ValueError:
            items += [word] if word else []
    return items
