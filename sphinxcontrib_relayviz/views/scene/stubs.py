"""Cuts the longest edges into labelled stubs: an edge costs layout for each rank that it passes."""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby

from ..ordering import depths
from ..wording import some
from .model import Card, Edge, Line, Scene

#: An edge that passes no more ranks than this is always drawn.
_SHORT = 3
#: A tangle has so many edges for each card, and this share of its cards read the one before.
_FEWEST_IN_A_TANGLE, _TANGLED, _IN_LINE = 6, 1.6, 0.7


def ranks(scene: Scene) -> dict[int, int]:
    """About the row that each card will be in."""
    sources: dict[int, list[int]] = {index: [] for index in range(len(scene.cards))}
    users: dict[int, list[int]] = defaultdict(list)
    for source, target, _, kind in scene.edges:
        if kind not in ("loop", "cut"):
            sources[target].append(source)
            users[source].append(target)
    rank = depths(sources)
    for card in users:
        if not sources[card]:
            rank[card] = min(rank[user] for user in users[card]) - 1
    return rank


def note_tangle(scene: Scene) -> Scene:
    """The scene, marked if it is too tangled for Graphviz to lay out quickly or well."""
    cards = [at for at, card in enumerate(scene.cards) if card.extent]
    if len(cards) < _FEWEST_IN_A_TANGLE or len(scene.edges) < _TANGLED * len(scene.cards):
        return scene
    steps = sum(edge.target == edge.source + 1 for edge in scene.edges)
    plain = not scene.groups and not any(card.style for card in scene.cards)
    return replace(scene, tangled=True) if plain and steps >= _IN_LINE * len(cards) else scene


def cut_long_edges(scene: Scene, allowance: int) -> Scene:
    """The scene, with edges that pass ``allowance`` ranks at most in all, short ones aside."""
    if scene.form == "nest" or scene.tangled or len(scene.cards) <= _SHORT:
        return scene
    rank = ranks(scene)
    passed = {
        edge: length
        for edge in scene.edges
        if edge.kind == "data" and (length := rank[edge.target] - rank[edge.source] - 1) > _SHORT
    }
    if sum(passed.values()) <= allowance:
        return scene
    # Well below it, since a thicket of edges beside stubs is harder to read than either.
    excess, longest_kept = sum(passed.values()) - allowance // 4, 0
    # Edges of one length go together, so that like blocks stay alike.
    for length, run in groupby(sorted(passed.values(), reverse=True)):
        if excess <= 0:
            longest_kept = length
            break
        excess -= sum(run)
    return _with_stubs(scene, {edge for edge, length in passed.items() if length > longest_kept})


def _with_stubs(scene: Scene, cut: set[Edge]) -> Scene:
    cards = list(scene.cards)
    tags = {card: tag for tag, card in enumerate(sorted({edge.source for edge in cut}), 1)}
    for index, tag in tags.items():
        cards[index] = replace(cards[index], lines=(*cards[index].lines, Line(f"→ #{tag}", "tag")))
    edges = [edge._replace(kind="cut") if edge in cut else edge for edge in scene.edges]
    arriving: dict[int, list[Edge]] = defaultdict(list)
    for edge in edges:
        if edge.kind == "cut":
            arriving[edge.target].append(edge)
    for target, each in arriving.items():
        labels = [edge.label for edge in each]
        label = f"{labels[0]} … {labels[-1]}" if len(each) > 1 and all(labels) else labels[0]
        edges.append(Edge(len(cards), target, label))
        title = f"from {_ranges([tags[edge.source] for edge in each])}"
        cards.append(Card("stub", title, group=cards[target].group))
    return replace(scene, cards=tuple(cards), edges=tuple(edges))


def _ranges(tags: list[int]) -> str:
    runs = [[tag for _, tag in run] for _, run in groupby(enumerate(tags), lambda p: p[1] - p[0])]
    return some([f"#{run[0]}–{run[-1]}" if len(run) > 1 else f"#{run[0]}" for run in runs], 6)
