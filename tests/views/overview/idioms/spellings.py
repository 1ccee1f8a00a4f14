"""Ways to write each idiom, and changes of one place that make it something else.

Each function takes a program, sizes, and the name of a variant. Nothing here says which variants
are right: a run on TVM decides that.
"""

import numpy as np

from tests.views.overview.idioms.builder import Value


def variants(*names):
    def listed(write):
        write.variants = names
        return write

    return listed


def relu(x):
    return x.call("relu")


def sigmoid(x):
    return x.call("sigmoid")


def tanh(x):
    return x.call("tanh")


def _weights(scores, v):
    """The softmax of the scores, or what a variant has in its place."""
    if v in ("written out", "written out over queries"):
        powers = (scores - scores.call("max", axis=-1, keepdims=True)).call("exp")
        return powers / powers.call("sum", axis=-1 if v == "written out" else -2, keepdims=True)
    if v == "sigmoid":
        return sigmoid(scores)
    axis = {"over queries": -2, "keys first": -2, "over heads": 1}.get(v, -1)
    weights = scores.call("softmax", axis=axis)
    if v in ("keys first", "turned after"):
        return weights.permute(0, 1, 3, 2)
    return weights.call("exp") if v == "exp after" else weights


@variants(
    *("plain", "one head", "merged batch", "keys first", "einsum", "channels", "written out"),
    *("cross", "values first", "over queries", "over heads", "written out over queries"),
    *("turned after", "sigmoid", "exp after", "added, not multiplied"),
)
def attention(p, s, v):
    x = p.input("x", s.batch, s.tokens, s.width)
    source = p.input("memory", *x.shape) if v == "cross" else x
    heads = 1 if v == "one head" else s.heads
    order, back = ((0, 2, 3, 1), (0, 3, 1, 2)) if v == "channels" else ((0, 2, 1, 3),) * 2
    q, k, values = (
        each.linear(name, s.width).reshape(s.batch, s.tokens, heads, -1).permute(*order)
        for each, name in ((x, "q"), (source, "k"), (source, "v"))
    )
    shape = values.shape
    if v == "merged batch":
        q, k, values = (each.reshape(-1, 1, *shape[2:]) for each in (q, k, values))
    if v == "einsum":
        weights = _weights((q * 0.5).einsum("bhid,bhjd->bhij", k), v)
        mixed = weights.einsum("bhij,bhjd->bhid", values)
    elif v == "added, not multiplied":
        mixed = _weights(q.slice(0, 1) + k.slice(0, 1).permute(0, 1, 3, 2), v) @ values
    else:
        q, k = (k, q) if v == "keys first" else (q, k)
        weights = _weights(q @ k.permute(0, 1, 3, 2) / 2, v)
        turned = (each.permute(0, 1, 3, 2) for each in (values, weights))
        mixed = (
            (next(turned) @ next(turned)).permute(0, 1, 3, 2)
            if v == "values first"
            else weights @ values
        )
    return mixed.reshape(*shape).permute(*back).reshape(*x.shape).linear("o", s.width)


_HIDDEN = {
    "relu": lambda up, gate: relu(up()),
    "squared": lambda up, gate: (y := relu(up())) * y,
    "silu": lambda up, gate: (y := up()) * sigmoid(y),
    "sine": lambda up, gate: up().call("sin"),
    "gated": lambda up, gate: (y := gate()) * sigmoid(y) * up(),
    "gate last": lambda up, gate: up() * relu(gate()),
    "glu": lambda up, gate: sigmoid(gate()) * up(),
    "bilinear": lambda up, gate: gate() * up(),
    "added": lambda up, gate: relu(gate()) + up(),
    "activated product": lambda up, gate: sigmoid(gate() * up()),
    "no activation": lambda up, gate: up() * 2,
    "softmax": lambda up, gate: up().call("softmax"),
    "pooled": lambda up, gate: relu(up()).call("mean", axis=1, keepdims=True),
}


