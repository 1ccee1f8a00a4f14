"""Diffusion models, dense prediction and recurrences: where more than one value passes along."""

import pytest

from sphinxcontrib_relayviz.render.layout.column import Column
from tests.views.overview import models
from tests.views.overview.models import Model, drawn, titles

EITHER = pytest.mark.parametrize("named", [False, True])


def first(graph):
    return drawn(graph).scene_set.scenes[0]


def skips(scene, names):
    """The edges among the cards with these titles that pass another card, by their places."""
    place = {at: n for n, at in enumerate(i for i, c in enumerate(scene.cards) if c.title in names)}
    pairs = ((place.get(edge.source), place.get(edge.target)) for edge in scene.edges)
    return sorted((a, b) for a, b in pairs if None not in (a, b) and b > a + 1)


@EITHER
def test_a_layer_holds_its_own_conditioning(named):
    model = Model(named)
    condition = model.linear(model.sinusoid("t"), "time")
    x = model.linear(model.input("x", 1, 8, 16), "stem")
    x = model.op("exp", model.op("reshape", x, shape=(8, 16)))
    for index in range(7):
        x = model.conditioned(x, f"blocks.{index}", condition)
    found = titles(first(model.graph(x)))
    assert "sinusoidal embedding" in found
    assert [title.removeprefix("layers ×7 / ") for title in found if " / " in title] == [
        *("SiLU", "linear 16 → 16"),
        *("adaptive layer norm", "attention", "multiply", "add"),
        *("adaptive layer norm", "MLP", "multiply", "add"),
    ]


def test_a_gated_norm_with_a_skip_is_not_adaptive():
    model = Model()
    x = model.linear(model.input("x", 8, 16), "")
    gated = model.op("multiply", model.op("nn.layer_norm", x), model.linear(x, ""))
    root = models.tree(model.graph(model.op("add", gated, model.linear(x, ""))))
    assert not [block for block in root.walk() if "adaptive" in block.title]


def test_adds_that_do_not_meet_are_no_sum():
    model = Model()
    x = model.input("x", 8, 16)
    arms = [model.split(model.linear(x, ""), 2) for _ in range(3)]
    ends = [model.op("add", arm(at), model.scalar(1.0)) for arm in arms for at in range(2)]
    assert "sum" not in {block.title for block in models.tree(model.graph(*ends)).walk()}


def test_a_nameless_u_net_has_a_card_for_each_level_and_an_edge_for_its_skips():
    scene = first(models.diffusion_u_net())
    top = "3×3 conv · residual block ×2"
    assert titles(scene)[4:] == [top, *["down"] * 3, *["up"] * 3, "1×1 conv", "output"]
    assert skips(scene, {top, "down", "up"}) == [(0, 6), (1, 5), (2, 4)]


def test_a_named_u_net_has_both_lists_of_levels_open():
    scene = first(models.diffusion_u_net(named=True))
    levels = ["down.0", "down.1", "down.2", "middle", "up.0", "up.1", "up.2"]
    assert [title for title in titles(scene) if title in levels] == levels
    assert skips(scene, levels) == [(0, 6), (1, 5), (2, 4)]


def test_a_column_has_the_time_step_on_its_left_and_the_skips_on_its_right():
    scene = first(models.diffusion_u_net(named=True))
    geometry = Column(scene).geometry()
    sides = {"left": set(), "right": set()}
    for number, edge in enumerate(scene.edges):
        box = geometry.cards[edge.source]
        if offset := round(geometry.routes[number].points[1][0] - box.x - box.width / 2):
            sides["left" if offset < 0 else "right"].add(scene.cards[edge.source].title)
    assert sides == {"left": {"linear 16 → 8"}, "right": {"down.0", "down.1", "down.2"}}


@pytest.mark.parametrize(("size", "title"), [(16, "upsample"), (4, "resize2d"), ("n", "resize2d")])
def test_a_resize_is_only_called_an_upsampling_if_it_is_one(size, title):
    model = Model()
    x = model.conv(model.input("x", 1, 4, 8, 8), "")
    graph = model.graph(model.op("image.resize2d", x, shape=(1, 4, size, size)))
    assert titles(first(graph))[2].removeprefix("image.") == title


@EITHER
def test_a_stack_keeps_its_count_where_a_decoder_taps_its_layers(named):
    model, taps = Model(named), []
    x = model.embed("tokens", "embed")
    for index in range(9):
        x = model.layer(x, f"encoder.{index}")
        taps += [x] * (index % 3 == 2)
    y = model.linear(taps.pop(), "neck.0")
    for index, tap in enumerate(reversed(taps), 1):
        y = model.op("tanh", model.op("subtract", y, model.linear(tap, f"neck.{index}")))
    assert [frame.title for frame in first(model.graph(y)).groups if frame.units > 1] == [
        "layers ×9"
    ]


@EITHER
def test_layers_with_two_streams_are_one_repeat(named):
    model = Model(named)
    x, y = model.embed("image", "patches"), model.embed("text", "words")
    for index in range(5):
        x, y = model.two_streams(x, y, f"blocks.{index}")
    repeats = [b for b in models.tree(model.graph(x, y)).walk() if b.kind == "sequence"]
    assert [len(block.parts) for block in repeats] == [5]


def scan(carries):
    model = Model()
    x = model.op("tanh", model.linear(model.input("x", 8, 16), ""))
    state, results = model.op("exp", x), []
    for _ in range(8):
        updated = model.op("add", model.op("multiply", state, x), x)
        results.append(model.op("matmul", updated, x))
        state = updated if carries else state
    return model.graph(model.linear(model.op("concat", *results), ""))


