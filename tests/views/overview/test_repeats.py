"""What a repeat says of its units, on graphs that TVM has built and typed."""

import numpy as np
import pytest
from tvm import IRModule, relay

from sphinxcontrib_relayviz import readers, saved
from sphinxcontrib_relayviz.graph import Step
from tests.views.overview.models import drawn

WIDTH = 4


def scenes(value):
    """The overview of a graph that was saved and loaded, as in a build."""
    (step,) = saved.loads(saved.dumps((Step(readers.read(value)),)))
    return drawn(step.graph).scene_set.scenes


def caveats(value, units):
    """The words after the count of the repeat with so many units, as a frame or as a card."""
    scene = scenes(value)[0]
    said = [f.title.split(", ")[1:] for f in scene.groups if f"×{units}" in f.title]
    cards = [card for card in scene.cards if card.aside == f"×{units}"]
    said += ([line.text for line in card.lines if line.kind == "caveat"] for card in cards)
    (only,) = said
    return only


def data(name="x"):
    return relay.var(name, shape=(WIDTH, WIDTH))


def weight(name):
    return relay.var(f"{name}_weight", shape=(WIDTH, WIDTH))


def unit(x, name, other, join=relay.subtract, scale=0.5, axis=-1, axes=(1, 0), **changes):
    hidden = relay.nn.softmax(relay.nn.dense(x, weight(f"{name}a")), axis=axis)
    hidden = relay.transpose(hidden, axes) * relay.const(scale)
    hidden = changes.get("mix", relay.divide)(hidden, other)
    return join(x, relay.nn.dense(hidden, weight(f"{name}b")))


def swapped(op):
    return lambda first, second: op(second, first)


def stack(odd, usual, changed):
    x, other = data(), relay.nn.dense(data("y"), weight("other"))
    for index in range(6):
        x = unit(x, f"u{index}", other, **(changed if index == odd else usual))
    return x


@pytest.mark.parametrize("odd", [0, 1, 5])
@pytest.mark.parametrize(
    ("changed", "said"),
    [
        ({"join": swapped(relay.subtract)}, "structure varies"),
        ({"mix": swapped(relay.divide)}, "structure varies"),
        ({"scale": 0.25}, "constants vary"),
        ({"axis": -2}, "attributes vary"),
        ({"axis": -2, "scale": 2.0}, "attributes and constants vary"),
        ({"axes": (0, 1)}, "details vary"),
    ],
)
def test_a_repeat_says_when_one_unit_differs(odd, changed, said):
    assert caveats(stack(odd, {}, changed), 6) == [said]


def test_equal_units_do_not_vary_though_an_add_has_its_operands_swapped():
    assert caveats(stack(None, {}, {}), 6) == []
    assert caveats(stack(3, {"join": relay.add}, {"join": swapped(relay.add)}), 6) == []


@pytest.mark.parametrize(
    ("reads", "said"),
    [
        ("aaaaaa", []),
        ("abcdef", []),
        ("ababab", ["inputs vary"]),
        ("aaaaab", ["inputs vary"]),
        ("baaaaa", ["inputs vary"]),
    ],
)
def test_a_repeat_says_when_only_some_units_share_an_input(reads, said):
    x, others = data(), {name: relay.exp(data(name)) for name in reads}
    for index, name in enumerate(reads):
        x = unit(x, f"u{index}", others[name])
    assert caveats(x, 6) == said


def test_a_first_state_that_every_unit_reads_is_no_variation():
    x = state = data()
    for index in range(6):
        state = relay.tanh(relay.nn.dense(state, weight(f"u{index}")) - x)
    assert caveats(state, 6) == []


@pytest.mark.parametrize(("odd", "said"), [(None, []), (2, ["structure varies"])])
def test_arms_side_by_side_vary_in_their_operand_order(odd, said):
    x, arms = data(), []
    for index in range(4):
        join = swapped(relay.subtract) if index == odd else relay.subtract
        arms.append(join(relay.nn.dense(x, weight(f"u{index}")), relay.const(1.0)))
    assert caveats(relay.Tuple(arms), 4) == [*said, "side by side"]


def layers(matrix, bias):
    x = data()
    for index in range(6):
        x = relay.nn.relu(relay.nn.dense(x, matrix(index)) + bias(index))
    return x


def ones(*shape):
    return relay.const(np.ones(shape, "float32"))


MATRIX, BIAS, STORED = weight("tied"), relay.var("tied_bias", shape=(WIDTH,)), ones(WIDTH, WIDTH)
TURNED, PACKED = relay.transpose(MATRIX), relay.var("all_weight", shape=(6, WIDTH, WIDTH))


@pytest.mark.parametrize(
    ("matrix", "bias", "said"),
    [
        (lambda _: MATRIX, lambda _: BIAS, "shared weights"),
        (lambda _: STORED, lambda _: BIAS, "shared weights"),
        (lambda _: TURNED, lambda _: BIAS, "shared weights"),
        (lambda _: relay.transpose(MATRIX), lambda _: BIAS, "shared weights"),
        (lambda _: MATRIX, lambda _: ones(WIDTH), "some shared weights"),
        (lambda n: STORED if n < 2 else ones(WIDTH, WIDTH), lambda _: BIAS, "some shared weights"),
        (lambda n: weight(f"u{n}"), lambda _: BIAS, ""),
        (lambda _: ones(WIDTH, WIDTH), lambda _: ones(WIDTH), ""),
        (lambda n: relay.take(PACKED, relay.const(n), axis=0), lambda _: ones(WIDTH), ""),
    ],
    ids=[
        *("named", "constant", "transposed once", "transposed in each", "own biases", "two of six"),
        *("only a bias", "equal but separate", "slices of one tensor"),
    ],
)
def test_a_repeat_says_when_its_units_share_their_weights(matrix, bias, said):
    found = [each for each in caveats(layers(matrix, bias), 6) if "shared" in each]
    assert found == ([said] if said else [])


LAYERS = {
    "sigmoid": lambda x, name: relay.sigmoid(relay.nn.dense(x, weight(name))),
    "relu": lambda x, name: relay.nn.relu(relay.nn.dense(x, weight(name))),
    "bare": lambda x, name: relay.nn.dense(x, weight(name)),
    "residual": lambda x, name: x + relay.tanh(relay.nn.dense(x, weight(name))),
}
ENDS = {
    "apart": relay.Tuple,
    "joined": lambda tops: relay.concatenate(tops, 1),
    "summed": lambda tops: sum(tops[1:], tops[0]),
}


@pytest.mark.parametrize(("end", "fused"), [*((end, False) for end in ENDS), ("joined", True)])
@pytest.mark.parametrize("layer", LAYERS)
def test_the_equal_layers_of_a_tower_are_one_repeat(layer, end, fused):
    for towers, depth in ((2, 5), (3, 11), (4, 2), (5, 7)):
        x, tops = data(), []
        for tower in range(towers):
            tops.append(x)
            for index in range(depth):
                tops[-1] = LAYERS[layer](tops[-1], f"w{tower * depth + index}")
        module = relay.transform.InferType()(IRModule.from_expr(ENDS[end](tops)))
        found = scenes(relay.transform.FuseOps(2)(module) if fused else module)
        counts = {card.units for scene in found for card in scene.cards}
        counts |= {frame.units for scene in found for frame in scene.groups}
        assert counts - {1} == ({towers, depth} if towers > 2 else {depth}), (towers, depth)
