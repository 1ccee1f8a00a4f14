"""Sums over data that has zeros between its elements, which is how TVM transposes a convolution.

The loops of such a sum run over the zeros too, and those are no multiply-adds.
"""

from ..source.spaces import Assignment
from ..source.terms import Term, flattened, parts
from .points import Product, step_of


class Gaps:
    """Learns from a function's assignments, in their order, which buffers have such zeros."""

    def __init__(self) -> None:
        #: For each, its shape without them. It is empty if its dimensions have since been moved.
        self._true_shapes: dict[int, tuple[Term, ...]] = {}
        #: For a buffer that is a copy of another, the smallest shape that its elements have had.
        self._least_shapes: dict[int, tuple[Term, ...]] = {}

    def note(self, store: Assignment, sources: list[Term]) -> None:
        """Learn from an assignment that is no sum. ``sources`` are the loads in its value."""
        target, key = store.target, store.target.leaf.key
        if len(sources) != 1:
            self.forget(key)
            return
        (source,) = sources
        shapes = self._least_shape(source), target.leaf.shape
        self._least_shapes[key] = min(shapes, key=lambda each: Product().times(*each).estimate())
        if self.are_in(store.value) or _scatters(store):
            shape = self._true_shapes.get(source.leaf.key, source.leaf.shape)
            stays = [e.variables for e in source.args] == [e.variables for e in target.args]
            self._true_shapes[key] = shape if stays else ()
        else:
            self._true_shapes.pop(key, None)

    def forget(self, key: int) -> None:
        self._true_shapes.pop(key, None)
        self._least_shapes.pop(key, None)

    def are_in(self, term: Term) -> bool:
        """Whether the term is zero at all but every second, third or nth position."""
        return any(
            each.leaf.key in self._true_shapes if each.op == "load" else _skips_positions(each)
            for each in parts(term)
        )

    def transposed_count(self, store: Assignment, factors: tuple[Term, Term]) -> Product | None:
        """Positions of the true data × elements of the weight, as torch counts them.

        None unless the sum slides the weight over every position of data with gaps.
        """
        if any(each.op != "load" for each in factors) or store.space.doubt or store.space.unbound:
            return None
        for data, weight in (factors, factors[::-1]):
            shape = self._true_shapes.get(data.leaf.key, ())
            # The other dimensions are the channels, which the weight has too.
            own = {at: e for at, e in enumerate(data.args) if e.variables - weight.variables}
            steps = {
                step_of(e, axis) for e in own.values() for axis in e.variables - weight.variables
            }
            slides = any(each.variables & weight.variables for each in own.values())
            runs_once = store.space.axes.keys() <= data.variables | weight.variables
            if len(shape) == len(data.args) > 1 and slides and steps == {1} and runs_once:
                return Product().times(*(shape[at] for at in own), *self._least_shape(weight))
        return None

    def _least_shape(self, load: Term) -> tuple[Term, ...]:
        return self._least_shapes.get(load.leaf.key) or tuple(load.leaf.shape)


def _skips_positions(term: Term) -> bool:
    """True for ``Select(i % 2 == 0, data, 0)``."""
    if term.op != "Select" or term.args[0].has_load or term.args[2].has_load:
        return False
    tests = (each for each in flattened(term.args[0], "And") if each.op == "EQ")
    remainders = (side for each in tests for side in each.args if side.op in ("FloorMod", "Mod"))
    return any(not each.args[1].is_one for each in remainders)


def _scatters(store: Assignment) -> bool:
    """True for ``spread[2 * i + 1] = data[i]``."""
    value = store.value
    if value.op != "load" or len(value.args) != len(store.target.args):
        return False
    for ours, theirs in zip(store.target.args, value.args, strict=True):
        is_alone = theirs.op == "variable" and ours.variables == theirs.variables
        if is_alone and len(value.args) > 1 and (step_of(ours, theirs.leaf) or 0) > 1:
            return True
    return False
