"""Totals for operators that TVM does not have, and for sizes that no model has."""

import math

import pytest

from sphinxcontrib_relayviz import saved
from sphinxcontrib_relayviz.errors import RelayvizError
from sphinxcontrib_relayviz.graph import Step
from tests.graphs import Builder
from tests.views.costs.counting import costs


def call(op, operands, result, **attrs):
    builder = Builder()
    inputs = [builder.add("input", name=f"x{i}", shape=shape) for i, shape in enumerate(operands)]
    builder.op(op, *inputs, shape=result, attrs=attrs)
    return builder.graph()


@pytest.mark.parametrize(
    ("graph", "factors"),
    [
        (call("onnx.Conv", [(2, 4, 5, 5), (6, 2, 3, 3)], (2, 6, 3, 3), group=2), (2, 9, 6, 18)),
        (call("aten.conv2d", [(4, 5, 5), (6, 4, 3, 3)], (6, 3, 3)), (9, 6, 36)),
        (call("onnx.ConvTranspose", [(1, 4, 5), (4, 6, 2)], (1, 6, 10)), (5, 48)),
        (call("aten.convolution", [(1, 4, 5), (4, 6, 2)], (1, 6, 10), transposed=True), (5, 48)),
        (call("onnx.QLinearConv", [(1, 4, 5), (), (), (6, 4, 3)], (1, 6, 3)), (3, 72)),
        (call("onnx.Gemm", [(7, 2), (7, 3), None], (2, 3), transA=1), (2, 3, 7)),
        (call("aten.addmm", [(3,), (2, 7), (7, 3)], (2, 3)), (2, 3, 7)),
        (call("onnx.LSTM", [(9, 2, 5), (2, 12, 5), (2, 12, 3)], None), (9, 2, 2, 12, 8)),
        (call("aten.gru", [(9, 2, 5), (1, 2, 3), (9, 5), (9, 3), (9,)], None), (9, 2, 9, 8)),
        (
            call(
                "aten.scaled_dot_product_attention",
                [(1, 2, 5, 8), (1, 2, 7, 8), (1, 2, 7, 4)],
                (1, 2, 5, 4),
            ),
            (2, 5, 7, 8 + 4),
        ),
        (call("einsum", [(5, 1, 2), (4, 3)], (2, 3), equation="...i,...j->ij"), (5, 4, 2, 3)),
        (call("einsum", [(5, 2, 7), (7, 3)], (5, 2, 3), equation="...k,kj"), (5, 2, 7, 3)),
        (call("onnx.Resize", [(1, 4, 5)], (1, 4, 10)), (0,)),
    ],
    ids=lambda each: each.nodes[-1].op if hasattr(each, "nodes") else "",
)
def test_an_operator_is_counted_by_its_shapes(graph, factors):
    assert costs(graph).whole.macs.number == math.prod(factors)


@pytest.mark.parametrize("op", ["acme.mystery", "my.Relu", "onnx.Loop", "stft", "aten.bilinear"])
def test_an_operator_that_we_cannot_count_makes_the_total_a_lower_bound(op):
    assert costs(call(op, [(4,)], (4,))).whole.macs == (0, None, (f"the operator {op}",))


@pytest.mark.parametrize(
    ("operands", "result"),
    [([None, (7, 3)], (2, 3)), ([(2, 7), (7, 3)], None)],
)
@pytest.mark.parametrize("op", ["onnx.MatMul", "onnx.ConvTranspose", "aten.gru"])
def test_a_shape_that_is_needed_and_not_known_does_too(op, operands, result):
    needs_result = op == "onnx.MatMul"
    is_bound = costs(call(op, operands, result)).whole.macs.most is None
    assert is_bound == (None in operands or needs_result)


SUMS = [f"(a{index} + b{index})" for index in range(16)]


@pytest.mark.parametrize(
    "shape",
    [(10**200,), (2**60,) * 30, (f"n * {10**200}",), (" * ".join(SUMS),), tuple(SUMS), ("n",) * 99],
    ids=["number", "many numbers", "coefficient", "product", "axes", "powers"],
)
def test_sizes_that_no_model_has_are_refused(shape):
    with pytest.raises(RelayvizError, match="too large to count"):
        assert costs(call("exp", [shape], shape)).whole


def test_a_saved_graph_with_such_a_size_is_refused_as_it_is_read():
    text = saved.dumps((Step(call("exp", [(4,)], (10**200,))),))
    with pytest.raises(RelayvizError, match=r"nodes\[1\]\.type\.shape: a size is beyond"):
        saved.loads(text)
