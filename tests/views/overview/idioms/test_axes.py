"""Labels that are followed back through reshapes and transposes, against NumPy's own moves."""

import random
from math import prod

import numpy as np
import pytest

from sphinxcontrib_relayviz.views.overview.idioms.tracing.axes import follow, labelled, size_of
from sphinxcontrib_relayviz.views.overview.idioms.tracing.tensors import Tracer
from tests.views.overview.models import Model, tree


def layout_of_input(model, result, labels):
    root = tree(model.graph(result))
    tensors = Tracer([root]).inside(root)
    (start,) = (each for each in tensors if each.node == model.nodes[result])
    layouts = follow(start, labelled(start, labels), lambda each: True)
    return next((layout for tensor, layout in layouts if tensor.op == "input"), None)


def regrouped(rng, primes):
    sizes = [1] * rng.randint(1, 4)
    for prime in primes:
        sizes[rng.randrange(len(sizes))] *= prime
    return tuple(sizes)


def followed(seed):
    """Whether the labels got through. Asserts that they are right if so."""
    rng, model, primes = random.Random(seed), Model(), [2, 2, 2, 3]
    given = regrouped(rng, primes)
    x, places = model.input("x", *given), np.arange(prod(given)).reshape(given)
    for _ in range(3):
        order = rng.sample(range(places.ndim), places.ndim)
        places = places.transpose(order).reshape(regrouped(rng, primes))
        x = model.op("reshape", model.turn(x, *order), shape=places.shape)
    layout = layout_of_input(model, model.op("exp", x), range(places.ndim))
    if layout is None:
        return False
    factors = [factor for axis in layout for factor in axis]
    # Moving along a factor of the input must move along the axis of its label, and no other.
    indices = np.array(np.unravel_index(np.argsort(places.ravel()), places.shape))
    indices = indices.reshape(places.ndim, *(factor.size for factor in factors))
    for at, (size, label) in enumerate(factors, 1):
        moved = {axis for axis in range(places.ndim) if np.diff(indices, axis=at)[axis].any()}
        assert moved == ({label} if size > 1 else set()), seed
    return True


def test_a_label_is_right_or_is_not_given():
    assert sum(map(followed, range(200))) > 100


@pytest.mark.parametrize("batch", [2, "n", "?"])
def test_heads_that_are_merged_with_the_batch_are_told_from_it(batch):
    model = Model()
    x = model.op("reshape", model.input("x", "all heads", "t", 8), shape=(batch, 6, "t", 8))
    x = model.op("reshape", model.turn(x, 0, 2, 1, 3), shape=(batch, "t", 48))
    layout = layout_of_input(model, model.op("exp", x), ["batch", "token", "feature"])
    assert [size_of([axis], "feature") for axis in layout] == [6, 1, 8]
