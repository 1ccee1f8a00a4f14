"""A graph may lack shapes, attributes or operands. A finder then gives up, and does not fail."""

import random
from dataclasses import replace

import pytest

from sphinxcontrib_relayviz.graph import Type
from tests.views.overview.models import Model, drawn


def every_idiom():
    model = Model()
    x = model.conv(model.input("image", 1, 3, 8, 8), "", 4, window=1)
    wide = model.conv(x, "", 8, window=1)
    attrs = {"kernel_layout": "OIHW", "groups": 8}
    y = model.op("nn.conv2d", wide, model.weight("", 8, 1, 3, 3), attrs=attrs)
    means = model.op("mean", y, shape=(1, 8, 1, 1), attrs={"axis": (2, 3)})
    logits = model.conv(model.conv(means, "", 2, window=1), "", 8, window=1, relu=False)
    y = model.conv(
        model.op("multiply", y, model.op("sigmoid", logits)), "", 4, window=1, relu=False
    )
    stack = model.op("stack", x, y, shape=(2, 1, 4, 8, 8), attrs={"axis": 0})
    x = model.op(
        "reshape", model.op("sum", stack, shape=(1, 4, 8, 8), attrs={"axis": 0}), shape=(8, 16)
    )
    angles = model.add("op", op="arange", shape=(8, 4))
    table = model.op("cos", angles), model.op("sin", angles)
    mask = model.op("triu", model.op("full", model.scalar("-inf"), shape=(8, 8)))
    x = model.steered(x, model.split(model.linear(model.sinusoid("t"), ""), 2))
    for experts in (0, 3):
        x = model.layer(x, "", experts=experts, mask=mask, table=table)
    return model.graph(x)


def damaged(node, rng):
    shape = node.shape or ()
    shapes = [None, (), shape[1:], (*shape, 2), ("?",) * len(shape), (0,) * len(shape)]
    return rng.choice(
        [
            replace(node, type=None),
            replace(node, type=Type("tensor", rng.choice(shapes), "float32")),
            replace(
                node, attrs={"axis": 9, "axes": (7, "n"), "begin": "n", "data_layout": "NDHWC"}
            ),
            replace(node, attrs={}),
            replace(node, inputs=node.inputs[:-1]),
            replace(node, inputs=node.inputs * 2),
        ]
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_graph_still_draws(seed, tries=10):
    rng, graph = random.Random(seed), every_idiom()
    for _ in range(tries):
        nodes = [damaged(n, rng) if n.op and rng.random() < 0.06 else n for n in graph.nodes]
        assert drawn(replace(graph, nodes=tuple(nodes))).scene_set.scenes[0].cards
