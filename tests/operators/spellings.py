"""Spellings of each norm and activation, near misses of them, and NumPy's word on what they are.

Nothing here comes from the package, so that the two cannot be wrong in the same way.
"""

import ast
import copy
import itertools
import math

import numpy as np

#: Three axes are equally long, so that a wrong axis or a transpose still has the right shape.
SHAPE = (2, 4, 4, 4)
#: `x` is the operand, and `y` another tensor. `g` and `b` are weights for each channel.
SHAPES = {"x": SHAPE, "y": SHAPE, "g": (4, 1, 1), "b": (4, 1, 1)}

_CENTRED = "(x - mean(x, {0}))"
_STANDARD = f"{_CENTRED} / sqrt(mean({_CENTRED} * {_CENTRED}, {{0}}) + 1e-5)"
SPELLINGS = [
    ("relu", "maximum(x, 0.0)"),
    ("relu", "where(x > 0.0, x, 0.0)"),
    ("relu", "(x + abs(x)) / 2.0"),
    ("relu6", "minimum(relu(x), 6.0)"),
    ("relu6", "clip(x, 0.0, 6.0)"),
    ("squared_relu", "relu(x) ** 2.0"),
    ("squared_relu", "x * relu(x)"),
    ("leaky_relu", "maximum(x, x * 0.1)"),
    ("leaky_relu", "relu(x) - 0.2 * relu(-x)"),
    ("elu", "where(x > 0.0, x, exp(x) - 1.0)"),
    ("selu", "1.050701 * (relu(x) - 1.673263 * relu(1.0 - exp(x)))"),
    ("gelu", "x * 0.5 * (1.0 + erf(x / 1.4142135))"),
    ("gelu", "x * (erf(x * 0.70710678) + 1.0) / 2.0"),
    ("gelu", "0.5 * x * (1.0 + tanh(0.7978846 * (x + 0.044715 * x ** 3.0)))"),
    ("gelu", "x * sigmoid(x * (1.5957691 + 0.0713548 * x * x))"),
    ("quick_gelu", "x * sigmoid(1.702 * x)"),
    ("silu", "x * sigmoid(x)"),
    ("silu", "x / (1.0 + exp(-x))"),
    ("sigmoid", "1.0 / (1.0 + exp(-x))"),
    ("softplus", "log(exp(x) + 1.0)"),
    ("mish", "x * tanh(log(1.0 + exp(x)))"),
    ("hardswish", "x * clip(x + 3.0, 0.0, 6.0) / 6.0"),
    ("hardswish", "x * clip(x / 6.0 + 0.5, 0.0, 1.0)"),
    ("hardsigmoid", "clip(x + 3.0, 0.0, 6.0) / 6.0"),
    ("softmax", "exp(x) / sum(exp(x), [3])"),
    ("softmax", "exp(x - max(x, [1])) / sum(exp(x - max(x, [1])), [1])"),
    ("log_softmax", "x - log(sum(exp(x), [3]))"),
    ("layer_norm", _STANDARD.format([3])),
    ("layer_norm", _STANDARD.format([1]) + " * g + b"),
    ("layer_norm", "(x - mean(x, [3])) * rsqrt(variance(x, [3]) + 1e-5)"),
    ("layer_norm", "(x - mean(x, [3])) / sqrt(mean(x * x, [3]) - mean(x, [3]) ** 2.0 + 1e-5)"),
    ("instance_norm", _STANDARD.format([2, 3]) + " * g"),
    ("batch_norm", _STANDARD.format([0, 2, 3])),
    ("group_norm", f"ungroup({_STANDARD.format([2]).replace('x', 'group(x)')}) * g + b"),
    ("rms_norm", "x * rsqrt(mean(x ** 2.0, [3]) + 1e-6)"),
    ("rms_norm", "g * x / sqrt(sum(x * x, [1]) / 4.0 + 1e-6)"),
    ("rms_norm", "x / sqrt(sum(x * x, [3])) * 2.0"),
    ("l2_normalize", "x / maximum(sqrt(sum(x * x, [1])), 1e-12)"),
]
#: Each has the operators of a norm or an activation, or nearly its values, and is none.
LOOKALIKES = [
    "x * (sqrt(sum(x * x, [2, 3])) / (mean(sqrt(sum(x * x, [2, 3])), [1]) + 1e-6))",
    "x / mean(x ** 2.0, [1])",
    "x * 0.9999999 + 1e-12",
    "x * erf(log(exp(x) + 1.0))",
    "x * 0.5 * clip(x + 2.0, 0.0, 2.0)",
    "x * (1.0 + erf(x / 1.4142135))",
    "where(x > 0.25, x, 0.0)",
    "exp(x) / (sum(exp(x), [3]) + 1.0)",
    "exp(x) / swap(sum(exp(x), [3]))",
]


