"""MobileNetV2 quantised to 8 bits, in the qnn operators that Relay's TFLite importer uses."""

import random
from typing import NamedTuple

import tvm
from tvm import relay
from tvm.relay import qnn

#: Expansion, output channels, blocks and first stride of each stage.
STAGES = [
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
]
draws = random.Random(0)
params = {}


class Quantised(NamedTuple):
    data: relay.Expr
    scale: relay.Expr
    zero: relay.Expr
    channels: int


def calibration():
    """A made-up scale and zero point. Each tensor of a calibrated model has its own."""
    return relay.const(round(draws.uniform(0.005, 0.2), 4)), relay.const(draws.randrange(256))


def weight(shape, dtype):
    name = f"_param_{len(params) + 1}"
    params[name] = None
    return relay.var(name, shape=shape, dtype=dtype)


def conv(x, channels, size=1, stride=1, depthwise=False, relu6=True):
    kernel = weight((size, size, x.channels, 1 if depthwise else channels), "uint8")
    (kernel_scale, kernel_zero), (scale, zero) = calibration(), calibration()
    total = qnn.op.conv2d(
        *(x.data, kernel, x.zero, kernel_zero, x.scale, kernel_scale),
        kernel_size=(size, size),
        channels=channels,
        strides=(stride, stride),
        padding=(size // 2, size // 2),
        groups=channels if depthwise else 1,
        data_layout="NHWC",
        kernel_layout="HWOI" if depthwise else "HWIO",
    )
    total = relay.nn.bias_add(total, weight((channels,), "int32"), axis=3)
    product = relay.const(x.scale.data.numpy() * kernel_scale.data.numpy())
    y = qnn.op.requantize(total, product, relay.const(0), scale, zero, axis=3, out_dtype="uint8")
    return Quantised(relay.clip(y, 0, 255) if relu6 else y, scale, zero, channels)


def inverted_residual(x, expansion, channels, stride):
    y = x if expansion == 1 else conv(x, expansion * x.channels)
    y = conv(y, y.channels, size=3, stride=stride, depthwise=True)
    y = conv(y, channels, relu6=False)
    if stride > 1 or channels != x.channels:
        return y
    scale, zero = calibration()
    total = qnn.op.add(y.data, x.data, y.scale, y.zero, x.scale, x.zero, scale, zero)
    return Quantised(total, scale, zero, channels)


def network():
    image = relay.var("image", shape=(1, 224, 224, 3), dtype="uint8")
    x = conv(Quantised(image, *calibration(), 3), 32, size=3, stride=2)
    for expansion, channels, blocks, stride in STAGES:
        for block in range(blocks):
            x = inverted_residual(x, expansion, channels, 1 if block else stride)
    x = conv(x, 1280)
    pooled = relay.nn.avg_pool2d(x.data.astype("int32"), (7, 7), layout="NHWC")
    x = conv(x._replace(data=pooled.astype("uint8")), 1001, relu6=False)
    logits = qnn.op.dequantize(relay.reshape(x.data, (1, 1001)), x.scale, x.zero)
    return relay.nn.softmax(logits)


mod = tvm.IRModule.from_expr(network())
