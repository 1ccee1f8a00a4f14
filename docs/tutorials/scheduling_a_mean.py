"""
Scheduling a mean and its gradient for a GPU
============================================

Turn two formulas into two GPU kernels with ``split``, ``bind`` and ``compute_at``.

A tensor expression says what to compute. Its schedule says in which loops, on which threads and
through which memory. Nothing is compiled here, so you need no GPU.
"""

from tvm import te

from sphinxcontrib_relayviz import show, snapshot

# %%
# What to compute
# ---------------
# A reduction must be the whole of its formula, so the mean of each row takes two stages: a sum,
# then a division. Each element has an equal share in its row's mean, and so gets an equal share of
# the gradient.

rows, columns = 1024, 512
X = te.placeholder((rows, columns), name="X")
k = te.reduce_axis((0, columns), name="k")
total = te.compute((rows,), lambda i: te.sum(X[i, k], axis=k), name="total")
mean = te.compute((rows,), lambda i: total[i] / columns, name="mean")

d_mean = te.placeholder((rows,), name="d_mean")
d_X = te.compute((rows, columns), lambda i, j: d_mean[i] / columns, name="d_X")
show([mean, d_X], caption="The mean, and its gradient")

# %%
# The default schedule gives each stage its own loops, one after the other. ``total`` is a whole
# buffer, written once and read back.

s = te.create_schedule(mean.op)
show(s, view="schedule", caption="Before scheduling")

# %%
# A thread for each row
# ---------------------
# A GPU runs blocks of threads. ``split`` cuts the loop over rows in two, and ``bind`` hands one
# part to the blocks and the other to their threads. A schedule changes in place, so take a
# ``snapshot`` to compare with.


def spread(stage, axis, threads):
    block, thread = stage.split(axis, factor=threads)
    stage.bind(block, te.thread_axis("blockIdx.x"))
    stage.bind(thread, te.thread_axis("threadIdx.x"))
    return thread


before = snapshot(s)
thread = spread(s[mean], mean.op.axis[0], threads=64)
show(s, view="schedule", compare=before, caption="Sixteen blocks of 64 threads")

# %%
# Sum where the sum is needed
# ---------------------------
# ``total`` still runs outside any thread. ``compute_at`` moves it into the thread that divides it.
# Each thread now sums its own row, and the buffer of 1,024 sums shrinks to one local value.

s[total].compute_at(s[mean], thread)
show(s, view="schedule", highlight="total", caption="One kernel computes the mean")

# %%
# The gradient
# ------------
# No element of the gradient depends on another, so each can have a thread. ``fuse`` makes one loop
# of the two before it is split. Neighbouring threads then write neighbouring addresses, which is
# what a GPU's memory is quickest at.

backward = te.create_schedule(d_X.op)
spread(backward[d_X], backward[d_X].fuse(*d_X.op.axis), threads=256)
show(backward, view="schedule", caption="A thread for each element")

# %%
# The ``itervars`` view traces those loops back to the axes of the formula.

show(backward, view="itervars", caption="Two axes are fused, then split")

# %%
# :ref:`The guide to kernels <schedules>` covers all the views, and TIR.

# sphinx_gallery_thumbnail_number = 4
