"""DenseNet-121, wired as in its paper."""

from tvm import relay
from tvm.relay.testing import layers

GROWTH = 32


def conv(x, name, channels, window):
    x = relay.nn.relu(layers.batch_norm_infer(x, name=f"{name}_norm"))
    return layers.conv2d(x, channels=channels, kernel_size=window, padding=window // 2, name=name)


image = relay.var("image", shape=(1, 3, 224, 224))
x = layers.conv2d(image, channels=64, kernel_size=7, strides=2, padding=3, name="stem")
x = relay.nn.relu(layers.batch_norm_infer(x, name="stem_norm"))
x, channels = relay.nn.max_pool2d(x, 3, 2, padding=1), 64
for stage, depth in enumerate((6, 12, 24, 16)):
    if stage:
        channels //= 2
        x = relay.nn.avg_pool2d(conv(x, f"transition{stage}", channels, 1), 2, 2)
    for layer in range(depth):
        narrow = conv(x, f"narrow_{stage}_{layer}", 4 * GROWTH, 1)
        x = relay.concatenate([x, conv(narrow, f"grow_{stage}_{layer}", GROWTH, 3)], 1)
    channels += depth * GROWTH
x = relay.nn.global_avg_pool2d(relay.nn.relu(layers.batch_norm_infer(x, name="head_norm")))
layers.dense_add_bias(relay.nn.batch_flatten(x), units=1000, name="classifier")
