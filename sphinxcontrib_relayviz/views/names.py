"""What the names of several weights have in common."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

SEPARATORS = "_./:"


def shared_start(sequences: Iterable[Sequence[str]]) -> list[str]:
    columns = zip(*sequences, strict=False)
    return [column[0] for column in takewhile(lambda each: len(set(each)) == 1, columns)]


def stem(names: Iterable[str]) -> str:
    """The whole words that all the names start with. A lone name loses its last word."""
    return re.sub(rf"[{SEPARATORS}]*[^{SEPARATORS}]*\Z", "", "".join(shared_start(names)))
