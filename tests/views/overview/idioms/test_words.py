"""The words that need no run to check: of tables, stacks, repeats, and other IRs' operators."""

from dataclasses import replace

import pytest

from sphinxcontrib_relayviz.views.overview.wording.titles import describe
from tests.views.overview import models
from tests.views.overview.models import Model, drawn, titles


def first(graph, **options):
    return drawn(graph, **options).scene_set.scenes[0]


def words(graph):
    return {describe(block) for block in models.tree(graph).walk()}


def positions(model):
    return model.add("op", op="arange", shape=(8,), dtype="int64")


def from_a_table(model):
    distances = model.op(
        "subtract", positions(model), positions(model), shape=(8, 8), dtype="int64"
    )
    return model.op("take", model.weight("", 15), distances, shape=(8, 8))


def slopes(model):
    return model.op("multiply", model.op("astype", positions(model)), model.weight("", 4, 1, 1))


def hiding(model):
    return model.op("triu", model.op("full", model.scalar("-inf"), shape=(8, 8)))


@pytest.mark.parametrize(
    ("write", "title"),
    [
        (hiding, "mask"),
        (
            lambda model: model.op("triu", model.op("full", model.scalar(-2.0), shape=(8, 8))),
            "attention bias",
        ),
        (from_a_table, "position bias"),
        (slopes, "position bias"),
        (lambda model: model.op("add", slopes(model), hiding(model)), "position bias and mask"),
        (lambda model: model.op("tanh", model.input("pairs", 8, 8)), "attention bias"),
        (lambda model: model.op("reshape", model.input("key_mask", 8, 8)), "mask"),
    ],
)
def test_what_is_added_to_the_scores_is_named_by_what_it_is_made_of(write, title):
    model = Model()
    x, bias = model.embed("tokens", ""), write(model)
    for _ in range(3):
        x = model.layer(x, "", mask=bias)
    assert [card.title for card in first(model.graph(x)).cards if "side" in card.states] == [title]


@pytest.mark.parametrize("second", ["sin", "cos"])
def test_only_cosines_and_sines_are_a_rotary_table_and_a_reshape_of_it_is_too(second):
    model = Model()
    x, angles = model.embed("tokens", ""), model.add("op", op="arange", shape=(8, 4))
    waves = [model.chain(angles, op, "reshape") for op in ("cos", second)]
    for _ in range(3):
        x = model.layer(x, "", table=waves)
    found = {word for word in words(model.graph(x)) if "rotary" in word}
    assert found == ({"rotary table", "rotary embedding"} if second == "sin" else set())


def test_a_stack_that_attends_to_another_value_is_no_decoder():
    model = Model()
    x, y, memory = model.embed("a", ""), model.embed("b", ""), model.input("c", 8, 16)
    for _ in range(3):
        x, y = model.layer(x, ""), model.layer(y, "", memory=memory)
    assert [frame.title for frame in first(model.graph(x, y)).groups] == ["layers ×3"] * 2


@pytest.mark.parametrize(
    ("shapes", "title"),
    [
        ([(1, 8)], "attention"),
        ([(1, 8), (2, 1, 4, 3, 4)], "attention"),
        ([(1, 5, 16)] * 2, "cross-attention"),
    ],
    ids=["a mask", "a mask and a cache", "keys and values"],
)
def test_an_attention_operator_is_a_cross_attention_only_by_its_values(shapes, title):
    model = Model()

    def stream(name, shape):
        return model.op("nn.layer_norm", model.linear(model.input(name, *shape), ""))

    given = [stream(f"x{n}", shape) for n, shape in enumerate([(1, 8, 16), *shapes])]
    call = model.op("com.microsoft.Attention", *(model.linear(each, "") for each in given))
    blocks = models.tree(model.graph(model.linear(call, ""))).parts
    assert [describe(block) for block in blocks if block.kind == "idiom"] == [title]


