"""The first picture is the one that a model's authors would draw."""

import random

import pytest

from sphinxcontrib_relayviz.errors import OptionError
from sphinxcontrib_relayviz.limits import MOST_OPERATORS
from tests import graphs
from tests.graphs import chain, listed
from tests.views.overview import models
from tests.views.overview.models import Model, drawn, titles

EITHER = pytest.mark.parametrize("named", [False, True])
LAYER = ["RMS norm", "attention", "add", "RMS norm", "MLP", "add"]


def first(graph, **options):
    return drawn(graph, **options).scene_set.scenes[0]


def joined(scene, kind="data"):
    return [
        (scene.cards[e.source].title, scene.cards[e.target].title, e.label)
        for e in scene.edges
        if e.kind == kind
    ]


@EITHER
def test_a_decoder(named):
    scene = first(models.decoder(12, named, rotary=True))
    assert [title for title in titles(scene) if title not in ("mask", "rotary table")] == [
        *("tokens", "keep", "embedding"),
        *(f"layers ×12 / {title}" for title in LAYER),
        *("RMS norm", "linear 16 → 100", "output"),
    ]
    assert {("embedding", "add", ""), ("add", "add", "")} <= set(joined(scene))
    assert sorted(joined(scene, "side")) == [
        ("mask", "attention", "to each"),
        ("rotary table", "attention", "to each"),
    ]


def test_blocks_keep_their_titles_when_every_operator_becomes_a_kernel():
    graph = models.decoder(3, experts=4, rotary=True)
    assert titles(first(models.lowered(graph))) == titles(first(graph))


@EITHER
def test_experts_stand_side_by_side(named):
    scene = first(models.decoder(2, named, experts=8))
    mixture = [title.split(" / ")[-1] for title in titles(scene) if "mixture" in title]
    assert mixture == ["router", "experts ×8", "sum"]
    (experts,) = (card for card in scene.cards if card.title == "experts")
    assert "parallel" in experts.states
    assert experts.lines[-1].text == "8×16 float32"


def test_experts_that_take_a_share_each_open_into_one_picture():
    scenes = drawn(models.decoder(2, experts=8)).scene_set.scenes
    (experts,) = (card for card in scenes[0].cards if card.title == "experts")
    assert experts.extent.times == 8
    assert ("in", "multiply", "member varies") in joined(scenes[experts.extent.opens])


@EITHER
def test_an_encoder_and_a_decoder_are_two_stacks(named):
    scene = first(models.encoder_decoder(named))
    assert [frame.title for frame in scene.groups] == ["encoder layers ×4", "decoder layers ×3"]
    assert ("add", "cross-attention", "to each") in joined(scene)


@EITHER
def test_a_u_net_shows_its_levels_and_skips(named):
    scene = first(models.u_net(named))
    levels = [title.rstrip("012") for title in titles(scene)]
    assert levels == ["image", "3×3 conv", *["down"] * 3, *["up"] * 3, "1×1 conv", "output"]
    assert {(e.source, e.target) for e in scene.edges if e.target > e.source + 1} == {
        (1, 7),
        (2, 6),
        (3, 5),
    }


def test_a_stage_counts_its_first_block_though_that_has_no_skip():
    model = Model()
    x = model.input("x", 1, 8, 32, 32)
    for channels, blocks in ((16, 3), (24, 4)):
        for index in range(blocks):
            y = model.conv(model.conv(x, "a", 64, window=1), "b", channels, relu=False)
            x = model.op("add", y, x) if index else y
    stages = first(model.graph(model.conv(x, "head", 2, window=5))).cards[1:3]
    assert [(card.aside, card.lines[-2].text) for card in stages] == [
        ("×3", "2 with a skip"),
        ("×4", "3 with a skip"),
    ]


def stack(odd_one=None, numbered=False):
    """A stem, eight residual units of which the fifth has these fields, and a head."""
    model = Model()
    x = model.chain(model.input("x", 4), *"abcdefghijklmnopqrstuvwxyz")
    for unit in range(8):
        number = [model.scalar(unit)] * numbered
        inner = model.op("lookup", x, *number, **(odd_one if odd_one and unit == 4 else {}))
        x = model.op("add", x, model.op("nn.relu", inner))
    return model.graph(model.op("nn.softmax", x))


