"""Kernels as people write them, each with its other spellings, its near misses and its meaning.

In a body, `<<a; b ! c; d>>` is a place with the right spellings `a` and `b`, and the mutations `c`
and `d`. A line `for i 4, j 8:` is a nest of loops. The result is `Y`, and `S` and `P` are scratch.
"""

from collections.abc import Callable
from itertools import product
from math import erf
from typing import NamedTuple

import numpy as np


class Claim(NamedTuple):
    name: str
    #: Of the inputs, `Y` and the scratch buffers.
    shapes: dict
    body: str
    #: From the inputs, each result that deserves the name.
    meanings: Callable


def softmaxes(X):
    return [np.exp(X) / np.exp(X).sum(axis, keepdims=True) for axis in (0, 1)]


def standardised(X, axes):
    return (X - X.mean(axes, keepdims=True)) / np.sqrt(X.var(axes, keepdims=True) + 1e-5)


def products(A, B):
    return [left @ right for a, b in ((A, B), (B, A)) for left in (a, a.T) for right in (b, b.T)]


def patches(X, size, stride, pads, fill=0.0, dilation=1):
    """Each window of the last two dimensions, as two more dimensions."""
    padded = np.pad(X, [(0, 0), (0, 0), *pads], constant_values=fill)
    reach = [(each - 1) * dilation + 1 for each in size]
    found = np.lib.stride_tricks.sliding_window_view(padded, reach, (2, 3))
    return found[:, :, ::stride, ::stride, ::dilation, ::dilation]


PADS = list(product(product(range(3), repeat=2), repeat=2))


def convolutions(X, W):
    for stride, pads, weight in product((1, 2), PADS, (W, W.swapaxes(0, 1))):
        yield np.einsum("nchwyx,ocyx->nohw", patches(X, (3, 3), stride, pads), weight)


def grouped_convolutions(X, W):
    windows = patches(X, (3, 3), 1, [(0, 0)] * 2)
    halves = zip(np.split(windows, 2, 1), np.split(W, 2), strict=True)
    return [np.concatenate([np.einsum("nchwyx,ocyx->nohw", *each) for each in halves], 1)]


def transposed_convolutions(X, W):
    for weight in (W, W.swapaxes(0, 1)):
        result = np.zeros((1, 2, 9))
        for place, tap in product(range(4), range(3)):
            result[:, :, 2 * place + tap] += X[:, :, place] @ weight[:, :, tap]
        yield result


def pools(combine, fill):
    def meanings(X):
        for size, pads, filler in product(product((2, 3), repeat=2), PADS, fill):
            if all(max(pad) < each for pad, each in zip(pads, size, strict=True)):
                yield combine(patches(X, size, 2, pads, filler), (4, 5))

    return meanings


def pads(X):
    for left, mode in product(range(5), ("constant", "reflect", "edge", "wrap", "symmetric")):
        yield np.pad(X, [(0, 0), (left, 4 - left)], mode)


def activation(name, value, function):
    body = f"for i 8, j 8:\n    x = X[i, j]\n    Y[i, j] = {value}"
    return Claim(name, SQUARE, body, lambda X: [function(X)])


def move(name, shape, value, meanings):
    body = f"for i {shape[0]}, j {shape[1]}:\n    Y[i, j] = {value}"
    return Claim(name, {"X": (8, 8), "Y": shape}, body, meanings)


SQUARE = {"X": (8, 8), "Y": (8, 8)}
ROWS = {**SQUARE, "S": (8,), "P": (8,)}
IMAGE = {"X": (2, 4, 2, 2), "G": (4,), "Y": (2, 4, 2, 2)}
POOLED = {"X": (1, 2, 6, 6), "Y": (1, 2, 3, 3)}
INSIDE = "1 <= 2 * i + y and 1 <= 2 * j + x"

