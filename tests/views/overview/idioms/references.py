"""What each name means, in NumPy. Each function yields pairs of a claim and a result that bears it
out, for the seeded inputs and weights. They share nothing with the finders."""

from itertools import product

import numpy as np

from tests.views.overview.idioms.builder import array


def linear(x, name, width):
    return x @ array(name, width, x.shape[-1]).T


def pointwise_conv(x, name, channels):
    return np.einsum("nchw,oc->nohw", x, array(name, channels, x.shape[1], 1, 1)[:, :, 0, 0])


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def relu(x):
    return np.maximum(x, 0)


ACTIVATIONS = {
    "ReLU": relu,
    "ReLU²": lambda x: relu(x) ** 2,
    "SiLU": lambda x: x * sigmoid(x),
    "sigmoid": sigmoid,
    "tanh": np.tanh,
}


def attention(s):
    x = array("x", s.batch, s.tokens, s.width)
    sources = {"attention": x, "cross-attention": array("memory", s.batch, s.tokens, s.width)}
    for (title, source), heads in product(sources.items(), range(1, s.width + 1)):
        if s.width % heads:
            continue
        claim = f"{title}, {heads} heads" if heads > 1 else title
        q, k, v = (
            linear(each, name, s.width).reshape(s.batch, s.tokens, heads, -1)
            for each, name in ((x, "q"), (source, "k"), (source, "v"))
        )
        by_token = softmax(np.einsum("bihd,bjhd->bhij", q, k) / 2)
        by_channel = softmax(np.einsum("bthi,bthj->bhij", q, k) / 2)
        for mixed in (
            np.einsum("bhij,bjhd->bihd", by_token, v),
            np.einsum("bhij,bthj->bthi", by_channel, v),
        ):
            yield claim, linear(mixed.reshape(x.shape), "o", s.width)


def mlp(s):
    x, sizes = array("x", s.batch, s.tokens, s.width), f"{s.width} → {s.hidden} → {s.width}"
    gate, up = linear(x, "gate", s.hidden), linear(x, "up", s.hidden)
    halves = np.split(linear(x, "both", 2 * s.hidden), 2, -1)
    for name, f in ACTIVATIONS.items():
        yield f"MLP, {sizes}, {name}", linear(f(up), "down", s.width)
        for a, b in ((gate, up), halves, halves[::-1]):
            yield f"gated MLP, {sizes}, {name}", linear(f(a) * b, "down", s.width)
    yield f"gated MLP, {sizes}", linear(gate * up, "down", s.width)
    for hidden in (relu(gate) + up, np.sin(up), sigmoid(gate * up)):
        yield f"MLP, {sizes}", linear(hidden, "down", s.width)


def rotary(s):
    x = linear(array("x", s.batch, s.tokens, s.width), "q", 2 * s.size).astype("float64")
    turns = np.exp(1j * array("angles", s.tokens, s.size))
    for turn in (turns, turns.conj()):
        halves = (x[..., : s.size] + 1j * x[..., s.size :]) * turn
        pairs = (x[..., ::2] + 1j * x[..., 1::2]) * turn
        yield "rotary embedding", np.concatenate([halves.real, halves.imag], -1)
        yield "rotary embedding", np.stack([pairs.real, pairs.imag], -1).reshape(x.shape)


def squeeze_excite(s):
    x = pointwise_conv(array("x", s.batch, 3, s.tokens, s.tokens), "stem", s.width)
    means = x.mean((2, 3))
    by_conv = pointwise_conv(relu(pointwise_conv(means[..., None, None], "a", 2)), "b", s.width)
    by_linear = linear(relu(linear(means, "a", 2)), "b", s.width)[..., None, None]
    for logits, squash in product(
        (by_conv, by_linear), (sigmoid, lambda y: np.clip(y / 6 + 0.5, 0, 1))
    ):
        yield f"squeeze-excite, {s.width} → 2 → {s.width}", x * squash(logits)