@pytest.mark.parametrize(
    ("odd_one", "caveat"),
    [({}, None), ({"shape": (5,)}, "shapes vary"), ({"attrs": {"axis": 1}}, "attributes vary")],
)
def test_a_repeat_says_what_varies(odd_one, caveat):
    line = next(line for line in listed(stack(odd_one), detail="overview") if "×8" in line)
    assert caveat in line if caveat else "vary" not in line


def test_a_layers_number_does_not_split_a_repeat():
    scenes = drawn(stack(numbered=True)).scene_set.scenes
    assert [extent.times for extent in scenes[0].extents() if extent.times > 1] == [8]
    lookups = [card for scene in scenes for card in scene.cards if card.op == "lookup"]
    assert {card.lines[0].text for card in lookups} == {"2nd = varies"}


def test_scalars_that_every_layer_reads_have_no_edges():
    model = Model()
    x, low, high = model.input("x", 1, 2, 8, 8), model.input("low"), model.input("high")
    for index, op in enumerate(["exp", "abs", "sin", "cos", "erf"]):
        x = model.op("maximum", model.conv(x, "c", 3 + index, relu=False), low)
        x = model.op(op, model.op("minimum", x, high))
    scene = first(model.graph(x))
    (card,) = (card for card in scene.cards if card.title == "low, high")
    assert card.lines[-1].text == "read by 10 operators"
    assert all(source != "low, high" for source, _, _ in joined(scene))


def test_a_chain_of_5000_calls_is_one_repeat():
    assert titles(first(chain(*["nn.relu", "exp"] * 2_500))) == ["x", "block ×2,500", "output"]


@pytest.mark.parametrize("target", ["html", "dot"])
def test_a_tangle_needs_no_layout_from_graphviz(target):
    model, rng = Model(), random.Random(0)
    values = [model.input("x", 4)]
    for _ in range(200):
        values.append(model.op("subtract", values[-1], rng.choice(values)))
    drawing = graphs.drawn(model.graph(values[-1]), target=target)
    pictures = drawing.steps[0].tabs[0].pictures
    assert len(drawing.layouts) < len(pictures) / 2


def test_a_huge_graph_is_refused_unless_it_is_cropped():
    graph = chain("first", *["exp"] * MOST_OPERATORS)
    with pytest.raises(OptionError, match=r"50,001 operators.*focus or function"):
        listed(graph)
    assert len(listed(graph, focus="first", radius=1)) == 5


def test_one_layer_alone_is_spelled_out():
    model = Model()
    graph = model.graph(model.linear(model.layer(model.embed("ids", "table"), "only"), "head", 9))
    assert titles(first(graph)) == ["ids", "embedding", *LAYER, "linear 16 → 9", "output"]


def test_a_stack_that_feeds_heads_on_the_way_says_which_layers_do():
    model = Model()
    x, heads = model.embed("ids", "table"), []
    for index in range(12):
        x = model.layer(x, "layer")
        heads += [model.linear(x, "head", index)] if index % 4 == 3 else []
    scene = first(model.graph(model.op("concat", *heads)))
    assert [frame.title for frame in scene.groups] == ["layers ×12"]
    assert sorted(edge for edge in joined(scene) if edge[1].startswith("linear")) == [
        ("add", "linear 16 → 11", ""),
        ("add", "linear 16 → 3", "from unit 4"),
        ("add", "linear 16 → 7", "from unit 8"),
    ]


def test_steps_that_each_add_the_input_again_are_one_repeat():
    model = Model()
    x = y = model.input("x", 4)
    for _ in range(40):
        y = model.op("add", model.op("exp", y), x)
    assert titles(first(model.graph(y))) == ["x", "block ×40", "output"]


