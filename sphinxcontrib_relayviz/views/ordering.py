"""Orders over directed graphs, without recursion. An edge that would close a cycle is ignored."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def post_order(starts: Iterable[T], sources: Mapping[T, Sequence[T]]) -> list[T]:
    """All that ``starts`` reach, each after its sources, which are taken left to right."""
    order: list[T] = []
    seen: set[T] = set()
    for start in starts:
        if start in seen:
            continue
        seen.add(start)
        stack = [(start, iter(sources[start]))]
        while stack:
            item, remaining = stack[-1]
            for source in remaining:
                if source not in seen:
                    seen.add(source)
                    stack.append((source, iter(sources[source])))
                    break
            else:
                order.append(item)
                stack.pop()
    return order


def depths(sources: Mapping[T, Sequence[T]]) -> dict[T, int]:
    """The number of edges on the longest path to each item."""
    depth: dict[T, int] = {}
    for item in post_order(sources, sources):
        depth[item] = max([depth.get(source, -1) for source in sources[item]] or [-1]) + 1
    return depth


def connected_pieces(neighbours: Mapping[T, Sequence[T]]) -> list[list[T]]:
    """The sets of items that are connected. ``neighbours`` must have each edge in both ways."""
    pieces: list[list[T]] = []
    seen: set[T] = set()
    for item in neighbours:
        if item not in seen:
            pieces.append(post_order([item], neighbours))
            seen.update(pieces[-1])
    return pieces
