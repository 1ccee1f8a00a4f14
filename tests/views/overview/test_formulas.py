"""How the operators of a formula become one block. ``tests/operators`` tests the formulas."""

import pytest

from sphinxcontrib_relayviz.views.overview.wording.operators import operation_words
from tests.views.overview.models import Model, tree


def names(model, *results):
    found = [each.name for each in tree(model.graph(*results)).operations]
    return [each for each in found if each not in ("input", "output")]


def standardised(model, x):
    narrow, last = (*model.shape(x)[:-1], 1), {"axis": (-1,)}
    centred = model.op("subtract", x, model.op("mean", x, shape=narrow, attrs=last))
    spread = model.op("mean", model.op("square", centred), shape=narrow, attrs=last)
    root = model.op("sqrt", model.op("add", spread, model.scalar(1e-5)))
    return model.op("divide", centred, root), centred


def test_a_norm_between_two_transposes_is_one_operation():
    model = Model()
    swap = {"axes": (0, 2, 1)}
    x = model.op("permute_dims", model.input("x", 2, 8, 5), shape=(2, 5, 8), attrs=swap)
    y = model.op("permute_dims", standardised(model, x)[0], shape=(2, 8, 5), attrs=swap)
    assert names(model, model.op("sin", y)) == ["layer_norm", "sin"]


def test_a_value_that_is_read_elsewhere_stays_out_of_the_formula():
    model = Model()
    normed, centred = standardised(model, model.input("x", 2, 8))
    assert names(model, normed, model.op("sin", centred)).count("rms_norm") == 1


def test_a_style_tells_the_kind_of_norm_and_a_mask_does_not():
    model = Model()
    normed, _ = standardised(model, model.input("x", 2, 8, 5))
    scaled = model.op("multiply", normed, model.input("scale", 2, 8, 1))
    assert names(model, scaled) == ["layer_norm", "multiply"]
    styled = model.op("add", scaled, model.input("shift", 2, 8, 1))
    assert names(model, styled) == ["instance_norm", "multiply", "add"]


def test_a_fused_function_that_goes_on_after_a_formula_says_so():
    model = Model()

    def body(x):
        return model.op("sin", model.op("multiply", x, model.op("sigmoid", x)))

    assert names(model, model.fused(body, model.input("x", 2, 8))) == ["silu", "sin"]


@pytest.mark.parametrize(
    ("test", "otherwise", "is_softmax"),
    [("empty row", 0.0, True), ("empty row", 1.0, False), ("large share", 0.0, False)],
)
def test_a_softmax_may_give_zeros_for_rows_that_are_masked_out(test, otherwise, is_softmax):
    model = Model()
    shares = model.op("nn.softmax", model.input("x", 2, 8))
    x = model.nodes[shares].inputs[0]
    if test == "empty row":
        is_empty = model.op("all", model.op("equal", x, model.scalar("-inf")), shape=(2, 1))
    else:
        is_empty = model.op("greater", shares, model.op("max", x, shape=(2, 1)))
    result = model.op("where", is_empty, model.scalar(otherwise), shares, shape=(2, 8))
    assert (names(model, result) == ["softmax"]) == is_softmax


@pytest.mark.parametrize(
    ("op", "shapes", "window"),
    [
        ("nn.deformable_conv2d", [(1, 18, 32, 32), (8, 8, 3, 3)], (3, 3)),
        ("onnx.Conv", [(8, 8, 5, 1)], (5, 1)),
    ],
)
def test_a_convolution_has_the_window_of_its_weight(op, shapes, window):
    model = Model()
    operands = [model.weight("w", *shape) for shape in shapes]
    graph = model.graph(model.op(op, model.input("x", 1, 8, 32, 32), *operands))
    assert [each.window for each in tree(graph).operations if each.name == "conv"] == [window]


def test_a_norm_of_one_piece_of_a_split_is_found():
    model = Model()
    piece = model.split(model.input("x", 2, 8), 2)
    assert "layer_norm" in names(model, standardised(model, piece(0))[0], piece(1))


@pytest.mark.parametrize(("shape", "word"), [((8,), "bias"), ((1, 8), "bias"), ((5, 8), "add")])
def test_a_bias_has_one_number_for_each_feature(shape, word):
    model = Model()
    product = model.op("matmul", model.input("x", 5, 8), model.weight("", 8, 8))
    blocks = tree(model.graph(model.op("add", product, model.weight("", *shape)))).walk()
    [layer] = (each for each in blocks if each.kind == "layer")
    assert operation_words(layer) == ["linear 8 → 8", word]