ROW_FUNCTIONS = [
    Claim(
        "softmax",
        ROWS,
        """
        for i 8:
            P[i] = <<-1e30; X[i, 0]; 0.0>>
            for k 8:
                <<P[i] = T.max(P[i], X[i, k]); if X[i, k] > P[i]: P[i] = X[i, k]>>
            S[i] = <<0.0 ! 1.0>>
            for k 8:
                Y[i, k] = T.exp(X[i, k] - P[i])
            for k <<8 ! 7>>:
                S[i] = S[i] + Y[<<i, k; i, 7 - k ! i, i; i, 0>>]
            for j 8:
                Y[i, j] = Y[i, j] <</ S[i]; * (1.0 / S[i]) ! / S[0]; * S[i]>>
        """,
        softmaxes,
    ),
    Claim(
        "softmax",
        ROWS,
        """
        for i 8, k 8:
            if k == <<0 ! 1>>:
                S[i] = 0.0
            S[i] = S[i] + T.exp(X[<<i, k ! k, i>>])
        for i <<8 ! 7>>, j 8:
            Y[i, j] = T.exp(<<X[i, j] ! X[j, i]; X[i, j] * 1.01>>) / S[<<i ! j; 7 - i>>]
        """,
        softmaxes,
    ),
    Claim(
        "softmax",
        ROWS,
        """
        for i 8:
            S[i] = 0.0
            for k 8:
                S[i] = S[i] + T.exp(X[i, k])
            <<for k 8: ! >>
                Y[i, k] = T.exp(X[i, k]) / S[i]
        """,
        softmaxes,
    ),
    Claim(
        "log_softmax",
        ROWS,
        """
        for i 8:
            S[i] = 0.0
            for a 2, b <<4 ! 3>>:
                S[i] = S[i] + T.exp(X[i, <<a * 4 + b; b * 2 + a ! a * 3 + b>>])
        for i 8, j 8:
            Y[i, j] = X[i, j] <<- ! +>> T.log(S[<<i ! j>>])
        """,
        lambda X: map(np.log, softmaxes(X)),
    ),
    Claim(
        "layer_norm",
        {**ROWS, "G": (8,)},
        """
        for i 8:
            S[i] = 0.0
            P[i] = 0.0
            for k 8:
                S[i] = S[i] + <<X[i, k] / 8.0; 0.125 * X[i, k] ! X[i, k] / 7.0; X[k, i] / 8.0>>
            for k <<8 ! 7>>:
                P[i] = P[i] + <<(X[i, k] - S[i]) * (X[i, k] - S[i]) ! X[i, k] * X[i, k]>>
        for i 8, j 8:
            Y[i, j] = (X[i, j] - S[<<i ! j>>]) * G[<<j ! i>>] * T.rsqrt(P[i] / <<8.0 ! 7.0>> + 1e-5)
        """,
        lambda X, G: [standardised(X, 1) * G],
    ),
    Claim(
        "rms_norm",
        {**ROWS, "G": (8,)},
        """
        for i 8:
            S[i] = 0.0
            for k 8:
                S[i] = S[i] + <<X[i, k] * X[i, k]; T.pow(X[i, k], 2.0) ! T.fabs(X[i, k])>>
            for j 8:
                root = T.sqrt(S[i] <</ 8.0; * 0.125 ! ; / 64.0>> + <<1e-5 ! 1.0>>)
                Y[i, j] = X[i, j] / root * G[j]
        """,
        lambda X, G: [X / np.sqrt((X * X).mean(1, keepdims=True) + 1e-5) * G],
    ),
    Claim(
        "l2_normalize",
        ROWS,
        """
        for i 8:
            S[i] = 0.0
            for k 8:
                S[i] = S[i] + X[i, k] * X[<<i, k ! k, i>>]
            for j 8:
                Y[i, j] = X[i, j] / <<T.sqrt(S[i]) ! S[i]; T.sqrt(S[i] / 8.0)>>
        """,
        lambda X: [X / np.sqrt((X * X).sum(1, keepdims=True))],
    ),
    *(
        Claim(
            name,
            {**IMAGE, "S": (2, 4), "P": (2, 4)},
            f"""
            for n 2, c 4:
                S[n, c] = 0.0
                P[n, c] = 0.0
            for n 2, c 4, h 2, w <<2 ! 1>>:
                S[{row}] = S[{row}] + X[n, c, h, w] / {count}
            for n 2, c 4, h 2, w 2:
                P[{row}] = P[{row}] + X[n, c, h, w] * X[n, c, h, w] / <<{count} ! 3.0>>
            for n 2, c 4, h 2, w 2:
                scale = T.rsqrt(P[{row}] - S[{row}] * S[{row}] + 1e-5)
                Y[n, c, h, w] = (X[n, c, h, w] - S[<<{row} ! {wrong}>>]) * scale * G[<<c ! h>>]
            """,
            lambda X, G, shape=shape, axes=axes: [
                standardised(X.reshape(shape), axes).reshape(X.shape) * G[:, None, None]
            ],
        )
        for name, row, wrong, count, shape, axes in [
            ("instance_norm", "n, c", "0, c", 4.0, (2, 4, 4), 2),
            ("batch_norm", "0, c", "0, h", 8.0, (2, 4, 4), (0, 2)),
            ("group_norm", "n, c // 2", "n, c % 2", 8.0, (2, 2, 8), 2),
        ]
    ),
    Claim(
        "mean",
        {"X": (8, 8), "Y": (8,)},
        """
        for i 8:
            Y[i] = <<0.0 ! 1.0>>
            for k <<8 ! 7>>:
                Y[i] = Y[i] + X[<<i, k; k, i ! k, k>>]
            Y[i] = Y[i] / <<8.0 ! 9.0>>
        """,
        lambda X: [X.mean(0), X.mean(1)],
    ),
]

