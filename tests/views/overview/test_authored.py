"""The options ``group`` and ``open``."""

import pytest

from tests import graphs
from tests.graphs import chain
from tests.views.overview import models
from tests.views.overview.models import drawn, titles


def first(graph, **options):
    found = drawn(graph, **options)
    assert not found.warnings
    assert not found.unmatched
    return titles(found.scene_set.scenes[0])


def test_a_group_that_recurs_is_a_block_in_each_layer():
    graph = models.decoder(3, named=True, experts=4)
    shown = first(graph, group="chooser = *.moe.gate; specialists = *.experts.*")
    assert [title for title in shown if "chooser" in title or "specialists" in title] == [
        "layers ×3 / chooser",
        "layers ×3 / specialists",
    ]


def test_a_group_of_operators():
    assert first(chain("a", "b", "c", "d"), group="middle = b, c") == [
        *("x", "a", "middle", "d", "output")
    ]


def test_a_group_that_cannot_be_closed_names_what_is_in_the_way():
    drawing = graphs.drawn(chain("exp", "tanh", "sin"), target="text", group="ends = exp, sin")
    (warning,) = drawing.warnings
    assert warning.option == "group"
    assert "'ends' is not drawn: a path leaves it through tanh" in warning.message
    assert "ends" not in drawing.steps[0].tabs[0].pictures[0].body


@pytest.mark.parametrize("option", [{"group": "g = nothing"}, {"open": "nothing"}])
def test_a_selector_that_matches_nothing_is_reported(option):
    (warning,) = graphs.drawn(chain("exp"), target="text", **option).warnings
    assert "'nothing' matches no" in warning.message


@pytest.mark.parametrize("what", ["attention", "*.attn", "softmax"])
def test_a_block_opens_by_its_title_its_path_or_an_operator_in_it(what):
    shown = first(models.decoder(3, named=True), open=what)
    assert "layers ×3 / attention / softmax" in shown
    assert "layers ×3 / MLP" in shown


def test_a_card_that_hides_plumbing_still_tells_its_operands_apart():
    scene = drawn(models.decoder(2, named=True), open="attention").scene_set.scenes[0]
    products = [
        (scene.cards[edge.source].aside or scene.cards[edge.source].title, edge.label)
        for edge in scene.edges
        if scene.cards[edge.target].title == "matmul"
    ]
    assert products == [("q", "1st"), ("k", "2nd"), ("softmax", "1st"), ("v", "2nd")]