@variants(*_HIDDEN, "split", "sliced", "turned")
def mlp(p, s, v):
    x = p.input("x", s.batch, s.tokens, s.width)
    if v == "split":
        gate, up = x.linear("both", 2 * s.hidden).split(2)
        hidden = gate * sigmoid(gate) * up
    elif v == "sliced":
        both = x.linear("both", 2 * s.hidden)
        hidden = both.slice(0, s.hidden) * tanh(both.slice(s.hidden, 2 * s.hidden))
    elif v == "turned":
        hidden = relu(x.linear("up", s.hidden)).permute(0, 2, 1)
    else:
        hidden = _HIDDEN[v](lambda: x.linear("up", s.hidden), lambda: x.linear("gate", s.hidden))
    return hidden.linear("down", s.width)


@variants(
    *("halves", "other way", "pairwise", "interleaved", "pairwise interleaved", "split"),
    *("no sign", "not swapped", "one half twice", "tables swapped", "two cosines", "other value"),
    *("other angles", "pairwise no sign", "joined as halves"),
)
def rotary(p, s, v):
    given = p.input("x", s.batch, s.tokens, s.width)
    x, n, angles = given.linear("q", 2 * s.size), s.size, p.weight("angles", s.tokens, s.size)
    cos, sin = angles.call("cos"), (angles * 2 if v == "other angles" else angles).call("sin")
    cos, sin = {"tables swapped": (sin, cos), "two cosines": (cos, cos)}.get(v, (cos, sin))
    by_pairs = "interleaved" in v or v == "joined as halves"

    def join(a, b):
        return a.join(b, stack=True).reshape(*a.shape[:-1], -1) if "interleaved" in v else a.join(b)

    y = given.linear("k", 2 * n) if v == "other value" else x
    if by_pairs:
        low, high = y.slice(0, 2 * n, 2), y.slice(1, 2 * n, 2)
    else:
        low, high = y.split(2) if v == "split" else (y.slice(0, n), y.slice(n, 2 * n))
    if "pairwise" in v:
        first = low * cos + high * sin if "no sign" in v else low * cos - sin * high
        return join(first, high * cos + low * sin)
    turned = {
        "other way": lambda: join(high, -low),
        "no sign": lambda: join(high, low),
        "not swapped": lambda: join(-low, high),
        "one half twice": lambda: join(-high, high),
    }.get(v, lambda: join(high * -1, low))()
    return x * join(cos, cos) + join(sin, sin) * turned


_SQUEEZES = {
    "pool": lambda x: x.call("adaptive_avg_pool2d", (1, 1)),
    "two means": lambda x: x.call("mean", axis=3, keepdims=True).call(
        "mean", axis=2, keepdims=True
    ),
    "max": lambda x: x.call("max", axis=(2, 3), keepdims=True),
    "rows only": lambda x: x.call("mean", axis=3, keepdims=True),
    "other value": lambda x: tanh(x).call("mean", axis=(2, 3), keepdims=True),
}
_SQUASHES = {
    "hard": lambda y: (y + 3).clip(0, 6) / 6,
    "unbounded": lambda y: (y + 3).clip(0, 6) / 3,
    "tanh": tanh,
}


@variants("plain", "linear", "added", "no activation", "along columns", *_SQUEEZES, *_SQUASHES)
def squeeze_excite(p, s, v):
    x = p.input("x", s.batch, 3, s.tokens, s.tokens).conv("stem", s.width)
    if v in ("linear", "along columns"):
        width = s.width if v == "linear" else s.tokens
        logits = relu(x.call("mean", axis=(2, 3)).linear("a", 2)).linear("b", width)
        logits = logits.reshape(*((s.batch, -1, 1, 1) if v == "linear" else (s.batch, 1, 1, -1)))
    else:
        squeeze = _SQUEEZES.get(v, lambda x: x.call("mean", axis=(2, 3), keepdims=True))
        hidden = squeeze(x).conv("a", 2)
        logits = (hidden if v == "no activation" else relu(hidden)).conv("b", s.width)
    gate = _SQUASHES.get(v, sigmoid)(logits)
    return x + gate if v == "added" else gate * x