PRODUCTS = [
    Claim(
        "matmul",
        {"A": (8, 8), "B": (8, 8), "Y": (8, 8)},
        """
        for i 8, j 8:
            Y[i, j] = 0.0
            for k <<8 ! 7>>:
                a = A[<<i, k; k, i ! i, i; i, j; k, k; i, 7 - k>>]
                Y[i, j] = Y[i, j] + a <<* ! +>> B[<<k, j; j, k ! (k + 1) % 8, j; k, i; 0, j>>]
        """,
        products,
    ),
    Claim(
        "matmul",
        {"A": (64,), "B": (64,), "Y": (64,), "S": (1,)},
        """
        for f 64:
            S[0] = 0.0
            for a 3, b 3:
                if a * 3 + b < <<8 ! 7>>:
                    k = a * 3 + b
                    S[0] = S[0] + A[f // 8 * <<8 ! 7>> + k] * B[k * 8 + f % <<8 ! 4>>]
            Y[f] = S[0]
        """,
        lambda A, B: [each.ravel() for each in products(A.reshape(8, 8), B.reshape(8, 8))],
    ),
    Claim(
        "matmul",
        {"A": (8, 8), "B": (8, 8), "Y": (8, 8), "S": (4, 4)},
        """
        for jo 2:
            for i 8, j 4:
                Y[i, jo * 4 + j] = 0.0
            for ko 2:
                for k 4, j 4:
                    S[<<k, j ! j, k>>] = B[<<ko ! jo>> * 4 + k, jo * 4 + j]
                for i 8, j 4, k 4:
                    Y[i, jo * 4 + j] += A[i, <<ko * 4 + k ! k * 2 + ko; k>>] * S[k, j]
        """,
        products,
    ),
    Claim(
        "matmul",
        {"A": (8, 8), "B": (8, 8), "Y": (8, 8)},
        """
        for i 8, j 8:
            Y[i, j] = A[i, 0] * B[<<0 ! 1>>, j]
            for k <<7 ! 6>>:
                Y[i, j] += A[i, k + 1] * B[<<k + 1 ! k>>, j]
        """,
        products,
    ),
    Claim(
        "matmul",
        {"A": (4, 3), "B": (3,), "Y": (4,)},
        """
        for i 4:
            Y[i] = A[i, 0] * B[0] + A[i, 1] * B[<<1 ! 0>>] <<+ ! ->> A[i, 2] * B[2]
        """,
        lambda A, B: [A @ B],
    ),
    Claim(
        "conv2d",
        {"X": (1, 2, 6, 6), "W": (2, 2, 3, 3), "Y": (1, 2, 3, 3)},
        """
        for o 2, i 3, j 3:
            Y[0, o, i, j] = 0.0
            for c <<2 ! 1>>, y 3, x <<3 ! 2>>:
                if <<1 <= 2 * i + y; 2 * i + y - 1 >= 0 ! 2 <= 2 * i + y>> and 1 <= 2 * j + x:
                    a = X[0, <<c ! o>>, 2 * i + y - 1, 2 * j + x - 1]
                    Y[0, o, i, j] += a * W[o, c, <<y, x ! x, y; y, y; 2 - y, x; 2 - y, 2 - x>>]
        """,
        convolutions,
    ),
    Claim(
        "conv2d",
        {"X": (1, 4, 4, 4), "W": (4, 2, 3, 3), "Y": (1, 4, 2, 2)},
        """
        for o 4, i 2, j 2:
            Y[0, o, i, j] = 0.0
            for c 2, y 3, x 3:
                channel = <<o // 2 * 2 + c ! o % 2 * 2 + c; o // 2 + c * 2>>
                a = X[0, channel, <<i + y, j + x ! j + y, i + x>>]
                Y[0, o, i, j] += a * W[o, c, y, x]
        """,
        grouped_convolutions,
    ),
    Claim(
        "conv1d_transpose",
        {"X": (1, 2, 4), "W": (2, 2, 3), "Y": (1, 2, 9)},
        """
        for o 2, p 9:
            Y[0, o, p] = 0.0
        for o 2, c 2, i <<4 ! 3>>, k 3:
            Y[0, o, <<2 * i + k ! i + k>>] += X[0, <<c ! o>>, i] * W[c, o, <<k ! 2 - k>>]
        """,
        transposed_convolutions,
    ),
    Claim(
        "conv1d_transpose",
        {"X": (1, 2, 4), "W": (2, 2, 3), "Y": (1, 2, 9)},
        """
        for o 2, p 9:
            Y[0, o, p] = 0.0
            for c 2, k 3:
                if <<(p - k) % 2 == 0 and ! >> 0 <= p - k and p - k < <<8; 7 ! 6>>:
                    Y[0, o, p] += X[0, c, (p - k) // 2] * W[c, o, <<k ! 2 - k>>]
        """,
        transposed_convolutions,
    ),
]