def test_many_inputs_share_a_card():
    model = Model()
    y = model.input("x", 4)
    for index in range(100):
        y = model.op(f"op{index}", y, model.input(f"in{index}", 4))
    inputs = [card for card in first(model.graph(y)).cards if card.kind == "input"]
    assert [(card.title, card.aside) for card in inputs] == [
        *(("x", ""), ("in0", ""), ("in1", ""), ("in2 … in99", "×98"))
    ]


def test_a_block_that_two_types_leave_has_both():
    model = Model()
    y = model.op("exp", model.input("x", 4, 6))
    half, flat = model.op("strided_slice", y, shape=(4, 3)), model.op("reshape", y, shape=(24,))
    scene = first(model.graph(model.op("sin", half), model.op("cos", half), flat))
    (card,) = (card for card in scene.cards if card.title == "exp")
    assert card.lines[-1].text == "4×3 and 24 float32"


def test_a_layer_of_two_residual_blocks_that_differ_in_size_counts_once():
    model = Model()
    x = model.input("x", 8, 16)
    for _ in range(5):
        for rows, width in ((16, 8), (8, 16)):
            y = model.op("permute_dims", model.norm(x, ""), shape=(rows, width))
            x = model.op("add", x, model.op("permute_dims", model.mlp(y, ""), shape=(8, 16)))
    steps = ["RMS norm", "MLP", "add"] * 2
    assert titles(first(model.graph(x)))[1:-1] == [f"layer ×5 / {step}" for step in steps]


def test_a_module_says_that_it_holds_attention_layers():
    model = Model(named=True)
    x = model.input("x", 8, 16)
    for stage in range(12):
        for index in range(stage + 3):
            x = model.chain(model.linear(x, f"stages.{stage}.in{index}"), "exp", f"op{index}")
        for index in range(2):
            x = model.layer(x, f"stages.{stage}.inner.{index}")
        x = model.linear(x, f"stages.{stage}.out")
    scenes = drawn(model.graph(x)).scene_set.scenes
    lines = {line.text for scene in scenes for card in scene.cards for line in card.lines}
    assert "attention layer ×2, …" in lines


def test_two_stacks_with_a_bias_in_each_module_both_stand_open():
    model = Model(named=True)

    def bias(path):
        rows = model.op("take", model.weight(path, 32, 4), model.add("op", op="arange", shape=(8,)))
        return model.chain(rows, *["negative"] * 9)

    x, y = model.embed("source", "shared"), model.embed("target", "shared")
    masks = bias("encoder.bias"), bias("decoder.bias")
    for index in range(4):
        x = model.layer(x, f"encoder.block.{index}", mask=masks[0])
    x = model.norm(x, "encoder.final_layer_norm")
    for index in range(3):
        y = model.layer(y, f"decoder.block.{index}", memory=x, mask=masks[1])
    graph = model.graph(model.linear(model.norm(y, "decoder.final_layer_norm"), "head"))
    svg = graphs.picture(graphs.drawn(graph))
    boxes = {
        graphs.words(card)[0]: next(box for box in card.iter() if box.get("height"))
        for card in reversed(graphs.cards(svg))
    }
    assert "cross-attention" in " ".join(boxes)
    frames = [float(frame[-1].get("y")) for frame in graphs.cards(svg, "frame")]
    assert float(boxes["embedding"].get("y")) + float(boxes["embedding"].get("height")) < min(
        frames
    )


def test_fused_functions_keep_the_patch_embedding_and_the_add_of_a_skip():
    model = Model()
    x = model.conv(model.input("image", 1, 3, 32, 32), "", 16, window=8, stride=8, relu=False)

    def mark(patches):
        rows = model.op("reshape", patches, shape=(1, 16, 16))
        rows = model.op("concat", model.weight("", 1, 1, 16), rows, shape=(1, 17, 16))
        return model.op("add", rows, model.weight("", 17, 16))

    def scale_and_add(y, skip):
        return model.op("add", skip, model.op("multiply", y, model.weight("", 16)))

    x = model.fused(mark, x)
    for _ in range(8):
        x = model.fused(scale_and_add, model.mlp(model.norm(x, ""), ""), x)
    assert [title.split(" / ")[-1] for title in titles(first(model.graph(x)))] == [
        *("image", "patch embedding", "RMS norm", "MLP", "multiply · add", "output")
    ]


