"""What the names of several weights have in common."""

import re
from collections.abc import Sequence
from os.path import commonprefix

#: The end of a name: its last word, with the separators before it.
_LAST_WORD = re.compile(r"[_./:]*[^_./:]*\Z")


def stem(names: Sequence[str]) -> str:
    """The whole words that all the names start with: ``bn1`` for ``bn1_gamma`` and ``bn1_beta``.

    A lone name loses its last word.
    """
    return _LAST_WORD.sub("", commonprefix(names))  # noqa: RUF071 (they are no paths)