def commuted(text, rng):
    """The same function, with the operands of some sums and products exchanged."""
    tree = ast.parse(text, mode="eval")
    for node in ast.walk(tree):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Mult):
            node.left, node.right = rng.sample([node.left, node.right], 2)
    return ast.unparse(tree)


def mutations(text):
    """Each text that differs from it in one constant, bound, axis, index, operand or sign."""
    tree = ast.parse(text, mode="eval")
    found = []
    for position, node in enumerate(ast.walk(tree)):
        for changes in _changes(node):
            mutant = copy.deepcopy(tree)
            vars(list(ast.walk(mutant))[position]).update(changes)
            found.append(ast.unparse(mutant))
    return [each for each in dict.fromkeys(found) if each != ast.unparse(tree)]


def _changes(node):
    if isinstance(node, ast.Constant) and isinstance(node.value, float):
        yield {"value": node.value * 1.5 or 0.5}
    elif isinstance(node, ast.List):
        first = node.elts[0].value
        yield {"elts": [ast.Constant(first - 1 if first else 1), *node.elts[1:]]}
    elif isinstance(node, ast.Name) and node.id == "x":
        yield from ({"id": "y"}, {"id": "swap(x)"})
    elif isinstance(node, ast.Name) and node.id in ("mean", "sum", "maximum"):
        yield {"id": {"mean": "sum", "sum": "mean", "maximum": "minimum"}[node.id]}
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub | ast.Div):
        yield {"left": node.right, "right": node.left}
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add) and not _adds_epsilon(node):
        yield {"op": ast.Sub()}


def _adds_epsilon(node):
    """A negative epsilon would go wrong only on a row with no spread, and we run none."""
    return getattr(node.right, "value", 1) < 1e-3


def inputs():
    """Mostly near zero, where activations bend, with some values beyond every bound."""
    rng = np.random.default_rng(0)
    values = {name: rng.normal(0.5, 2.5, shape) for name, shape in SHAPES.items()}
    values["x"].flat[::11] = np.linspace(-13, 13, 12)
    values["x"].flat[1::50] = 0.1, 0.3, -0.2
    return {name: value.astype("float32") for name, value in values.items()}


def references(values):
    """Each name with each result that deserves it: one for each choice of axes and constants."""
    x, g, b = (values[name].astype("float64") for name in "xgb")
    yield from _activations(x)
    every = [axes for n in (1, 2, 3) for axes in itertools.combinations(range(4), n)]
    for axes in every:
        shares = np.exp(x) / np.exp(x).sum(axes, keepdims=True)
        yield from (("softmax", shares), ("log_softmax", np.log(shares)))
    features = [(1,), (3,), (2, 3), (1, 2, 3)]
    norms = [
        *(("layer_norm", _standardised(x, axes)) for axes in features),
        *(("instance_norm", _standardised(x, axes)) for axes in [(2, 3), (1, 2)]),
        *(("batch_norm", _standardised(x, axes)) for axes in [(0, 2, 3), (0, 1, 2)]),
        ("group_norm", _standardised(x.reshape(2, 2, -1), 2).reshape(SHAPE)),
        *(("rms_norm", x / np.sqrt((x**2).mean(axes, keepdims=True))) for axes in features),
        *(("l2_normalize", x / np.sqrt((x**2).sum(axes, keepdims=True))) for axes in every),
    ]
    for name, result in norms:
        yield from ((name, each) for each in (result, result * g, result * g + b))


def _standardised(x, axes):
    return (x - x.mean(axes, keepdims=True)) / x.std(axes, keepdims=True)


def _activations(x):
    logistic, positive = 1 / (1 + np.exp(-x)), np.where(x > 0, x, 0)
    yield "relu", positive
    yield "relu6", np.clip(x, 0, 6)
    yield "squared_relu", positive**2
    yield from (("leaky_relu", np.where(x > 0, x, a * x)) for a in (0.1, 0.15, 0.2, 0.3))
    yield from (("clip", np.clip(x, low, high)) for low, high in [(0, 9), (0.5, 6)])
    yield "elu", np.where(x > 0, x, np.exp(x) - 1)
    yield "selu", 1.0507009873554805 * np.where(x > 0, x, 1.6732632423543772 * (np.exp(x) - 1))
    yield "gelu", x * np.vectorize(math.erfc)(-x / 2**0.5) / 2
    yield "gelu", x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2
    yield "quick_gelu", x / (1 + np.exp(-1.702 * x))
    yield "silu", x * logistic
    yield "sigmoid", logistic
    yield "softplus", np.logaddexp(0, x)
    yield "mish", x * np.tanh(np.logaddexp(0, x))
    yield "hardswish", x * np.clip(x / 6 + 0.5, 0, 1)
    yield "hardsigmoid", np.clip(x / 6 + 0.5, 0, 1)