_JOINS = {
    "plain": lambda x, y: x + y,
    "skip last": lambda x, y: y + x,
    "scaled": lambda x, y: x * 2 + y,
    "projected": lambda x, y: x.conv("skip", x.shape[1]) + y,
    "stacked": lambda x, y: y.join(x, axis=0, stack=True).call("sum", axis=0),
    "multiplied": lambda x, y: x * y,
    "subtracted": lambda x, y: y - x,
    "negated": lambda x, y: x * -1 + y,
    "activated": lambda x, y: sigmoid(x) + y,
    "turned": lambda x, y: x.permute(0, 1, 3, 2) + y,
    "rolled": lambda x, y: x.slice(1, x.shape[-1]).join(x.slice(0, 1)) + y,
}


@variants(*_JOINS)
def residual(p, s, v):
    x = tanh(p.input("x", s.batch, s.width, s.tokens, s.tokens))
    return _JOINS[v](x, relu(relu(x.conv("a", 3)).conv("b", 3)).conv("c", s.width))


def _lstm_step(x, h, c, s, v):
    i, f, g, o = (x.linear("w", 4 * s.size) + h.linear("u", 4 * s.size)).split(4)
    kept, added = sigmoid(i if v == "lstm with one gate twice" else f) * c, tanh(g) * sigmoid(i)
    c = kept * added if v == "lstm that multiplies" else added + kept
    return sigmoid(o) * tanh(added if v == "lstm that skips its cell" else c), c


def _gru_step(x, h, s, v):
    a, b = x.linear("w", 3 * s.size).split(3), h.linear("u", 3 * s.size).split(3)
    reset, update = sigmoid(a[0] + b[0]), sigmoid(a[1] + b[1])
    new = tanh(reset * a[2] + b[2] if v == "gru that resets its input" else a[2] + reset * b[2])
    if v == "gru as torch has it":
        return (h - new) * update + new
    return (update + 1 if v == "gru with a wrong sign" else 1 - update) * new + update * h


@variants(
    *("lstm", "lstm with one gate twice", "lstm that multiplies", "lstm that skips its cell"),
    *("gru", "gru as torch has it", "gru that resets its input", "gru with a wrong sign"),
)
def cell(p, s, v):
    h = c = tanh(p.input("start", s.batch, s.width).linear("first", s.size))
    for step in range(s.steps):
        x = p.input(f"x{step}", s.batch, s.width)
        h, c = _lstm_step(x, h, c, s, v) if "lstm" in v else (_gru_step(x, h, s, v), c)
    return h


@variants("split", "apart", "no one", "shift first", "no norm", "two conditions", "own", "product")
def adaptive_norm(p, s, v):
    x = p.input("x", s.batch, s.tokens, s.width).linear("stem", s.width)
    centred = x - x.call("mean", axis=-1, keepdims=True)
    spread = (centred * centred).call("mean", axis=-1, keepdims=True)
    normed = tanh(x) if v == "no norm" else centred / (spread + 1e-5).call("sqrt")
    steer = x if v == "own" else p.input("t", s.batch, 1, s.size).linear("time", s.size)
    other = (
        p.input("u", s.batch, 1, s.size).linear("other", s.size) if v == "two conditions" else steer
    )
    if v in ("apart", "two conditions", "own"):
        scale, shift = steer.linear("scale", s.width), other.linear("shift", s.width)
    else:
        scale, shift = steer.linear("both", 2 * s.width).split(2)
    scaled = normed * (scale if v == "no one" else scale + 1)
    return {"shift first": lambda: shift + scaled, "product": lambda: scaled * shift}.get(
        v, lambda: scaled + shift
    )()


@variants("sine first", "cosine first", "two sines", "other angles", "no frequencies")
def sinusoid(p, s, v):
    t = p.input("t", s.batch, s.size if v == "no frequencies" else 1)
    angles = t * p.weight("frequencies", s.size)
    sin = angles.call("sin")
    cos = (angles * 2 if v == "other angles" else angles).call("sin" if v == "two sines" else "cos")
    return (cos.join(sin) if v == "cosine first" else sin.join(cos)).linear("time", s.width)


