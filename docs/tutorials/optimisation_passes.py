"""
What the optimisation passes do
===============================

Follow a convolution and its batch norm through four passes, until one kernel is left.

A pass takes a module and returns another that computes the same thing. Each is simple, and leaves
work for the next.
"""

import numpy as np
import tvm
from tvm import relay
from tvm.relay import transform

from sphinxcontrib_relayviz import show

# %%
# A trained layer
# ---------------
# After training, weights and statistics no longer change. Making them constants lets the compiler
# do arithmetic on them.

random = np.random.default_rng(0)


def trained(*shape):
    return relay.const(random.uniform(0.5, 1.5, shape).astype("float32"))


x = relay.var("x", shape=(1, 8, 32, 32))
y = relay.nn.conv2d(x, trained(16, 8, 3, 3), channels=16, kernel_size=(3, 3), padding=1)
y = relay.nn.batch_norm(y, trained(16), trained(16), trained(16), trained(16))[0]
mod = transform.InferType()(tvm.IRModule.from_expr(relay.nn.relu(y)))
show(mod, highlight="nn.batch_norm", caption="The layer as it was trained")

# %%
# One pass
# --------
# At inference, a batch norm only scales and shifts each channel. ``SimplifyInference`` spells that
# out. Give ``compare`` the earlier module, and the diagram marks what came and went.

simplified = transform.SimplifyInference()(mod)
show(simplified, compare=mod, caption="One operator becomes many")

# %%
# Three more
# ----------
# That looks worse, but most of the new operators depend on constants alone. With ``passes``,
# ``show`` applies each pass to a copy and gives it a tab:
#
# ``FoldConstant``
#    computes the scale and the shift now, once.
# ``FoldScaleAxis``
#    multiplies the scale into the convolution's weight.
# ``FuseOps``
#    groups what is left into one function, which becomes one kernel.

pipeline = [transform.FoldConstant(), transform.FoldScaleAxis(), transform.FuseOps(2)]
show(simplified, passes=pipeline, caption="Choose a tab to see what that pass did")

# %%
# A pass of your own
# ------------------
# A pass can be a few lines of Python. This one caps each activation at 6, as mobile networks do so
# that they quantize well. Unlike the others, it changes the result.


class CapActivations(relay.ExprMutator):
    def visit_call(self, call):
        call = super().visit_call(call)
        return relay.clip(call.args[0], 0, 6) if call.op.name == "nn.relu" else call


@transform.function_pass(opt_level=0)
def relu_to_relu6(function, module, context):
    return CapActivations().visit(function)


show(relu_to_relu6(mod), compare=mod, caption="Only the activation differs")

# %%
# :ref:`The guide to passes <passes>` has the rules by which they are run and cards are matched.

# sphinx_gallery_thumbnail_number = 4
