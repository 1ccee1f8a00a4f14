"""The syntax of the option ``shapes``: ``batch=1, image=1x3x224x224``."""

import re

_ENTRY = re.compile(r"\s*([^=,]*[^=,\s])\s*=\s*(\([^()]*\)|\[[^][]*\]|[^,]*)\s*(?:,\s*|\Z)")


def parse_shapes(text: str) -> dict[str, int | tuple[int, ...]]:
    """A lone number is the size of a symbol, or the length of an input of that name."""
    shapes: dict[str, int | tuple[int, ...]] = {}
    position = 0
    while position < len(text):
        entry = _ENTRY.match(text, position)
        sizes = re.split(r"[x×,]", entry[2].strip("()[] ,")) if entry else []
        if not entry or not all(size.strip().isdecimal() for size in sizes):
            raise ValueError(
                f"cannot read {(entry[0] if entry else text[position:]).strip(' ,')!r}. "
                "Write a symbol's size as batch=1, and an input's shape as image=1x3x224x224"
            )
        if entry[1] in shapes:
            raise ValueError(f"{entry[1]!r} is given twice")
        is_size = entry[2].strip().isdecimal()
        shapes[entry[1]] = int(entry[2]) if is_size else tuple(map(int, sizes))
        position = entry.end()
    return shapes
