"""What is named must agree with NumPy when TVM runs it, and what agrees must be named."""

import ast
import random

import numpy as np

from sphinxcontrib_relayviz import readers
from sphinxcontrib_relayviz.views.graph.fold import fold, functions_named
from sphinxcontrib_relayviz.views.overview.bodies import Bodies
from sphinxcontrib_relayviz.views.overview.tree import Trees
from tests.operators import spellings
from tests.operators.programs import Relax, Relay

#: Within the first error a result must be named, and beyond the second it must not be.
CLOSE, FAR = 1e-4, 3e-3
ARITHMETIC = {"add", "subtract", "multiply", "divide"}


def name_of(graph, function):
    """The one operation that the overview takes the whole function for, if there is one."""
    view_graph = fold(graph, functions_named(graph, function))
    region = next(each for each in view_graph.regions() if each.root)
    names = [each.name for each in Trees(Bodies(view_graph)).of(region).operations]
    names = [each for each in names if each not in ("input", "output")]
    return names[0] if len(names) == 1 else ""


def errors(result, references):
    """The least error against the references of each name."""
    found = {}
    for name, expected in references:
        error = np.inf
        if result.shape == expected.shape and np.isfinite(result).all():
            error = np.max(np.abs(result - expected) / (np.abs(expected) + 1))
        found[name] = min(error, found.get(name, np.inf))
    return found


def faults(dialect, texts):
    values = spellings.inputs()
    references = list(spellings.references(values))
    program = dialect(texts)
    distances = [errors(result, references) for result in program.run(values)]
    for (name, text), distance in zip(spellings.SPELLINGS, distances, strict=False):
        assert distance[name] < CLOSE, f"the spelling {text} is no {name}"
    for form, module in program.forms():
        graph = readers.read(module, {"g": None, "b": None})
        for index, (text, distance) in enumerate(zip(texts, distances, strict=True)):
            name = name_of(graph, f"f{index}")
            deserved = [each for each in distance if distance[each] < CLOSE]
            # A second tensor can cancel out, but it is then no spelling that anyone would write.
            reads_another = "(y" in text or "swap" in text
            if deserved and name not in deserved and not reads_another:
                yield f"{form}: {text} is {deserved[0]}, but is called {name!r}"
            elif distance.get(name, 0) > FAR and not is_function_of_a_part(text, name):
                yield f"{form}: {text} is called {name}"


def is_function_of_a_part(text, name):
    """Whether a card may have that name for other reasons than the references know.

    It does not mention a transpose or which input it reads, nor what a norm is then scaled by.
    """
    if "x" not in text.replace("swap(x)", "").replace("exp", "").replace("max", ""):
        return True
    last = ast.parse(text, mode="eval").body
    is_scaled = isinstance(last, ast.BinOp) and any(
        isinstance(each, ast.Constant) or ast.unparse(each) in ("g", "b")
        for each in (last.left, last.right)
    )
    return "norm" in name and is_scaled


def texts_for(seed, mutations):
    """Each spelling with its operands in some order, then so many near misses of each."""
    rng = random.Random(seed)
    texts = [spellings.commuted(text, rng) for _, text in spellings.SPELLINGS]
    for _, text in spellings.SPELLINGS:
        near = spellings.mutations(text)
        texts += rng.sample(near, min(mutations, len(near)))
    return texts + spellings.LOOKALIKES


def case_names_agree_with_a_run():
    found = list(faults(dialect_here(), texts_for(seed=0, mutations=1)))
    assert not found, "\n".join(found)


def dialect_here():
    try:
        return Relay([]) and Relay
    except ImportError:
        return Relax