def test_a_unit_that_goes_on_after_its_dense_block_is_no_dense_layer():
    model = Model()
    x = model.conv(model.input("x", 1, 4, 8, 8), "", window=7)

    def join(pieces):
        return model.op("concat", *pieces, shape=(1, 4 * len(pieces), 8, 8), attrs={"axis": 1})

    for _ in range(3):
        pieces = [x, model.conv(x, "", 4)]
        for _ in range(2):
            pieces.append(model.conv(join(pieces), "", 4))
        x = model.conv(join(pieces), "", 4, window=1)
    (repeat,) = (each for each in models.tree(model.graph(x)).parts if each.is_repeat)
    assert (describe(repeat), describe(repeat.parts[0])) == ("block", "dense block · 1×1 conv")


def test_a_sum_of_a_value_and_a_function_of_each_element_is_no_residual_block():
    def found(op):
        model = Model()
        x = model.conv(model.input("x", 1, 4, 8, 8), "")
        branch = model.op("multiply", model.chain(x, op, "square"), model.weight("", 4, 1, 1))
        return words(model.graph(model.conv(model.op("add", x, branch), "", window=1)))

    assert found("sin") & {"residual block", "activation"} == {"activation"}
    assert "residual block" not in found("negative")
    assert "residual block" in found("nn.avg_pool2d")


@pytest.mark.parametrize(("kept", "is_named"), [(16, True), (4, False)])
def test_a_block_whose_gate_takes_the_width_away_is_no_inverted_bottleneck(kept, is_named):
    model = Model()
    x = model.conv(model.input("x", 1, 4, 8, 8), "")
    wide = model.conv(x, "", 2 * kept, window=1, relu=False)
    first, second = (
        model.op("strided_slice", wide, shape=(1, kept, 8, 8), attrs={"axes": 1, "begin": at})
        for at in (0, kept)
    )
    gated = model.op("multiply", first, model.op("sigmoid", second))
    attrs = {"kernel_layout": "OIHW", "groups": kept}
    filtered = model.op("nn.conv2d", gated, model.weight("", kept, 1, 3, 3), attrs=attrs)
    total = model.op("add", x, model.conv(filtered, "", 4, window=1, relu=False))
    assert ("inverted bottleneck" in words(model.graph(model.conv(total, "")))) == is_named


def test_keys_that_are_shrunk_first_make_no_cross_attention():
    model = Model()
    x = model.op("add", model.embed("a", ""), model.input("b", 8, 16))
    shrunk = model.op(
        "nn.layer_norm", model.op("nn.avg_pool1d", model.linear(x, ""), shape=(4, 16))
    )
    found = words(model.graph(model.attention(x, "", memory=shrunk), shrunk))
    assert "attention" in found and "cross-attention" not in found


def test_a_softmax_near_a_product_makes_no_attention_block():
    model = Model()
    x = model.input("x", 8, 8)
    for _ in range(3):
        y = model.linear(x, "")
        x = model.op("add", x, model.op("nn.softmax", model.op("matmul", y, y)))
    scenes = drawn(model.graph(x)).scene_set.scenes
    said = [
        text
        for scene in scenes
        for card in scene.cards
        for text in (card.title, *(line.text for line in card.lines))
    ]
    said += [frame.title for scene in scenes for frame in scene.groups]
    assert not [text for text in said if "attention" in text or "layers" in text]


@pytest.mark.parametrize("shared", [True, False])
def test_stacked_layers_are_a_recurrence_only_if_they_share_their_weights(shared):
    model = Model()
    x = state = model.op("tanh", model.linear(model.input("x", 8, 16), ""))
    matrix, results = model.weight("", 16, 16), []
    for _ in range(6):
        product = model.op("matmul", state, matrix if shared else model.weight("", 16, 16))
        results.append(state := model.op("multiply", model.op("tanh", product), x))
    assert ("recurrence" in words(model.graph(model.op("concat", *results)))) == shared


def test_a_tower_of_layers_is_not_titled_as_one_of_them():
    (card,) = (card for card in first(models.towers(3, 11)).cards if card.aside == "×3")
    assert (card.title, card.lines[0].text) == ("block", "linear 4 → 4 ×11 each")


