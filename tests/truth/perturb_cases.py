"""Lowered programs are run on the CPU. An input that changes the output has a path to it."""

import random

import numpy
import tvm
from tvm import relax

from sphinxcontrib_relayviz import readers
from tests.truth.pictures import Picture
from tests.truth.programs import TENSOR, Lowered, register

NAMES = "wxyz"
as_tensor = getattr(tvm.runtime, "tensor", None) or tvm.nd.array


@register("test.first_gets_sum", override=True)
def first_gets_sum(first, second):
    first.copyfrom(first.numpy() + second.numpy())


@register("test.second_gets_copy", override=True)
def second_gets_copy(first, second):
    second.copyfrom(first.numpy())


def machine(module):
    build = getattr(tvm, "compile", None) or relax.build
    return relax.VirtualMachine(build(module, "llvm"), tvm.cpu())


def inputs_that_matter(function, names):
    """Those that change the result, with the flag `c` either way."""

    def run(changed, flag):
        def value(index, name):
            if name == "c":
                return numpy.array(flag != (changed == "c"))
            return numpy.arange(8, dtype="float32") / 8 + index + (name == changed) * 0.37

        return function(*(as_tensor(value(*each)) for each in enumerate(names))).numpy()

    flags = (False, True) if "c" in names else (False,)
    return {
        n for n in names for flag in flags if not numpy.array_equal(run(n, flag), run("", flag))
    }


def random_calls(lowered, rng, opaque):
    """Kernels that fill, overwrite and add to buffers, whole and through views of their halves."""

    def body(w, x, y, z, c):
        whole = [w, x, y, z]
        halves = [lowered.half(rng.choice(whole), rng.randrange(2)) for _ in range(2)]

        def overwrite():
            if rng.random() < 0.3:
                lowered.call("accumulate4", *rng.sample(halves, 2))
            elif opaque and rng.random() < 0.5:
                name = rng.choice(["test.first_gets_sum", "test.second_gets_copy"])
                lowered.packed(name, *rng.sample(whole, 2))
            else:
                lowered.call(rng.choice(["accumulate8", "double8"]), *rng.sample(whole, 2))

        for _ in range(rng.randint(3, 7)):
            step, new = rng.randrange(7), None
            if step == 0:
                lowered.call("total8", *rng.choices(whole, k=2), new := lowered.empty())
            elif step == 1:
                lowered.call(
                    "both8", new := lowered.empty(), lowered.empty(), *rng.sample(whole, 2)
                )
            elif step == 2:
                new = lowered.empty()
                parts = [lowered.half(new, which) for which in (0, 1)]
                for part in parts:
                    lowered.call("double4", rng.choice(halves), part)
                halves += parts
            elif step == 3:
                new = lowered.emit(relax.op.memory.view(rng.choice(whole), (8,)))
            elif step == 4:
                lowered.branch(c, overwrite, overwrite)
            else:
                overwrite()
            whole += [] if new is None else [new]
        lowered.call("total8", whole[-1], rng.choice(whole), result := lowered.empty())
        return result

    return body


def case_kernels_views_branches_and_opaque_calls():
    lowered, names, count = Lowered(), f"{NAMES}c", 30
    for seed in range(count):
        lowered.function(f"f{seed}", random_calls(lowered, random.Random(seed), seed % 2), names)
    module = lowered.module()
    graph, run = readers.read(module), machine(module)
    left_out = 0
    for seed in range(count):
        name = f"f{seed}"
        matter = inputs_that_matter(run[name], names)
        for full in (False, True):
            # Only an opaque call may hide a flow of data behind an edge that says "after".
            shown = Picture(graph, name, full).inputs_of_output(() if seed % 2 else ("after",))
            assert matter and matter <= shown, (name, matter, shown, str(module[name]))
        left_out += len(names) - len(shown)
    assert left_out > count / 4, "a picture with a path from every input would prove nothing"


def random_model(builder, name, rng):
    inputs = [relax.Var(each, TENSOR((8,), "float32")) for each in NAMES]
    values, op = list(inputs), relax.op

    def swap_halves():
        halves = builder.emit(op.split(rng.choice(values), 2))
        return op.concat([halves[1], halves[0]])

    steps = [
        lambda: op.subtract(*rng.sample(values, 2)),
        lambda: op.add(values[-1], op.tanh(rng.choice(values))),
        lambda: op.reshape(op.permute_dims(op.reshape(rng.choice(values), (2, 4))), (8,)),
        swap_halves,
    ]
    with builder.function(name, inputs):
        with builder.dataflow():
            for _ in range(4):
                values.append(builder.emit(rng.choice(steps)()))
            result = builder.emit_output(op.multiply(values[-1], values[-2]))
        builder.emit_func_output(result)


def case_each_pass_of_lowering_keeps_exactly_the_paths_of_the_model():
    builder, names = relax.BlockBuilder(), [f"f{seed}" for seed in range(5)]
    for seed, name in enumerate(names):
        random_model(builder, name, random.Random(seed))
    module = builder.get()
    run = machine(module)
    matter = {name: inputs_that_matter(run[name], NAMES) for name in names}
    assert any(len(each) < len(NAMES) for each in matter.values())
    for step in (
        "LegalizeOps RewriteDataflowReshape",
        "ToNonDataflow RemovePurityChecking CallTIRRewrite",
        "StaticPlanBlockMemory",
        "LowerAllocTensor KillAfterLastUse",
        "LowerRuntimeBuiltin VMShapeLower",
    ):
        for each in step.split():
            module = getattr(relax.transform, each)()(module)
        graph = readers.read(module)
        for name in names:
            shown = Picture(graph, name).inputs_of_output(("after", "into"))
            assert shown == matter[name], (step, name, shown, matter[name])
