"""
A first Relay model
===================

Build a small image classifier in Relay, and look at it as it grows.

A Relay program is a graph of operators on tensors. Nothing is computed while you build it, so it
needs no data and no trained weights: shapes are enough.
"""

import tvm
from tvm import relay

from sphinxcontrib_relayviz import show

# %%
# One layer
# ---------
# ``relay.var`` names an input. The image has a shape; the weight can do without, since TVM infers
# it from the convolution that uses it.


def layer(x, channels, name):
    weight = relay.var(f"{name}_weight")
    y = relay.nn.conv2d(x, weight, channels=channels, kernel_size=(3, 3), padding=1)
    return relay.nn.relu(y)


image = relay.var("image", shape=(1, 3, 32, 32))
stem = layer(image, 16, "stem")
show(stem, name="first-layer", caption="A convolution and its activation")

# %%
# Each card is one operator, with the shape of its result. The weight is written on
# :relay-node:`the convolution <first-layer:nn.conv2d>`, with the shape that TVM found for it.
# Click a card for all its attributes.
#
# A shortcut
# ----------
# Use a value twice and the graph forks. Here the stem goes through a second layer, and also
# around it.

block = stem + layer(stem, 16, "block")
show(block, highlight="add", caption="The two paths meet in ``add``")

# %%
# The whole classifier
# --------------------
# Average each channel over the image, then score ten classes. A function lists its parameters, and
# a module holds functions: it is what TVM optimises and compiles.

features = relay.mean(block, axis=(2, 3))
scores = relay.nn.softmax(relay.nn.dense(features, relay.var("head_weight"), units=10))
mod = tvm.IRModule.from_expr(relay.Function(relay.analysis.free_vars(scores), scores))
show(mod, compare=block, caption="What the head adds")

# %%
# A real network
# --------------
# ResNet-18 is the same idea, eight blocks deep. It would not fit the page, so blocks are closed and
# repeats are counted. Click one to open it.

from tvm.relay import testing

mod, params = testing.resnet.get_workload(num_layers=18)
show(mod, params, caption="ResNet-18")

# %%
# :ref:`The guide to reading <reading>` explains every mark on these diagrams. Next, see
# :ref:`what the passes do <sphx_glr_gallery_optimisation_passes.py>` to a module.
