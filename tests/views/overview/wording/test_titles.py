"""The words on a closed block that is no idiom."""

from pathlib import Path

import pytest

from sphinxcontrib_relayviz import saved
from sphinxcontrib_relayviz.options import ViewOptions
from sphinxcontrib_relayviz.views.graph.fold import fold
from sphinxcontrib_relayviz.views.overview.fit.page import overview
from sphinxcontrib_relayviz.views.overview.wording.titles import describe
from tests.views.overview.models import Model, drawn, tree

MODELS = Path(__file__).parents[4] / "docs/models"


def said(graph, **options):
    """The lines of each card in any of a graph's pictures, by its title."""
    scenes = drawn(graph, **options).scene_set.scenes
    cards = (card for scene in reversed(scenes) for card in scene.cards)
    return {card.title: [line.text for line in card.lines] for card in cards}


def saved_graph(name):
    return saved.loads((MODELS / name).read_text("utf-8"))[0].graph


def test_statements_go_by_their_buffers_and_show_the_one_that_says_most():
    graph = saved_graph("tilelang/attention.json")
    # A page that holds too few cards for one to each statement.
    first = overview(
        fold(graph), ViewOptions(), lambda each: len(each.scenes[0].cards) / 15
    ).scene_set.scenes[0]
    lines = {card.title: [line.text for line in card.lines] for card in first.cards}
    assert lines["keys, scores"][0] == "scores = gemm(queries, keys, transpose_B=True)"
    assert "and 1 more statement" in lines["keys, scores"]
    assert not [title for title in lines if "earlier" in title and "," in title]


def test_neighbours_go_by_the_modules_that_they_fill():
    graph = saved_graph("imported/kokoro.json")
    scene_set = drawn(graph).scene_set
    modules = {node.scope[at:to] for node in graph.nodes for at in range(5) for to in range(6)}
    titles = [card.title for scene in scene_set.scenes for card in scene.cards]
    listed = [title for title in titles if "resblocks" in title or "noise_res" in title]
    assert any(", " in title for title in listed)
    for name in (each for title in listed for each in title.split(", ") if each != "…"):
        assert tuple(name.partition("–")[0].split(".")) in modules, name


def test_nested_adds_are_one_sum_of_all_their_branches():
    model = Model(named=True)
    x = model.conv(model.input("x", 1, 4, 8, 8), "stem")
    first, second, third = (
        model.conv(model.conv(x, f"arms.{window}.a", window=window), f"arms.{window}.b")
        for window in (3, 5, 7)
    )
    total = model.op("add", model.op("add", first, second), third)
    titles = set(map(describe, tree(model.graph(model.conv(total, "head"))).walk()))
    assert "3-way add" in titles and "2-way add" not in titles


def test_a_sum_counts_the_branches_of_a_sum_within_it():
    model = Model()
    x = model.input("x", 1, 4, 8, 8)
    first, second, third = (model.conv(x, "", window=window) for window in (3, 5, 7))
    total = model.op("add", model.op("add", first, second), third)
    blocks = tree(model.graph(model.conv(total, ""))).walk()
    assert next(describe(each) for each in blocks if each.kind == "branches") == "3-way add"


def test_a_block_does_not_go_by_its_one_layer_if_a_norm_of_another_module_is_in_it():
    model = Model(named=True)
    x = model.input("x", 8, 16)
    for index in range(4):
        hidden = model.linear(x, f"blocks.{index}.up")
        normed = model.norm(hidden, f"blocks.{index}.gate.norm")
        gated = model.op("multiply", hidden, model.linear(normed, f"blocks.{index}.gate.proj"))
        x = model.op("add", x, model.linear(gated, f"blocks.{index}.down"))
    titles = said(model.graph(x))
    assert "gate" in titles and "gate.proj" not in titles


def test_two_slices_that_leave_a_card_are_not_typed_as_one_value():
    model = Model()
    wide = model.linear(model.input("x", 8, 16), "", 32)
    first, second = (
        model.op("strided_slice", wide, shape=(8, 16), attrs={"axes": -1, "begin": at})
        for at in (0, 16)
    )
    gated = model.op("multiply", first, model.op("sigmoid", second))
    assert said(model.graph(gated))["linear 16 → 32"][-1] == "2 of 8×16 float32"


def test_a_norm_that_is_then_masked_says_so():
    model = Model()
    x = model.norm(model.linear(model.embed("tokens", ""), ""), "", centred=True)
    keep = model.op("astype", model.input("keep", 8, 1, dtype="int64"))
    masked = model.op("multiply", x, keep)
    lines = said(model.graph(model.linear(masked, "")))
    assert lines["layer norm"][0] == "multiply"


@pytest.mark.parametrize(
    ("ops", "title"),
    [(["abs", "log"], "abs · log"), (["abs", "log", "ceil", "sign"], "side value")],
)
def test_a_side_card_lists_all_of_its_work_or_none(ops, title):
    model = Model()
    x, scale = model.embed("tokens", ""), model.chain(model.input("s", 8, 16), *ops)
    for _ in range(4):
        x = model.op("multiply", model.layer(x, ""), scale)
    cards = drawn(model.graph(x)).scene_set.scenes[0].cards
    assert [card.title for card in cards if "side" in card.states] == [title]


def test_a_squeeze_excite_does_not_claim_a_second_multiply():
    model = Model()
    x = model.conv(model.input("x", 1, 8, 4, 4), "")
    pooled = model.op("mean", x, shape=(1, 8, 1, 1), attrs={"axis": (2, 3), "keepdims": True})
    narrow = model.conv(pooled, "", 2, window=1)

    def gate(narrow, x):
        shares = model.op("sigmoid", model.conv(narrow, "", 8, window=1, relu=False))
        return model.op("multiply", x, shares)

    lines = said(model.graph(model.conv(model.fused(gate, narrow, x), "")))["squeeze-excite"]
    assert lines[0] == "8 → 2 → 8"