POOLS = [
    Claim(
        "max_pool2d",
        POOLED,
        f"""
        for c 2, i 3, j 3:
            Y[0, c, i, j] = -1e30
            for y 3, x 3:
                if {INSIDE} <<! and y != 1; and y + x < 4>>:
                    a = X[0, <<c ! 0>>, 2 * i + y - 1, 2 * j + x - 1]
                    Y[0, c, i, j] = <<T.max ! T.min>>(Y[0, c, i, j], a)
        """,
        pools(np.max, [-np.inf]),
    ),
    Claim(
        "max_pool2d",
        POOLED,
        """
        for c 2, i 3, j 3:
            top = T.max(X[0, c, 2 * i, 2 * j], X[0, c, 2 * i, 2 * j + 1])
            low = T.max(X[0, c, 2 * i + 1, 2 * j], X[0, c, 2 * i + 1, 2 * j + <<1 ! 0>>])
            Y[0, c, i, j] = T.max(top, low)
        """,
        pools(np.max, [-np.inf]),
    ),
    Claim(
        "avg_pool2d",
        POOLED,
        f"""
        for c 2, i 3, j 3:
            Y[0, c, i, j] = 0.0
            for y 3, x 3:
                if {INSIDE}:
                    Y[0, c, i, j] += X[0, c, 2 * i + y - 1, 2 * j + x - 1]
            rows = T.Cast("float32", T.min(i + 2, 3))
            columns = T.Cast("float32", T.min(j + 2, 3))
            Y[0, c, i, j] /= <<9.0; rows * columns ! 0.3; rows * rows; 4.0>>
        """,
        pools(np.nanmean, [0.0, np.nan]),
    ),
]