def residual(s):
    x = np.tanh(array("x", s.batch, s.width, s.tokens, s.tokens))
    branch = pointwise_conv(
        relu(pointwise_conv(relu(pointwise_conv(x, "a", 3)), "b", 3)), "c", s.width
    )
    for skip in (x, 2 * x, pointwise_conv(x, "skip", s.width)):
        yield "residual block", skip + branch


def cell(s):
    h = c = np.tanh(linear(array("start", s.batch, s.width), "first", s.size))
    state = h
    for step in range(s.steps):
        x = array(f"x{step}", s.batch, s.width)
        i, f, g, o = np.split(linear(x, "w", 4 * s.size) + linear(h, "u", 4 * s.size), 4, -1)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        h = sigmoid(o) * np.tanh(c)
        a, b = (np.split(linear(*each, 3 * s.size), 3, -1) for each in ((x, "w"), (state, "u")))
        update, new = sigmoid(a[1] + b[1]), np.tanh(a[2] + sigmoid(a[0] + b[0]) * b[2])
        state = (1 - update) * new + update * state
    yield from (("LSTM cell", h), ("GRU cell", state))


def adaptive_norm(s):
    x = linear(array("x", s.batch, s.tokens, s.width), "stem", s.width)
    normed = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
    steer = linear(array("t", s.batch, 1, s.size), "time", s.size)
    apart = linear(steer, "scale", s.width), linear(steer, "shift", s.width)
    for (scale, shift), one in product(
        (apart, np.split(linear(steer, "both", 2 * s.width), 2, -1)), (0, 1)
    ):
        yield "adaptive layer norm", normed * (one + scale) + shift


def sinusoid(s):
    angles = array("t", s.batch, 1) * array("frequencies", s.size)
    for waves in ((np.sin(angles), np.cos(angles)), (np.cos(angles), np.sin(angles))):
        yield "sinusoidal embedding", linear(np.concatenate(waves, -1), "time", s.width)


def patches(s):
    image = array("x", s.batch, 3, 2 * s.size, 2 * s.size).reshape(s.batch, 3, s.size, 2, s.size, 2)
    for weight in (array("w", s.width, 3, 2, 2), array("w", s.width, 12).reshape(-1, 3, 2, 2)):
        tokens = np.einsum("nchpwq,ocpq->nhwo", image, weight)
        yield "patch embedding", tokens.reshape(s.batch, -1, s.width)


def stacked_sum(s):
    x = array("x", 3, s.size, s.size)
    yield "sum", sum(linear(x, f"w{n}", s.size) for n in range(3))


def experts(s):
    x = np.tanh(array("x", s.tokens, s.width))
    shares = softmax(linear(x, "router", 3))
    answers = (linear(relu(linear(x, f"up{n}", s.hidden)), f"down{n}", s.width) for n in range(3))
    yield "mixture of experts", sum(each * shares[:, n : n + 1] for n, each in enumerate(answers))


def mask(s):
    x, keep = array("x", s.batch, s.tokens, s.width), array("keep", s.tokens, s.tokens) > -0.6
    for _ in range(2):
        q, k, v = (linear(x, name, s.width) for name in "qkv")
        weights = np.exp(np.einsum("bid,bjd->bij", q, k).astype("float64")) * keep
        x = np.tanh(weights / weights.sum(-1, keepdims=True) @ v)
    yield "mask", x


def inverted_bottleneck(s):
    for skip in (0, 1):
        x = array("x", 1, 3, s.size, s.size)
        for _ in range(2):
            wide = np.pad(relu(pointwise_conv(x, "expand", 6)), [(0, 0), (0, 0), (1, 1), (1, 1)])
            windows = np.lib.stride_tricks.sliding_window_view(wide, (3, 3), (2, 3))
            filtered = np.einsum("nchwpq,cpq->nchw", windows, array("filter", 6, 3, 3))
            x = pointwise_conv(relu(filtered), "project", 3) + skip * x
        yield "inverted bottleneck", x


def dense_block(s):
    x = np.tanh(array("x", 1, 2, s.size, s.size))
    for n in range(4):
        x = np.concatenate([x, relu(pointwise_conv(x, f"w{n}", 2))], 1)
    yield "dense block", x
