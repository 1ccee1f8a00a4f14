"""The definitions, on what a run with one shape does not show. See also ``running_cases``."""

import pytest

from sphinxcontrib_relayviz.operators import expressions as ex
from sphinxcontrib_relayviz.operators.definitions import ACTIVATIONS
from sphinxcontrib_relayviz.operators.matching import find, general_match


def do(op, *args):
    return ex.apply(op, *(ex.number(a) if isinstance(a, int | float) else a for a in args))


def mean(x, *axes):
    return ex.reduce("mean", x, axes, keepdims=True)


def standardised(x, *axes, epsilon=1e-5):
    centred = do("subtract", x, mean(x, *axes))
    return do("divide", centred, do("sqrt", do("add", mean(do("square", centred), *axes), epsilon)))


def name(result):
    match = find(result)
    return match and match.name


@pytest.mark.parametrize("activation", ACTIVATIONS, ids=lambda each: each.name)
def test_no_activation_is_taken_for_another(activation):
    constants = {"leakyrelu": [0.01], "elu": [1], "hardsigmoid": [0.2], "clip": [-1, 1]}
    result = do(activation.name, ex.tensor((4,)), *constants.get(activation.name, ()))
    assert name(result) == activation.name


@pytest.mark.parametrize(
    ("shape", "axes", "scale", "expected"),
    [
        ((2, 5, 8), (2,), (8,), "layer_norm"),
        ((2, 5, 8), (2,), (5, 1), "instance_norm"),
        ((2, 5, 8), (2,), None, "layer_norm"),
        ((2, 5, "time"), (2,), None, "instance_norm"),
        (("batch", "tokens", 8), (2,), None, "layer_norm"),
        ((1, 16, 4, 4), (2, 3), (16, 1, 1), "instance_norm"),
        ((1, 16, 4, 4), (2, 3), (4, 4), "layer_norm"),
        ((2, 16, 4, 4), (0, 2, 3), (16, 1, 1), "batch_norm"),
        ((1, 16, 4, 4), (0, 2, 3), (16, 1, 1), "instance_norm"),
        ((2, 4, 4, 16), (0, 1, 2), (16,), "batch_norm"),
        ((2, 4, 4, 16), (1, 2), (16,), "instance_norm"),
        ((2, 16, 4, 4), (1, 2, 3), (16, 1, 1), "group_norm"),
        ((6, 8), (0,), (8,), "batch_norm"),
        ((2, 16, 4, 4), (2,), None, None),
        ((2, 16, 4, 4), (0, 1, 2, 3), None, None),
    ],
)
def test_a_norm_goes_by_its_axes(shape, axes, scale, expected):
    result = standardised(ex.tensor(shape), *axes)
    assert name(do("multiply", result, ex.tensor(scale)) if scale else result) == expected


@pytest.mark.parametrize(
    ("shape", "axes", "scale", "expected"),
    [
        ((2, 5, 8), (2,), (8,), "rms_norm"),
        ((2, 5, 4, 8), (3,), (4, 8), "rms_norm"),
        ((2, 16, 4, 4), (1,), (16, 1, 1), "rms_norm"),
        ((2, 5, 8), (1,), (8,), "norm"),
        ((2, 16, 4, 4), (2, 3), (16, 1, 1), "norm"),
        ((2, 16, 4, 4), (2, 3), None, "norm"),
    ],
)
def test_an_rms_norm_is_over_features_and_not_positions(shape, axes, scale, expected):
    x = ex.tensor(shape)
    result = do("multiply", x, do("rsqrt", do("add", mean(do("square", x), *axes), 1e-6)))
    assert name(do("multiply", result, ex.tensor(scale)) if scale else result) == expected


def test_groups_are_of_neighbouring_channels():
    x = ex.tensor(("n", 6, 5))
    grouped = ex.reshape(x, ("n", 2, 3, 5))
    assert name(ex.reshape(standardised(grouped, 2, 3), x.shape)) == "group_norm"
    assert name(ex.reshape(standardised(grouped, 1, 3), x.shape)) is None


@pytest.mark.parametrize(
    ("epsilon", "expected"), [(0.0, True), (1e-3, True), (1, False), (-1e-5, False)]
)
def test_an_epsilon_is_small_and_positive(epsilon, expected):
    result = standardised(ex.tensor((2, 8)), 1, epsilon=epsilon)
    assert (name(result) == "layer_norm") == expected
    assert general_match(result).name == "norm"


def test_a_sum_over_a_symbolic_axis_is_a_mean_only_when_divided_by_that_size():
    total = ex.reduce("sum", ex.tensor(("m", "n")), (1,))
    assert [name(do("divide", total, ex.size(each))) for each in "nm"] == ["mean", None]


def test_a_stray_one_shows_in_a_softmax_of_any_length():
    x = ex.tensor((2, 50_000))
    powers = do("exp", do("subtract", x, ex.reduce("max", x, (1,), keepdims=True)))
    total = ex.reduce("sum", powers, (1,), keepdims=True)
    assert find(do("divide", powers, total))[:2] == ("softmax", x)
    assert name(do("divide", powers, do("add", total, 1))) is None


def test_a_row_must_meet_its_own_sum():
    powers = do("exp", ex.tensor((8, 8)))
    total = ex.reduce("sum", powers, (1,))
    results = (do("divide", powers, ex.along(total, (axis,), (8, 8))) for axis in (0, 1))
    assert list(map(name, results)) == ["softmax", None]


@pytest.mark.parametrize(("axis", "expected"), [(0, "softmax"), (1, None)])
def test_a_row_must_meet_its_own_maximum(axis, expected):
    x = ex.tensor((8, 8))
    powers = do("exp", do("subtract", x, ex.along(ex.reduce("max", x, (1,)), (axis,), (8, 8))))
    assert name(do("divide", powers, ex.reduce("sum", powers, (1,), keepdims=True))) == expected


@pytest.mark.parametrize("bound", [1e-3, 50, 1e9])
def test_a_corner_is_found_wherever_a_constant_puts_it(bound):
    x = ex.tensor((4,))
    assert name(do("where", do("greater", x, bound), x, 0)) is None
    assert name(do("multiply", do("minimum", x, bound), do("sigmoid", x))) is None


def test_a_guard_against_zero_is_no_relu():
    assert [name(do("maximum", ex.tensor((4,)), low)) for low in (0, 1e-12)] == ["relu", None]


def test_a_batch_norm_with_stored_statistics_knows_its_weights():
    x = ex.tensor((2, 3, 4))
    gamma, beta, centre, variance = weights = [ex.tensor((3, 1)) for _ in range(4)]
    scale = do("multiply", do("rsqrt", do("add", variance, 1e-5)), gamma)
    result = do(
        "add", do("multiply", x, scale), do("subtract", beta, do("multiply", centre, scale))
    )
    assert find(result)[:3] == ("batch_norm", x, tuple(weights))
    unscaled = do("add", do("multiply", x, scale), do("subtract", beta, centre))
    assert name(unscaled) is None