ACTIVATIONS = [
    activation(
        "relu",
        "<<T.max(x, 0.0); T.Select(x > 0.0, x, 0.0); (x + T.fabs(x)) / 2.0"
        " ! T.Select(x > 0.25, x, 0.0); T.max(x, 0.0) * x; T.Select(X[j, i] > 0.0, x, 0.0)>>",
        lambda X: np.maximum(X, 0),
    ),
    Claim(
        "relu",
        SQUARE,
        """
        for i 8, j 8:
            if X[i, j] <<> 0.0; >= 0.0 ! > 0.5; < 0.0>>:
                Y[i, j] = X[i, j]
            else:
                Y[i, j] = <<0.0 ! 0.1>>
        """,
        lambda X: [np.maximum(X, 0)],
    ),
    activation(
        "gelu",
        "<<0.5 * x; x / 2.0 ! x>> * (1.0 + T.erf(x <<* 0.70710678; / 1.41421356 ! * 0.6>>))",
        lambda X: X / 2 * (1 + np.vectorize(erf)(X / 2**0.5)),
    ),
    activation(
        "silu",
        "x <<* T.sigmoid(x); / (1.0 + T.exp(-x)) ! / (1.0 + T.exp(x)); * T.sigmoid(X[j, i])>>",
        lambda X: X / (1 + np.exp(-X)),
    ),
    activation(
        "hardswish",
        "x * T.min(T.max(x + <<3.0 ! 2.0>>, 0.0), <<6.0 ! 5.0>>) <</ 6.0; * 0.16666667 ! / 5.0>>",
        lambda X: X * np.clip(X + 3, 0, 6) / 6,
    ),
]

MOVES = [
    move(
        "pad",
        (8, 12),
        "T.if_then_else(<<2 <= j; j > 1 ! 3 <= j>> and j < <<10 ! 9>>, X[<<i ! 0>>, j - 2], 0.0)",
        pads,
    ),
    move(
        "pad",
        (8, 12),
        "X[i, <<T.min(T.max(j - 2, 0), 7); 7 - T.abs(7 - T.abs(j - 2)); (j + 6) % 8"
        " ! T.min(T.max(j - 2, 1), 7); T.min(T.abs(j - 2), 7); (j + 6) % 7>>]",
        pads,
    ),
    Claim(
        "pad",
        {"X": (8, 8), "Y": (8, 12)},
        """
        for i 8, j 12:
            Y[i, j] = 0.0
        for i 8, j <<8 ! 7>>:
            Y[i, j + <<2; 1>>] = X[i, <<j ! j // 2>>]
        """,
        pads,
    ),
    move(
        "permute_dims",
        (8, 8),
        "X[<<j, i ! i, j; j, j; j, 7 - i; (j + 1) % 8, i>>]",
        lambda X: [X.T],
    ),
    move(
        "reshape",
        (4, 16),
        "X[<<i * 2 + j // 8; (i * 16 + j) // 8 ! i + j // 8 * 4; i * 2>>, <<j % 8 ! j // 2>>]",
        lambda X: [X.reshape(4, 16)],
    ),
    move("flip", (8, 8), "X[i, <<7 - j ! (8 - j) % 8; 7 - i>>]", lambda X: [X[:, ::-1]]),
    move("repeat", (8, 16), "X[i, <<j // 2 ! j % 8; j // 3>>]", lambda X: [X.repeat(2, 1)]),
    move("tile", (8, 16), "X[i, <<j % 8 ! j // 2; j % 7>>]", lambda X: [np.tile(X, 2)]),
    move(
        "strided_slice",
        (8, 3),
        "X[i, <<j + 2; 2 * j + 1 ! j * j; j // 2; i>>]",
        lambda X: [X[:, 2:5], X[:, 1:7:2]],
    ),
    move(
        "tril",
        (8, 8),
        "T.Select(<<j <= i; i - j >= 0; j < i ! j >= i; j <= 2 * i>>, X[i, j], <<0.0 ! 1.0>>)",
        lambda X: [np.tril(X), np.tril(X, -1)],
    ),
    Claim(
        "concat",
        {"A": (4, 3), "B": (4, 5), "Y": (4, 8)},
        """
        for i 4:
            for j <<3 ! 2>>:
                Y[i, j] = A[i, j]
            for j 5:
                Y[i, <<3 + j ! 2 + j>>] = B[<<i ! 0>>, j]
        """,
        lambda A, B: [np.concatenate([A, B], 1)],
    ),
    move(
        "resize1d",
        (8, 12),
        'X[i, <<j * 8 // 12; T.Cast("int32", T.floor(T.Cast("float32", j) * 0.6666667))'
        " ! j * 7 // 13; (j * 8 // 12 + 1) % 8>>]",
        lambda X: [X[:, np.arange(12) * 8 // 12]],
    ),
]
