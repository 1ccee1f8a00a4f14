"""
A memory-bandwidth kernel
=========================

Write a GPU kernel loop by loop with ``te.extern``, and check how it walks through memory.

To measure bandwidth, a kernel must read a great deal and compute almost nothing. The order of its
reads is the whole point, so we write the loops ourselves and leave nothing to a schedule.
"""

from tvm import te, tir

from sphinxcontrib_relayviz import show

# %%
# The kernel
# ----------
# Each thread adds up its share of a large array and writes one number, so that the compiler cannot
# drop the reads. ``ir_builder`` records the statements, and ``te.extern`` makes a tensor of them.
# Which elements a thread reads is left to the function ``address``.

BLOCKS, THREADS, STEPS = 64, 256, 1024
data = te.placeholder((BLOCKS, THREADS * STEPS), name="data")


def partial_sums(address):
    def body(inputs, outputs):
        ib = tir.ir_builder.create()
        source, sums = ib.buffer_ptr(inputs[0]), ib.buffer_ptr(outputs[0])
        block, thread = te.thread_axis("blockIdx.x"), te.thread_axis("threadIdx.x")
        ib.scope_attr(block, "thread_extent", BLOCKS)
        ib.scope_attr(thread, "thread_extent", THREADS)

        running = ib.allocate("float32", 1, name="running", scope="local")
        running[0] = 0.0
        with ib.for_range(0, STEPS, name="step") as step:
            running[0] += source[block, address(thread, step)]
        sums[block, thread] = running[0]
        return ib.get()

    return te.extern((BLOCKS, THREADS), [data], body, name="sums", dtype="float32")


# %%
# The obvious way gives each thread a stretch of its own.

strided = partial_sums(lambda thread, step: thread * STEPS + step)
show(strided, view="schedule", caption="Each thread reads 1,024 elements in a row")

# %%
# Let neighbours read together
# ----------------------------
# That suits a CPU. On a GPU, 32 neighbouring threads take each step together, and here their reads
# lie 4 KiB apart: every one needs a memory transaction of its own. Swap the roles of ``thread`` and
# ``step``, and they read 128 adjacent bytes.

coalesced = partial_sums(lambda thread, step: step * THREADS + thread)
show(coalesced, view="schedule", compare=strided, caption="One index differs")

# %%
# Among other stages
# ------------------
# The kernel is a tensor like any other, so an ordinary reduction can finish the sum.

b, t = te.reduce_axis((0, BLOCKS), name="b"), te.reduce_axis((0, THREADS), name="t")
total = te.compute((), lambda: te.sum(coalesced[b, t], axis=[b, t]), name="total")
show(total, highlight="sums", caption="The kernel between its input and a reduction")

# %%
# On a GPU, time the kernel and divide its traffic by the seconds that it took:

print(f"{BLOCKS * THREADS * STEPS * 4 / 2**20:.0f} MiB read per run")
