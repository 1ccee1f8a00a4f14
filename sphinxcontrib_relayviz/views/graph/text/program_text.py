"""TVM's print of a program, as a tab shows it."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

_CONTEXT = 2


class ProgramText(NamedTuple):
    #: The name of its Pygments lexer.
    language: str
    #: With the lines that a step removed.
    text: str
    #: A character for each line: ``+``, ``-``, a space, or ``.`` for a note of lines left out.
    signs: str
    #: The first and last line of each vertex, from 1. Zeros if it has none. After those come
    #: the lines elsewhere that declare its weights, such as its function's signature.
    lines: list[tuple[int, ...]]
    note: str = ""
    #: The name and first line of each function that the program has now.
    functions: Sequence[tuple[str, int]] = ()
    #: The name of the function that the picture starts from.
    entry: str = ""

    def plain(self) -> str:
        """The program as it is now."""
        return "\n".join(line for sign, line in self._signed() if sign != "-")

    def diff(self) -> str:
        """The changed lines and those around them, each after its sign. Empty if none is."""
        rows = self._signed()
        near = near_changes(self.signs)
        parts: list[str] = []
        for shown, run in groupby(range(len(rows)), near.__contains__) if near else ():
            parts += (
                [rows[at][0].replace(".", " ") + rows[at][1] for at in run] if shown else [" ..."]
            )
        return "\n".join(parts)

    def _signed(self) -> list[tuple[str, str]]:
        return list(zip(self.signs, self.text.split("\n"), strict=False))


def near_changes(signs: str) -> set[int]:
    """The positions of the changed lines, and of those around them."""
    changed = (at for at, sign in enumerate(signs) if sign in "+-")
    return {at + offset for at in changed for offset in range(-_CONTEXT, _CONTEXT + 1)}
