"""Users' text stays text, in every format."""

import json
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sphinxcontrib_relayviz.graph import Function, Graph, Node
from sphinxcontrib_relayviz.render.dot.source import dot_graph
from sphinxcontrib_relayviz.render.html.viewer import to_html
from sphinxcontrib_relayviz.render.svg.markup import is_inert
from tests.graphs import ENGINE, cards, drawn, listed, picture, words

PIECES = [*"\"'\\<>[]{}:;|&%$#_aNGnl", "]]>", "&amp;", "</script>", "<b>", "é", "卷积", "שם", "-->"]
NAMES = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)


def everywhere(name):
    """A graph with the name as an input, an operator, a branch and a function."""
    nodes = (
        Node("input", name=name),
        Node("input", function=1),
        Node("op", 1, op=name, inputs=(1,)),
        Node("call", inputs=(0,), callee=1),
        Node("match", inputs=(3,), roles=(name,)),
    )
    return Graph("test", nodes, (Function(result=4), Function(name, params=(1,), result=2)))


@given(NAMES)
@settings(max_examples=40)
def test_in_svg_and_html(name):
    drawing = drawn(everywhere(name))
    svg = picture(drawing)
    assert [words(card)[0] for card in cards(svg)][:2] == [name, name]
    assert cards(svg)[1].get("data-op") == name
    assert (cards(svg, "label")[0].text, words(cards(svg, "heading")[0])) == (name, [name])
    assert is_inert(drawing.steps[0].tabs[0].pictures[0].body)
    page = BeautifulSoup(to_html(drawing, "rv", {}), "html.parser")
    assert name in json.loads(page.template.string)["stock"]["tables"][0]["vertices"]["name"]
    styled = picture(drawn(everywhere(name), style=lambda node: {"color": "red"}))
    assert words(cards(styled)[0]) == [name]


@given(NAMES)
@example("\\N")
@example("a\\")
@settings(max_examples=60)
def test_in_what_graphviz_letters(name):
    source = dot_graph(drawn(everywhere(name), target="dot").steps[0].tabs[0].pictures[0].body)
    texts = words(ElementTree.fromstring(ENGINE.run(source, "svg")))
    assert [text.strip() for text in texts].count(name) == 4


@pytest.mark.parametrize("name", ["a\x00b", "a\nb", "a\x1b[31m", "a\ud800"])
def test_control_characters_are_spelled_out(name):
    spelled = ascii(name)[1:-1]
    assert listed(everywhere(name))[1] == f"%0 = {spelled}"
    drawing = drawn(everywhere(name))
    assert words(cards(picture(drawing))[0]) == [spelled]
    assert to_html(drawing, "rv", {}).encode()


def test_a_long_name_is_whole_in_its_tooltip():
    card = cards(picture(drawn(everywhere("n" * 500))))[0]
    assert (len(words(card)[0]), card.find("{*}title").text) == (72, "n" * 500)
