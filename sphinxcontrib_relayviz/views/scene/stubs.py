"""Cuts the longest edges into labelled stubs: an edge costs layout for each rank that it passes."""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby

from ..ordering import depths
from .model import Card, Edge, Line, Scene
from .ranges import number_ranges

#: An edge that passes no more ranks than this is always drawn. With a lower limit, the skip of a
#: residual block could be cut. With a higher, a dense graph would stay slow to lay out.
_SHORT = 3
#: A tangle has at least so many cards. Graphviz is quick with fewer, whatever their edges.
_FEWEST_IN_A_TANGLE = 6
#: It has so many edges for each card. A residual network has about 1.3, and Graphviz draws it well.
_EDGES_FOR_A_CARD = 1.6
#: This share of its cards read the card before. With less, one column would hide real branches.
_SHARE_IN_LINE = 0.7
#: Once edges must be cut, those that stay may use this share of the allowance. With all of it, a
#: thicket of edges stands beside the stubs, which is harder to read than either.
_SHARE_KEPT = 0.25


def ranks(scene: Scene) -> dict[int, int]:
    """An estimate of the row that Graphviz will put each card in."""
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
    if len(cards) < _FEWEST_IN_A_TANGLE or len(scene.edges) < _EDGES_FOR_A_CARD * len(scene.cards):
        return scene
    in_line = sum(edge.target == edge.source + 1 for edge in scene.edges)
    is_plain = not scene.groups and not any(card.style for card in scene.cards)
    is_tangled = is_plain and in_line >= _SHARE_IN_LINE * len(cards)
    return replace(scene, tangled=True) if is_tangled else scene


def cut_long_edges(scene: Scene, allowance: int) -> Scene:
    """The scene with its longest edges cut, if all long ones pass more than ``allowance`` ranks."""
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
    excess, longest_kept = sum(passed.values()) - int(_SHARE_KEPT * allowance), 0
    # Edges of one length go together, so that like blocks stay alike.
    for length, run in groupby(sorted(passed.values(), reverse=True)):
        if excess <= 0:
            longest_kept = length
            break
        excess -= sum(run)
    return _with_stubs(scene, {edge for edge, length in passed.items() if length > longest_kept})


def _with_stubs(scene: Scene, cut: set[Edge]) -> Scene:
    """The scene with a tag on the source of each cut edge, and a stub at its target."""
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
        title = f"from {number_ranges([tags[edge.source] for edge in each], '#')}"
        cards.append(Card("stub", title, group=cards[target].group))
    return replace(scene, cards=tuple(cards), edges=tuple(edges))
