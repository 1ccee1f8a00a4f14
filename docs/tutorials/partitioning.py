"""
Partitioning for an accelerator
===============================

Tell TVM what an accelerator can run, and see which parts of a network it gets.

Our imaginary NPU runs a convolution with its bias and ReLU as one instruction, and can take a
maximum over a window. Everything else stays on the CPU. Partitioning needs no hardware and no code
generator: only a description of what is supported.
"""

import tvm
from tvm import relay
from tvm.relay import transform
from tvm.relay.dataflow_pattern import is_op, wildcard

from sphinxcontrib_relayviz import show

# %%
# The network
# -----------
# Two convolutions. Between them stands a normalisation that the NPU does not have.


def layer(x, channels, name):
    weight, bias = relay.var(f"{name}_weight"), relay.var(f"{name}_bias")
    y = relay.nn.conv2d(x, weight, channels=channels, kernel_size=(3, 3), padding=1)
    return relay.nn.relu(relay.nn.bias_add(y, bias))


y = layer(relay.var("image", shape=(1, 3, 32, 32)), 16, "first")
y = relay.nn.max_pool2d(y, pool_size=(2, 2), strides=2)
y = layer(relay.nn.lrn(y), 32, "second")
mod = transform.InferType()(tvm.IRModule.from_expr(relay.mean(y, axis=(2, 3))))
show(mod, highlight="nn.lrn, mean", caption="What the NPU cannot run")

# %%
# Find the instructions
# ---------------------
# A pattern describes what one instruction computes. ``MergeComposite`` wraps each match in a
# function that bears the pattern's name.

convolution = is_op("nn.conv2d")(wildcard(), wildcard())
conv_bias_relu = is_op("nn.relu")(is_op("nn.bias_add")(convolution, wildcard()))
pool = is_op("nn.max_pool2d")(wildcard())

merged = transform.MergeComposite([("npu.conv", conv_bias_relu), ("npu.pool", pool)])(mod)
show(merged, caption="Three matches")

# %%
# Cut the graph
# -------------
# ``AnnotateTarget`` gives the NPU every match whose name has the prefix ``npu``.
# ``MergeCompilerRegions`` joins neighbours, so that data can stay on the device between them, and
# ``PartitionGraph`` moves each region into a function of its own.

partition = tvm.transform.Sequential(
    [
        transform.AnnotateTarget("npu"),
        transform.MergeCompilerRegions(),
        transform.PartitionGraph(),
    ]
)
partitioned = partition(merged)
show(partitioned, name="partitioned", caption="The tinted regions run on the NPU")

# %%
# One unsupported operator, :relay-node:`nn.lrn <partitioned:nn.lrn>`, splits the work in two, and
# costs a trip to the CPU and back. In a large model, the ``calls`` view counts such regions at a
# glance.

show(partitioned, view="calls", caption="The functions of the partitioned module")

# sphinx_gallery_thumbnail_number = 3
