"""Runs right and wrong spellings of each operator: what is named agrees, what agrees is named."""

import random
import re

import numpy as np
import tvm

from sphinxcontrib_relayviz.readers import read
from tests.readers.te.te_programs import HAS_TE_SCHEDULES
from tests.readers.tir import claims
from tests.readers.tir.tir_programs import script

PLACE = re.compile(r"<<(.*?)>>(?!>)")
SCRATCH = ("S", "P")


def spellings(claim, rng):
    """A body for each alternative at each place, with right ones at random at all the others."""
    places = []
    for text in PLACE.findall(claim.body):
        right, *wrong = re.split(r"!(?!=)", text)
        places.append([[e.strip() for e in each.split(";")] for each in (right, *wrong)])
    bodies = []
    for at, place in enumerate(places):
        for alternative in (each for group in place for each in group):
            is_usual = at and alternative == place[0][0]
            chosen = [rng.choice(each[0]) for each in places]
            chosen[at] = alternative
            bodies += (
                [] if is_usual else [PLACE.sub(lambda _, left=chosen: left.pop(0), claim.body)]
            )
    return list(dict.fromkeys(bodies))


def kernel(claim, body):
    def nest(found):
        names, extents = zip(*(each.split() for each in found[1].split(",")), strict=True)
        loops = f"T.grid({', '.join(extents)})" if len(names) > 1 else f"range({extents[0]})"
        return f"for {', '.join(names)} in {loops}:"

    body = re.sub(r"for ([\w ,]+):", nest, body)
    margin = re.match(r"\n?( *)", body)[1]
    scratch = "".join(
        f'{margin}{name} = T.decl_buffer({shape}, "float32")\n'
        for name, shape in claim.shapes.items()
        if name in SCRATCH and f"{name}[" in body
    )
    if not HAS_TE_SCHEDULES:
        scratch = scratch.replace("decl_buffer", "alloc_buffer")
    return script(scratch + body, **{k: v for k, v in claim.shapes.items() if k not in SCRATCH})


def runnable(claim, body):
    """TVM 0.19 cannot compile a `let` of a float, so there each is written out where it is used."""
    while HAS_TE_SCHEDULES and (found := re.search(r"\n *([a-z]+) = (.*)", body)):
        rest = re.sub(rf"(?<![\w.]){found[1]}\b", f"({found[2]})", body[found.end() :])
        body = body[: found.start()] + rest
    return kernel(claim, body)


def check(listed):
    rng, numbers = random.Random(0), np.random.default_rng(0)
    trials = [(e, body, kernel(e, body)) for e in listed for body in spellings(e, rng)]
    named = {
        f"k{number}": runnable(claim, body).with_attr("global_symbol", f"k{number}")
        for number, (claim, body, _) in enumerate(trials)
    }
    target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
    # On TVM 0.19, that pass would make lets of floats again.
    with tvm.transform.PassContext(disabled_pass=["tir.CommonSubexprElimTIR"]):
        library = tvm.build(tvm.IRModule(named), target=target)
    tensor = tvm.nd.array if hasattr(tvm, "nd") else tvm.runtime.tensor
    faults, outcomes = [], []
    for name, (claim, body, function) in zip(named, trials, strict=True):
        shapes = {key: each for key, each in claim.shapes.items() if key not in SCRATCH}
        arrays = {k: numbers.normal(0, 2, each).astype("float32") for k, each in shapes.items()}
        tensors = {key: tensor(each) for key, each in arrays.items()}
        library[name](*tensors.values())
        result = tensors["Y"].numpy()
        del arrays["Y"]
        agrees = any(
            each.shape == result.shape and np.allclose(each, result, 1e-3, 1e-4)
            for each in claim.meanings(**arrays)
        )
        computes = read(function).functions[0].computes
        outcomes.append(agrees)
        if agrees != (computes == (claim.name,)):
            faults.append(f"{claim.name}: agrees is {agrees}, but it is called {computes}{body}")
    assert not faults, "\n".join(faults)
    assert outcomes.count(True) >= len(listed) and outcomes.count(False) >= len(listed)


def case_softmax_and_norms():
    check(claims.ROW_FUNCTIONS)


def case_products_and_convolutions():
    check(claims.PRODUCTS)


def case_pools():
    check(claims.POOLS)


def case_activations():
    check(claims.ACTIVATIONS)


def case_moves():
    check(claims.MOVES)
