"""Finds the loops that would go through a list of offsets."""

from collections.abc import Sequence
from itertools import pairwise


def as_grid(offsets: Sequence[Sequence[int]]) -> list[tuple[int, list[int]]] | None:
    """The count and the step of each loop, outermost first. None if no nest of loops gives them.

    ``[[0], [1], [8], [9]]`` gives ``[(2, [8]), (2, [1])]``.
    """
    loops: list[tuple[int, list[int]]] = []
    while len(offsets) > 1:
        steps = [[b - a for a, b in zip(*pair, strict=True)] for pair in pairwise(offsets)]
        count = next((at for at, each in enumerate(steps, 1) if each != steps[0]), len(offsets))
        is_even = all(each == steps[0] for at, each in enumerate(steps, 1) if at % count)
        if not is_even or len(offsets) % count or not any(steps[0]):
            return None
        loops.insert(0, (count, steps[0]))
        offsets = offsets[::count]
    return loops
