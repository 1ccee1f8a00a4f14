"""Runs random kernels: an output that an input changes must have a path from it in the graph."""

import random

import numpy as np
import tvm

from sphinxcontrib_relayviz.readers import read
from tests.readers.tir.tir_programs import reaches, script

INPUTS, SCRATCH, OUTPUTS = "ABC", "PQ", "XY"


def random_statement(rng, index):
    def load():
        name = rng.choice(INPUTS + SCRATCH + SCRATCH)
        shifted = f"({index} + {rng.randrange(4)}) % 4"
        return (
            f"{name}_view[{shifted} // 2, {index} % 2]"
            if rng.random() < 0.3
            else f"{name}[{shifted}]"
        )

    target = rng.choice(SCRATCH + OUTPUTS)
    place = (
        f"{target}_view[{index} // 2, {index} % 2]" if rng.random() < 0.3 else f"{target}[{index}]"
    )
    return rng.choice(
        [
            [f"{place} = {load()}"],
            [f"{place} = {load()} - {load()}"],
            [f"if {load()} > 0:", f"    {place} = T.float32({rng.random():.2f})"],
            [f'{place} = A[T.Cast("int32", T.fabs({load()}) * 8) % 4]'],
        ]
    )


def random_kernel(rng):
    names = INPUTS + SCRATCH + OUTPUTS
    lines = [f'{name}_view = T.decl_buffer((2, 2), "float32", data={name}.data)' for name in names]
    for _ in range(2):
        lines.append("for i in range(4):")
        lines += (f"    {line}" for _ in range(3) for line in random_statement(rng, "i"))
    return script("\n".join(lines), **dict.fromkeys(names, (4,)))


def case_what_an_input_changes_is_reached_from_it():
    tensor = tvm.nd.array if hasattr(tvm, "nd") else tvm.runtime.tensor
    functions = {f"k{seed}": random_kernel(random.Random(seed)) for seed in range(12)}
    named = {name: each.with_attr("global_symbol", name) for name, each in functions.items()}
    library = tvm.build(tvm.IRModule(named), target="llvm")
    numbers = np.random.default_rng(0)
    changes = separate = 0

    def run(name, values):
        tensors = {key: tensor(each) for key, each in values.items()}
        library[name](*tensors.values())
        return {key: tensors[key].numpy() for key in SCRATCH + OUTPUTS}

    for name, function in functions.items():
        graph = read(function)
        values = {
            key: numbers.normal(size=4).astype("float32") for key in INPUTS + SCRATCH + OUTPUTS
        }
        before = run(name, values)
        for source in INPUTS:
            after = run(name, {**values, source: 0.3 - values[source]})
            for output in after:
                is_reached = reaches(graph, source, output)
                separate += not is_reached
                if not np.array_equal(before[output], after[output]):
                    changes += 1
                    assert is_reached, (source, output, function.script())
    # Neither a graph with no edges nor one with all of them would pass.
    assert changes > 20 and separate > 20
