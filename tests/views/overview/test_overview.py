"""Collapsing tells no lies, on any graph."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sphinxcontrib_relayviz.errors import OptionError
from sphinxcontrib_relayviz.limits import MOST_OPERATORS
from sphinxcontrib_relayviz.views.graph.fold import fold
from sphinxcontrib_relayviz.views.overview.compose import compose
from sphinxcontrib_relayviz.views.wording import type_text
from tests.graphs import Builder, chain, listed, networks

BUDGETS = st.sampled_from([None, 4, 7, 23])


def units_of(part, base):
    extent = part.extent
    return [base + extent.at + turn * extent.size for turn in range(extent.times)]


def opened(scene_set, number=0, base=0):
    """Open every block. Yields each scene as it is met, with the vertices of each of its cards."""
    scene, held = scene_set.scenes[number], []
    for card in scene.cards:
        starts = units_of(card, base) if card.extent else []
        # A card in a repeat that stands open is there for each of its units.
        for frame in (scene.groups[index] for index in scene.around(card.group)):
            if frame.extent:
                starts = [
                    s + t * frame.extent.size for s in starts for t in range(frame.extent.times)
                ]
        if card.extent and card.extent.opens is not None:
            for start in starts:
                yield from opened(scene_set, card.extent.opens, start)
        held.append([scene_set.vertices[s + i] for s in starts for i in range(card.extent.size)])
    yield scene, held


@given(networks(), BUDGETS)
def test_every_operator_is_reached_once_on_a_card_that_is_true_of_it(graph, budget):
    view_graph = fold(graph)
    reached = []
    for scene, held in opened(compose(view_graph, "all", budget)):
        for card, vertices in zip(scene.cards, held, strict=True):
            for vertex in vertices if card.kind == "op" else ():
                assert (card.op, card.lines[-1].text) == (vertex.node.op, type_text(vertex.type))
                assert card.aside == f"axis={vertex.node.attrs['axis']}"
                reached.append(vertex)
    assert len(reached) == len(set(reached)) == sum(node.kind == "op" for node in graph.nodes)


@given(networks(), BUDGETS)
def test_cards_are_joined_where_their_vertices_are_and_nowhere_else(graph, budget):
    *_, (scene, held) = opened(compose(fold(graph), "", budget))
    card_of = {vertex: index for index, vertices in enumerate(held) for vertex in vertices}
    true = {(card_of[source], card_of[vertex]) for vertex in card_of for source in vertex.sources()}
    drawn = {(edge.source, edge.target) for edge in scene.edges}
    assert drawn <= true
    # Within a card, or from one unit of an open repeat to the next, which its "×n" tells.
    for source, target in true - drawn:
        frames = [set(scene.around(scene.cards[end].group)) for end in (source, target)]
        assert source == target or frames[0] & frames[1]


@given(networks(), BUDGETS.filter(bool))
def test_each_distinct_block_has_one_picture(graph, budget):
    scenes = compose(fold(graph), "", budget).scenes
    assert len(set(scenes)) == len(scenes)


def stack(odd_one):
    """A stem, eight residual units of which the fifth has these fields, and a head."""
    builder = Builder()
    last = builder.add("input", name="x")
    for op in "abcdefghi":
        last = builder.op(op, last)
    for unit in range(8):
        weight = builder.add("weight", name=f"body.{unit}.w", shape=(4, 4))
        inner = builder.op("nn.dense", last, weight, **(odd_one if unit == 4 else {}))
        last = builder.op("add", builder.op("nn.relu", inner), last)
    builder.op("nn.softmax", last)
    return builder.graph()


@pytest.mark.parametrize(
    ("odd_one", "caveat"),
    [({}, None), ({"shape": (5,)}, "shapes vary"), ({"attrs": {"axis": 1}}, "attributes vary")],
)
def test_a_repeat_says_what_varies(odd_one, caveat):
    [line] = [line for line in listed(stack(odd_one), detail="overview")[:20] if "×8" in line][:1]
    assert caveat in line if caveat else "vary" not in line


def test_a_chain_of_20000_calls_is_one_repeat():
    lines = listed(chain(*["nn.relu", "exp"] * 10_000))
    assert any("×10,000" in line for line in lines)
    assert len(lines) < 20


def test_a_huge_graph_is_refused_unless_it_is_cropped():
    graph = chain("first", *["exp"] * MOST_OPERATORS)
    with pytest.raises(OptionError, match=r"50,001 operators.*focus or function"):
        listed(graph)
    assert len(listed(graph, focus="first", radius=1)) == 5


@pytest.mark.parametrize(("has_skip", "title"), [(True, "residual block"), (False, "2-way add")])
def test_only_a_block_with_a_skip_is_called_residual(has_skip, title):
    builder = Builder()
    last = builder.add("input", name="x")
    for op in "abcdefgh":
        last = builder.op(op, last)
    other = last if has_skip else builder.op("log", last)
    builder.op("tanh", builder.op("add", builder.op("exp", builder.op("abs", last)), other))
    assert any(title in line for line in listed(builder.graph(), detail="overview"))