@EITHER
def test_a_sparse_mixture_stands_beside_its_shared_expert(named):
    model = Model(named)
    x = model.input("x", 8, 16)
    for path in ("layers.0", "layers.1", "layers.2"):
        x = model.op("add", x, model.attention(model.norm(x, f"{path}.n1"), f"{path}.attn"))
        y = model.norm(x, f"{path}.n2")
        mixed = model.experts(y, f"{path}.moe", 4, sparse=True)
        x = model.op("add", x, model.op("add", mixed, model.mlp(y, f"{path}.moe.shared", True)))
    assert [
        title.removeprefix("layers ×3 / ") for title in titles(first(model.graph(x)))[5:-1]
    ] == [
        *(f"mixture of experts / {part}" for part in ("router", "experts ×4", "sum")),
        *("gated MLP", "add", "add"),
    ]


def test_two_kinds_of_layer_that_take_turns_are_counted_as_pairs():
    model = Model()
    x = model.input("x", 8, 16)
    for index in range(6):
        x = model.layer(x, "", experts=3 * (index % 2))
    assert first(model.graph(x)).groups[0].title == "pairs of layers ×3"


@EITHER
def test_a_cache_that_is_stacked_for_the_caller_is_one_side_card(named):
    model, kept = Model(named), []
    x = model.embed("tokens", "embed")
    for index in range(4):
        x = model.layer(x, f"layers.{index}", kept=kept)
    scene = first(model.graph(x, model.op("concat", *kept)))
    assert [title for title in titles(scene) if " / " in title] == [
        f"layers ×4 / {title}" for title in LAYER
    ]
    assert [card.title for card in scene.cards if "side" in card.states] == ["concat"]
    assert ("attention", "concat", "from each") in joined(scene)


def test_attention_whose_keys_are_read_elsewhere_too_is_no_cross_attention():
    model, kept = Model(), []
    x = model.layer(model.embed("tokens", "embed"), "", kept=kept)
    root = models.tree(model.graph(x, model.linear(kept[0], "")))
    assert [
        block.title for block in root.walk() if block.kind == "idiom" and "matmul" in block.names
    ] == ["attention"]


def test_a_long_layer_stands_open_with_only_its_idioms_spelled_out():
    model = Model()
    x = model.input("x", 8, 16)
    for _ in range(3):
        x = y = model.layer(x, "")
        for op in ("exp", "log", "sin", "cos", "abs", "sqrt", "floor", "ceil", "sign", "tan"):
            y = model.op(op, model.linear(y, ""))
        x = model.op("add", x, y)
    assert titles(first(model.graph(x)))[1:-1] == [
        f"layers ×3 / {title}" for title in (*LAYER, "residual block")
    ]


def test_the_innermost_skip_of_a_u_net_does_not_tear_its_modules_apart():
    model = Model(named=True)
    x = model.input("x", 1, 8, 16, 16)
    skip = model.conv(model.conv(x, "down.a"), "down.b", window=5)
    x = model.conv(model.conv(model.conv(skip, "down.c", window=1), "mid.a"), "mid.b", window=5)
    x = model.conv(model.conv(model.op("concat", x, skip), "up.a"), "up.b", window=1)
    modules = [b.path for b in models.tree(model.graph(x)).walk() if b.kind == "scope"]
    assert modules == [("down",), ("mid",), ("up",)]


def test_tables_of_different_sizes_side_by_side_show_no_one_size():
    model = Model()
    ids = model.input("ids", 8, dtype="int32")
    rows = [model.op("take", model.weight("", 50 + n, 16), ids, shape=(8, 16)) for n in range(5)]
    scenes = drawn(model.graph(model.linear(model.op("concat", *rows), ""))).scene_set.scenes
    (tables,) = (card for scene in scenes for card in scene.cards if card.aside == "×5")
    assert [line.text for line in tables.lines] == ["shapes vary", "side by side", "8×16 float32"]