@pytest.mark.parametrize("carries", [True, False])
def test_stacked_results_are_a_recurrence_only_if_a_state_passes_between_them(carries):
    found = [
        block.note for block in models.tree(scan(carries)).walk() if block.title == "recurrence"
    ]
    assert found == ["8 steps"] * carries


def test_the_steps_of_a_cell_are_counted_from_the_first_though_all_share_one_projection():
    model = Model()
    rows = model.linear(model.input("x", 8, 16), "")
    state = model.input("state", 2, 16)
    for _ in range(8):
        mixed = model.op(
            "add", model.linear(state, ""), model.op("strided_slice", rows, shape=(2, 16))
        )
        state = model.op("multiply", model.op("sigmoid", mixed), model.op("tanh", state))
    root = models.tree(model.graph(state))
    assert [len(block.parts) for block in root.walk() if block.kind == "sequence"] == [8]


def test_positions_that_each_layer_turns_into_a_table_are_not_called_one():
    model = Model()
    x = model.embed("tokens", "")
    positions = model.add("op", op="arange", shape=(8, 1), dtype="int64")
    for _ in range(3):
        angles = model.op(
            "multiply", model.op("astype", positions), model.weight("", 4), shape=(8, 4)
        )
        x = model.layer(x, "", table=(model.op("cos", angles), model.op("sin", angles)))
    assert [card.title for card in first(model.graph(x)).cards if "side" in card.states] == [
        "positions"
    ]


def test_a_u_net_stays_open_where_fusion_joins_each_skip_to_the_block_before():
    model, skips_left = Model(), []
    x = model.conv(model.input("image", 1, 3, 32, 32), "", 8)
    for _ in range(3):
        skips_left.append(x)
        x = model.conv(x, "", stride=2)

    def rise(branch, own, skip):
        grown = model.op("image.resize2d", model.op("add", branch, own), shape=model.shape(skip))
        return model.op("concat", grown, skip)

    for _ in range(3):
        x = model.conv(model.fused(rise, model.conv(x, ""), x, skips_left.pop()), "", window=1)
    root = models.tree(model.graph(x))
    assert not [block for block in root.walk() if block.kind == "branches"]


def test_a_cell_that_starts_from_zeros_counts_its_first_step():
    model = Model()
    rows = model.linear(model.input("x", 8, 16), "")
    state = model.add("op", op="zeros", shape=(2, 16))
    for _ in range(8):
        own = model.op("strided_slice", rows, shape=(2, 16))
        mixed = model.op("add", model.linear(model.op("reshape", state), ""), own)
        state = model.op("multiply", model.op("sigmoid", mixed), model.op("tanh", state))
    root = models.tree(model.graph(state))
    assert [len(block.parts) for block in root.walk() if block.kind == "sequence"] == [8]


def test_one_head_on_each_level_of_a_pyramid_stands_side_by_side():
    model, heads = Model(), []
    x = model.input("image", 1, 3, 64, 64)
    for level in range(4):
        x = model.conv(x, "", 8 << level, stride=2)
        y = model.conv(model.conv(x, "", 8, window=1), "")
        heads.append(model.op("reshape", model.conv(y, "", 9, relu=False)))
    root = models.tree(model.graph(model.op("concat", *heads)))
    assert [len(block.parts) for block in root.walk() if block.kind == "parallel"] == [4]


def test_a_feature_pyramid_shows_its_way_up_and_its_heads():
    model, stages = Model(), []
    x = model.input("image", 1, 3, 64, 64)
    for level in range(4):
        stages.append(x := model.conv(model.conv(x, "", 8 << level, stride=2), ""))
    levels = [model.conv(stages.pop(), "", 8, window=1, relu=False)]
    while stages:
        own = model.conv(stages.pop(), "", 8, window=1, relu=False)
        grown = model.op("image.resize2d", levels[-1], shape=model.shape(own))
        levels.append(model.op("add", own, grown))
    heads = [model.conv(model.conv(y, ""), "", 9, relu=False) for y in levels]
    graph = model.graph(model.op("concat", *(model.op("reshape", head) for head in heads)))
    [repeat] = [block for block in models.tree(graph).parts if block.kind == "parallel"]
    assert len(repeat.parts) == 4
    assert not [title for title in titles(first(graph)) if "dense" in title]


def test_layers_that_each_add_to_one_sum_are_a_repeat_beside_that_sum():
    model, total = Model(), None
    x = model.conv(model.input("x", 1, 3, 8, 8), "", 8)
    for _ in range(8):
        gates = [model.op(op, model.conv(x, "", relu=False)) for op in ("tanh", "sigmoid")]
        gated = model.op("multiply", *gates)
        tap = model.conv(gated, "", 16, window=1, relu=False)
        total = tap if total is None else model.op("add", total, tap)
        x = model.op("add", x, model.conv(gated, "", window=1, relu=False))
    root = models.tree(model.graph(model.conv(total, ""), x))
    assert [len(block.parts) for block in root.parts if block.kind == "sequence"] == [8]
    assert "sum" in [block.title for block in root.parts]


def test_the_scale_of_a_branch_belongs_to_the_skip_around_it():
    model = Model()

    def weighed(x, branch):
        return model.op("add", model.op("multiply", branch, model.scalar(0.2)), x)

    x = y = model.conv(model.input("image", 1, 3, 8, 8), "", 8)
    for _ in range(3):
        y = weighed(y, model.conv(model.conv(y, ""), "", relu=False))
    root = models.tree(model.graph(weighed(x, y)))
    [repeat] = [block for block in root.walk() if block.kind == "sequence"]
    assert [len(unit.operations) for unit in repeat.parts] == [5, 5, 5]
