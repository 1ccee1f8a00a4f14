"""Layout is bounded, and gives way in steps."""

from itertools import combinations

import pytest
from hypothesis import given, settings

from sphinxcontrib_relayviz.cache.store import Store
from sphinxcontrib_relayviz.graph import Step
from sphinxcontrib_relayviz.options import ViewOptions
from sphinxcontrib_relayviz.render.layout.engine import Engine, LayoutError, LayoutGaveUp
from sphinxcontrib_relayviz.render.pipeline import MOST_CARDS, draw
from tests.graphs import ENGINE, cards, chain, dense_net, drawn, networks, picture, words


def box(card):
    rect = card.findall(".//{*}rect")[-1]
    return [float(rect.get(side)) for side in ("x", "y", "width", "height")]


@pytest.mark.parametrize(
    ("direction", "axis", "sign"), [("TB", 1, 1), ("BT", 1, -1), ("LR", 0, 1), ("RL", 0, -1)]
)
def test_directions(direction, axis, sign):
    places = [sign * box(c)[axis] for c in cards(picture(drawn(chain(*"ab"), direction=direction)))]
    assert places == sorted(set(places))


@given(networks())
@settings(max_examples=15)
def test_cards_lie_within_the_picture_and_apart(graph):
    svg = picture(drawn(graph))
    boxes = [box(card) for card in cards(svg)]
    for x, y, width, height in boxes:
        assert 0 <= x <= int(svg.get("width")) - width
        assert 0 <= y <= int(svg.get("height")) - height
    for a, b in combinations(boxes, 2):
        assert any(a[i] + a[i + 2] <= b[i] or b[i] + b[i + 2] <= a[i] for i in (0, 1))


def test_long_edges_become_stubs_that_name_their_sources():
    graph = dense_net(66)
    drawing = drawn(graph, detail="ops")
    svg = picture(drawing)
    assert drawing.warnings == []
    assert len(cards(svg, "edge")) >= sum(len(node.inputs) for node in graph.nodes)
    tags = [text for card in cards(svg) for text in words(card) if text.startswith("→ #")]
    stubs = [words(card)[0] for card in cards(svg, "slight")]
    assert stubs[-1] == f"from #1–{len(tags)}"


class Impatient(Engine):
    """Real Graphviz, whose time runs out on the graphs that `too_hard` picks."""

    def __init__(self, too_hard):
        super().__init__()
        self.too_hard = too_hard

    def run(self, source, format):
        if self.too_hard(source):
            raise LayoutGaveUp("Graphviz took over 1 s")
        return ENGINE.run(source, format)


@pytest.mark.parametrize(
    ("too_hard", "remedy"),
    [
        (lambda source: source.count("->") > 70, "every long edge is cut into stubs"),
        (lambda source: source.count("width=") > 30, "an overview is drawn"),
    ],
)
def test_a_layout_that_runs_out_of_time_gives_way(too_hard, remedy):
    drawing = drawn(dense_net(12), engine=Impatient(too_hard), detail="ops")
    subtype, message = drawing.warnings[0].subtype, drawing.warnings[0].text()
    assert (subtype, remedy in message) == ("layout", True)
    assert cards(picture(drawing))


def test_with_no_layout_at_all_the_error_says_what_to_do():
    with pytest.raises(LayoutError, match=r"even on an overview.*focus or function"):
        drawn(chain("a"), engine=Impatient(bool))


def test_a_real_layout_is_stopped_and_the_engine_goes_on():
    edges = " ".join(f"n{a} -> n{b}" for a, b in combinations(range(300), 2))
    with Engine(timeout=0.5) as engine:
        with pytest.raises(LayoutGaveUp, match=r"over 0\.5 s"):
            engine.run(f"digraph {{ {edges} }}", "json0")
        engine.timeout = 60
        with pytest.raises(LayoutError, match="Graphviz failed"):
            engine.run("digraph { a [label=<<b>>] }", "svg")
        assert b"<svg" in engine.run("digraph { a }", "svg")


def test_too_many_cards_give_the_overview_with_a_note():
    drawing = drawn(chain(*["a"] * MOST_CARDS), detail="ops")
    assert "too many for one picture" in drawing.steps[0].summary


def test_a_cached_layout_needs_no_graphviz(tmp_path):
    arguments = (Step(chain("a", "b")),), ViewOptions(), "html"
    first = draw(*arguments, ENGINE, store=Store(tmp_path))
    assert draw(*arguments, Impatient(bool), store=Store(tmp_path)) == first