@variants("conv", "linear", "overlapping", "padded", "shifted", "dilated", "rows")
def patches(p, s, v):
    x, n = p.input("x", s.batch, 3, 2 * s.size, 2 * s.size), s.size
    if v == "rows":
        return x.reshape(s.batch, n * n, 12).linear("w", s.width)
    if v == "linear":
        tiles = x.reshape(s.batch, 3, n, 2, n, 2).permute(0, 2, 4, 1, 3, 5)
        return tiles.reshape(s.batch, n * n, 12).linear("w", s.width)
    attrs = {"overlapping": {"strides": (1, 1)}, "padded": {"padding": (1, 1)}}.get(v, {})
    attrs |= {"padding": (1, 1, 0, 0)} if v == "shifted" else {}  # As many windows as tiles.
    attrs |= {"dilation": (2, 2)} if v == "dilated" else {}
    y = x.conv("w", s.width, 2, **{"strides": (2, 2), **attrs})
    return y.reshape(s.batch, s.width, -1).permute(0, 2, 1)


@variants("stack", "expanded", "last axis", "other axis", "longer pieces", "mean")
def stacked_sum(p, s, v):
    x = p.input("x", 3, s.size, s.size)
    first, *others = (x.linear(f"w{n}", s.size) for n in range(3))
    axis = 3 if v == "last axis" else 0
    if v == "expanded":
        first, *others = (each.call("expand_dims", 0) for each in (first, *others))
    stack = first.join(*others, axis=axis, stack=v not in ("expanded", "longer pieces"))
    return stack.call("mean" if v == "mean" else "sum", axis=1 if v == "other axis" else axis)


@variants("split", "sliced", "one share for all", "joined", "shares added")
def experts(p, s, v):
    x = tanh(p.input("x", s.tokens, s.width))
    shares = x.linear("router", 3).call("softmax")
    if v in ("sliced", "one share for all"):
        shares = [shares.slice(at, at + 1) for at in ((0, 1, 2) if v == "sliced" else (0, 0, 0))]
    else:
        shares = shares.split(3)
    answers = (relu(x.linear(f"up{n}", s.hidden)).linear(f"down{n}", s.width) for n in range(3))
    a, b, c = (
        y * 2 + share if v == "shares added" else y * share
        for y, share in zip(answers, shares, strict=True)
    )
    return a.join(b, c) if v == "joined" else a + b + c


def _hidden_scores(p, s, v):
    """A function that applies one shared mask, or what a variant has in its place, to scores."""
    keep = p.input("keep", s.tokens, s.tokens).call("greater", p.number(-0.6))
    if v in ("chosen", "zeroed"):
        return lambda scores: keep.call("where", scores, p.number(-1e9 if v == "chosen" else 0))
    if v == "product":
        bias = (1 - Value(p, keep.expr.astype("float32"))) * -1e4
    else:
        bias = keep.call("where", p.number(0), p.number(-1 if v == "lowered a little" else -np.inf))
        bias = bias.call("exp") if v == "exponential" else bias
    return lambda scores: scores + bias


@variants("chosen", "added", "product", "zeroed", "lowered a little", "exponential")
def mask(p, s, v):
    x, hide = p.input("x", s.batch, s.tokens, s.width), _hidden_scores(p, s, v)
    for _ in range(2):
        q, k, values = (x.linear(name, s.width) for name in "qkv")
        x = tanh(hide(q @ k.permute(0, 2, 1)).call("softmax") @ values)
    return x


@variants("plain", "with a skip", "narrowing", "not depthwise", "wide window")
def inverted_bottleneck(p, s, v):
    y, width = p.input("x", 1, 3, s.size, s.size), 2 if v == "narrowing" else 6
    for _ in range(2):
        x = y
        window = {"window": 3, "padding": (1, 1)}
        y = relu(x.conv("expand", width, **(window if v == "wide window" else {})))
        y = relu(y.conv("filter", width, groups=2 if v == "not depthwise" else width, **window))
        y = y.conv("project", 3) + x if v == "with a skip" else y.conv("project", 3)
    return y


@variants("listed", "running", "chained", "last two")
def dense_block(p, s, v):
    joined = tanh(p.input("x", 1, 2, s.size, s.size))
    pieces = [joined]
    for n in range(4):
        read = {"chained": pieces[-1:], "last two": pieces[-2:], "running": [joined]}.get(v, pieces)
        given = read[0].join(*read[1:], axis=1) if read[1:] else read[0]
        pieces.append(relu(given.conv(f"w{n}", 2)))
        joined = joined.join(pieces[-1], axis=1) if v == "running" else None
    return joined or pieces[0].join(*pieces[1:], axis=1)
