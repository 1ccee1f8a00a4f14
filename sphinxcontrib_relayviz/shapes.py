"""The syntax of the option ``shapes``: ``batch=1, image=1x3x224x224``, or a bare ``8x16``.

The option ``at`` is written in the same way: ``blockIdx.x=1, k_0=2``.
"""

import re

_ENTRY = re.compile(r"\s*([^=,]*[^=,\s])\s*=\s*(\([^()]*\)|\[[^][]*\]|[^,]*)\s*(?:,\s*|\Z)")
_BARE = re.compile(r"\s*[(\[]?\s*(\d+(?:\s*[x×,]\s*\d+)*)[\s,]*[)\]]?\s*")


def bare_shape(text: str) -> tuple[int, ...] | None:
    """The shape in a text such as ``8x16``, which names no input. None for any other text."""
    found = _BARE.fullmatch(text)
    return tuple(map(int, re.split(r"[x×,]", found[1]))) if found else None


def parse_values(text: str) -> dict[str, int]:
    """The value for each name in the option ``at``."""
    values: dict[str, int] = {}
    for entry in filter(None, map(str.strip, text.split(","))):
        if not (found := re.fullmatch(r"([^\s=]+)\s*=\s*(-?\d+)", entry)):
            raise ValueError(f"cannot read {entry!r}. Write loops and values, as in i_0=1, k_0=2")
        if found[1] in values:
            raise ValueError(f"{found[1]!r} is given twice")
        values[found[1]] = int(found[2])
    return values


def parse_shapes(text: str) -> dict[str, int | tuple[int, ...]]:
    """The option ``shapes`` as a dict from names to sizes and shapes.

    A lone number is the size of a symbol, or the length of an input of that name. A bare shape is
    keyed by its own text, which is the name of no symbol or input.
    """
    if shape := bare_shape(text):
        return {text.strip(): shape}
    shapes: dict[str, int | tuple[int, ...]] = {}
    position = 0
    while position < len(text):
        entry = _ENTRY.match(text, position)
        sizes = re.split(r"[x×,]", entry[2].strip("()[] ,")) if entry else []
        if not entry or not all(size.strip().isdecimal() for size in sizes):
            raise ValueError(
                f"cannot read {(entry[0] if entry else text[position:]).strip(' ,')!r}. "
                "Write a symbol's size as batch=1, and an input's shape as image=1x3x224x224. "
                "A layout's shape stands alone, as 8x16"
            )
        if entry[1] in shapes:
            raise ValueError(f"{entry[1]!r} is given twice")
        is_size = entry[2].strip().isdecimal()
        shapes[entry[1]] = int(entry[2]) if is_size else tuple(map(int, sizes))
        position = entry.end()
    return shapes