def test_a_kernel_with_two_layers_is_not_titled_as_one():
    model = Model()
    y = model.fused(lambda x: model.conv(model.conv(x, ""), ""), model.input("x", 1, 4, 8, 8))
    assert "3×3 conv ×2" in words(model.graph(y))


@pytest.mark.parametrize(
    ("op", "size", "word"),
    [
        ("nn.adaptive_avg_pool2d", 1, "global pool"),
        ("nn.adaptive_avg_pool2d", 2, "adaptive pool"),
        ("image.resize2d", 16, "upsample"),
        ("image.resize2d", 4, "resize"),
    ],
)
def test_a_fused_pool_or_resize_goes_by_its_sizes(op, size, word):
    model = Model()
    x = model.conv(model.input("x", 1, 4, 8, 8), "", relu=False)
    y = model.fused(lambda y: model.op("exp", model.op(op, y, shape=(1, 4, size, size))), x)
    assert f"{word} · exp" in words(model.graph(y))


@pytest.mark.parametrize(("limits", "is_named"), [((-128, 127), True), ((1, 50), False)])
def test_a_rounding_is_a_quantisation_only_within_the_limits_of_a_type(limits, is_named):
    model = Model()
    rounded = model.op("round", model.op("divide", model.input("x", 4), model.scalar(0.1)))
    graph = model.graph(model.op("clip", rounded, *map(model.scalar, limits)))
    assert ("quantize" in words(graph)) == is_named


def test_an_adaptive_norm_keeps_its_name_before_an_activation():
    model = Model()
    piece = model.split(model.linear(model.input("style", 8, 16), ""), 2)
    y = model.op("nn.relu", model.steered(model.linear(model.input("x", 8, 16), ""), piece))
    assert "adaptive layer norm" in titles(first(model.graph(y)))


def test_a_deformable_convolution_has_its_weights_window():
    model = Model()
    x = model.input("x", 1, 8, 32, 32)
    offsets, weight = model.conv(x, "", 18, relu=False), model.weight("", 8, 8, 5, 5)
    y = model.op("nn.deformable_conv2d", x, offsets, weight, attrs={"kernel_layout": "OIHW"})
    assert "5×5 deformable conv" in words(model.graph(y))


@pytest.mark.parametrize("title", ["recurrence", "down", "attention", "mixture of experts"])
def test_a_groups_title_does_not_change_how_it_is_drawn(title):
    def pictures(name):
        graph = models.decoder(3, named=True)
        scenes = drawn(graph, group=f"{name} = *.mlp.*").scene_set.scenes
        return [[each.replace(name, "steps") for each in titles(scene)] for scene in scenes]

    assert pictures(title) == [
        [t.replace(title, "steps") for t in each] for each in pictures("steps")
    ]


OTHER_NAMES = {
    "matmul": ("onnx.MatMul", "aten.matmul.default"),
    "permute_dims": ("onnx.Transpose", "aten.permute.default"),
    "reshape": ("onnx.Reshape", "aten.view.default"),
    "nn.softmax": ("onnx.Softmax", "aten._softmax.default"),
    "nn.silu": ("onnx.Swish", "aten.silu.default"),
    "multiply": ("onnx.Mul", "aten.mul.Tensor"),
    "add": ("onnx.Add", "aten.add.Tensor"),
}


@pytest.mark.parametrize(("which", "axes"), [(0, "perm"), (1, "dims")])
def test_operators_that_tvm_could_not_import_make_idioms_too(which, axes):
    model = Model()
    graph = model.graph(model.mlp(model.attention(model.input("x", 8, 16), ""), "", gated=True))
    nodes = tuple(
        replace(n, op=OTHER_NAMES[n.op][which], attrs={axes: n.attrs["axes"]} if n.attrs else {})
        if n.op
        else n
        for n in graph.nodes
    )
    found = [(b.title, b.note) for b in models.tree(replace(graph, nodes=nodes)).parts if b.title]
    assert found == [("attention", "4 heads"), ("gated MLP", "16 → 64 → 16, SiLU")]
