"""Follows a function's assignments in order, and keeps the value that each buffer holds."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from ....graph import Dim
from . import moves, products
from .assignments import Assignment
from .contents import BufferState, copied
from .counting import Product, UncountableError, total
from .sums import addends, unscaled, written_out
from .terms import BufferFacts, Term, TermTable, evaluate, flattened, loads
from .values import ELEMENTWISE, TensorValue, ValueTable

_REDUCERS = {"Add": "sum", "Max": "max", "Min": "min", "Mul": "prod", "And": "all", "Or": "any"}
#: What a load is taken for when it is an operand. Any other arrangement goes unsaid.
_NAMED_IN_OPERANDS = {"take", "permute_dims", "strided_slice", "flip", "resize2d"}
_ABSORBED = ("astype", "pad", "dilate", "flip")


@dataclass
class StatementCost:
    """The multiply-adds of one statement or TE operation."""

    products: list[Product] = field(default_factory=list)
    #: Why there may be more.
    uncounted: str = ""


class Lifter:
    """Turns assignments into values, and counts the products among them."""

    def __init__(self, table: TermTable) -> None:
        self.table, self.values = table, ValueTable()
        #: By ``BufferFacts.key``.
        self.contents: dict[int, BufferState] = {}
        #: By ``Assignment.origin``.
        self._costs: dict[Any, StatementCost] = {}
        #: The last assignment to each scalar variable, until a sum takes it.
        self._scalars: dict[Term, Assignment] = {}

    def add_parameter(self, memory: BufferFacts, position: int) -> None:
        value = self.values.make("parameter", detail=position, dtype=memory.dtype)
        value.memory = memory
        self.contents[memory.key] = BufferState(value)

    def result(self, memory: BufferFacts) -> TensorValue:
        contents = self.contents[memory.key]
        is_lost = contents.is_shuffled and contents.value.op == "parameter"
        return self.values.unknown(contents.value) if is_lost else contents.value

    def held(self, load: Term) -> BufferState:
        if load.leaf.key not in self.contents:
            self.contents[load.leaf.key] = BufferState(self.values.unknown())
        return self.contents[load.leaf.key]

    def assign(self, step: Assignment) -> None:
        self._lifted: dict[tuple[Term, bool], TensorValue] = {}
        self._step = step
        target, before = step.target, self.contents.get(step.target.leaf.key)
        sources = [self.held(each) for each in loads(step.value)]
        used = step.value.variables | target.variables
        depends = used.union(
            *(self.table.behind.get(axis, ()) for axis in used), *(s.depends for s in sources)
        )
        if step.opaque:
            self._cost().uncounted = f"a call to {step.opaque}"
        if before and (addend := self._accumulated(before)):
            after = replace(before, value=self._reduce(addend, before, depends), sizes={})
        else:
            after = BufferState(self._overwrite(before), frozenset(step.space.axes))
            after = copied(after, step, sources[0]) if len(sources) == 1 else after
            if len(sources) > 1 and self._count_sum(before, depends) and before:
                after.axes = before.axes
        if not target.variables:
            self._scalars[target] = step
        if after.value.memory is None and not target.leaf.is_cache:
            after.value.memory = target.leaf
        self.contents[target.leaf.key] = replace(after, depends=depends)

    def take_cost(self, origins: Iterable[Any]) -> tuple[Dim, str]:
        """The multiply-adds of these, and why there may be more. Each is given out once."""
        costs = self._costs
        found = [costs.pop(each) for each in origins if each in costs] if costs else []
        macs = total((product for each in found for product in each.products), self.table)
        return macs, next((each.uncounted for each in found if each.uncounted), "")

    def _cost(self) -> StatementCost:
        return self._costs.setdefault(self._step.origin, StatementCost())

    def _accumulated(self, before: BufferState) -> Term | None:
        """The ``x`` of ``target = target + x``, if that reduces."""
        step, value = self._step, self._step.value
        if value.op == "fma" and value.args[2] is step.target:
            addend = self.table.make("Mul", *value.args[:2])
        elif value.op in _REDUCERS and step.target in value.args:
            addend = value.args[value.args[0] is step.target]
        else:
            return None
        if step.is_tiled:
            return addend if addend.op == "product" or addend.op.startswith("tile_") else None
        # With its loops unrolled, a reduction is a run of statements that follows a constant.
        is_begun = before.value.op == "constant" or (before.is_reducing and addend.op == "Mul")
        return addend if is_begun or self._reduced_axes(before) else None

    def _reduced_axes(self, before: BufferState) -> set[int]:
        return self._step.space.axes.keys() - self._step.target.variables - before.axes

    def _reduce(self, addend: Term, before: BufferState, depends: frozenset[int]) -> TensorValue:
        step, reducer = self._step, _REDUCERS.get(self._step.value.op, "sum")
        reduced = self._reduced_axes(before)
        while len(data := [each for each in moves.choices(addend)[1] if each.has_load]) == 1:
            if data[0] is addend:
                break
            addend = data[0]
        factors = self._factors(addend) if reducer == "sum" else None
        if addend.op == "product":
            value = self._lift(addend)
        elif factors:
            value = self._contract(*factors, reduced, self._repeats(before, depends))
        else:
            self._count_sum(before, depends)
            value = self._combine(reducer, addend, reduced)
        start, is_unrolled = before.value, before.is_reducing and before.value.op == value.op
        before.is_reducing = True
        if start.op == "constant" or start is value or not (start.op or start.args):
            return value
        if is_unrolled and {*start.args} == {*value.args}:
            return start
        return self.values.make(ELEMENTWISE.get(step.value.op, "add"), start, value)

    def _repeats(self, before: BufferState, depends: frozenset[int]) -> set[int]:
        """Computing the same thing again, after a new start, adds nothing to the result."""
        return set(self._step.space.unbound & before.axes - depends)

    def _count_sum(self, before: BufferState | None, depends: frozenset[int]) -> bool:
        """Count the products of a sum that is no one operator. True if it is a running sum."""
        step = self._step
        if step.is_tiled or len(terms := list(addends(step.value))) < 2:
            return False
        others = [each for each in terms if step.target not in loads(each[0])]
        reduced = self._reduced_axes(before) if before and len(others) < len(terms) else set()
        repeats = self._repeats(before, depends) if before and reduced else set()
        for term, is_certain in others if reduced else written_out(others):
            if (scalar := self._scalars.pop(term, None)) and scalar.space.axes == step.space.axes:
                term = scalar.value
            if (factors := self._factors(term)) and is_certain:
                self._count(self._contraction(*factors, reduced), repeats)
            elif factors:
                self._cost().uncounted = "a choice between sums"
        return bool(reduced)

    def _factors(self, addend: Term) -> tuple[Term, Term] | None:
        """The two tensors that a sum multiplies. None for one alone, and for its square."""
        product = unscaled(addend)
        if product.op != "Mul":
            return None
        left, right = map(unscaled, product.args)
        is_aligned = [each.args for each in loads(left)] == [each.args for each in loads(right)]
        is_square = is_aligned and self._lift(left, False) is self._lift(right, False)
        return None if is_square else (left, right)

    def _contraction(self, left: Term, right: Term, reduced: set[int]) -> products.Contraction:
        data, weight = (products.operand(each, self.held, self._step) for each in (left, right))
        return products.Contraction(self._step, data, weight, reduced)

    def _count(self, found: products.Contraction, repeats: set[int], *tile: Term) -> None:
        try:
            self._cost().products.append(found.multiply_adds(repeats, self.table).times(*tile))
        except UncountableError as error:
            self._cost().uncounted = str(error)

    def _contract(
        self, left: Term, right: Term, reduced: set[int], repeats: set[int], *tile: Term
    ) -> TensorValue:
        step, found = self._step, self._contraction(left, right, reduced)
        self._count(found, repeats, *tile)
        name = found.name()
        is_padded = bool(found.data.contents.sizes or found.weight.contents.sizes)
        absorbed = _ABSORBED if name.startswith("conv") else ("pad",) if is_padded else ()
        args = []
        for term in (left, right):
            value = self._lift(term, False)
            while value.is_cached or value.op in absorbed:
                value = value.args[0]
            args.append(value)
        value = self.values.make(name, *args, detail=step.target.leaf, dtype=step.target.dtype)
        value.is_partial, value.is_padded = found.is_partial(), is_padded
        return value

    def _combine(self, reducer: str, addend: Term, reduced: set[int]) -> TensorValue:
        step, found = self._step, loads(addend)
        if addend.op.startswith("tile_"):
            return self._lift(addend)
        operand = self._lift(addend, False)
        if not found:
            return self.values.unknown()
        largest = max(found, key=lambda each: each.leaf.elements())
        places = step.target.variables
        sliding = moves.windows(largest, places, reduced)
        if addend.op == "load" and len(largest.args) == len(step.target.args) > 2 and sliding:
            name = f"{reducer}_pool{min(len(sliding), len(largest.args) - 2)}d"
            return self.values.make(name, operand.without("pad"), detail=step.target.leaf)
        count = largest.leaf.elements() / max(step.target.leaf.elements(), 1)
        if addend.op == "load" and operand.op == reducer:
            # The second half of a reduction that `rfactor` has split.
            return self.values.make(reducer, *operand.args, detail=operand.detail * count)
        if addend.op == "load" and reducer == "sum" and operand.is_partial:
            return self.values.make(
                operand.op, *operand.args, detail=step.target.leaf, dtype=operand.dtype
            )
        return self.values.make(reducer, operand, detail=count)

    def _overwrite(self, before: BufferState | None) -> TensorValue:
        step, key = self._step, self._step.target.leaf.key
        own = [each for each in loads(step.value) if each.leaf.key == key]
        value = self._lift(step.value, bare=True)
        if own and step.value.op == "Select" and before and self._reduced_axes(before):
            return self._extremum(step.value)
        is_in_place = own == [step.target] and not (before and self._reduced_axes(before))
        is_first = before is None or before.value is value or before.value.op == "parameter"
        if own and not is_in_place and not step.is_tiled:
            return self.values.unknown(*(self.held(each).value for each in loads(step.value)))
        if own or is_first or before is None or (value.op == before.value.op == "constant"):
            return value
        # It may write over only a part of what is there.
        return self.values.unknown(before.value, value)

    def _extremum(self, choice: Term) -> TensorValue:
        """One of the two running values of ``argmax`` or ``argmin``."""
        step = self._step
        data = [each for each in loads(choice) if each.variables - step.target.variables]
        tests = [each for each in flattened(choice.args[0], "Or", "And") if each.has_load]
        is_index = choice.args[1] is step.target and not choice.args[2].has_load
        if len(data) == 1 and is_index and tests[0].op in {"GT", "LT"}:
            is_max = (tests[0].op == "GT") == (tests[0].args[1] is data[0])
            return self.values.make("argmax" if is_max else "argmin", self.held(data[0]).value)
        return self.values.unknown(*(self.held(each).value for each in loads(choice)))

    def _lift(self, term: Term, arranged: bool = True, bare: bool = False) -> TensorValue:
        """A term's value. Its loads rearrange if ``arranged``; ``bare`` if it is all there is."""
        if (term, arranged) not in self._lifted:
            self._lifted[term, arranged] = self._lift_anew(term, arranged, bare)
        return self._lifted[term, arranged]

    def _lift_anew(self, term: Term, arranged: bool, bare: bool) -> TensorValue:
        step, make = self._step, self.values.make
        if not term.has_load:
            if step.opaque or (term.op == "opaque" and not term.variables):
                return self.values.unknown()
            if any(not self.table.names[each] for each in term.variables):
                return make("constant", detail="varying")
            number = evaluate(term, {})
            return make("constant", detail=(number, not term.variables))
        if term.op == "load":
            return self._load(term, arranged and not step.is_tiled, bare)
        if term.op == "product":
            return self._contract(term.args[0], term.args[1], set(), set(), *term.args[2:])
        if term.op == "Select" and not term.args[0].has_load:
            return self._choice(term, arranged)
        if bare and (resized := self._interpolation(term)):
            return resized
        args = [self._lift(each, arranged) for each in term.args]
        if term.op.startswith("tile_"):
            count = term.args[0].leaf.elements() / max(step.target.leaf.elements(), 1)
            return make(term.op.removeprefix("tile_"), *args, detail=count)
        if term.op == "fma":
            return make("add", make("multiply", *args[:2]), args[2])
        if term.op not in ELEMENTWISE:
            return self.values.unknown(*args)
        return make(ELEMENTWISE[term.op], *args, dtype=term.dtype)

    def _load(self, load: Term, arranged: bool, bare: bool) -> TensorValue:
        step, value = self._step, self.held(load).value
        if indices := [each for index in load.args for each in loads(index)]:
            found = (self.held(each).value for each in indices)
            if data := [each for each in dict.fromkeys(found) if each.op != "constant"]:
                return self.values.make("take", value, *data, dtype=value.dtype)
            return value
        is_cached = load.leaf.is_cache or step.target.leaf.is_cache
        if not arranged or value.op == "constant" or (load.leaf.is_cache and value.memory is None):
            return value
        name = moves.rearrangement(load, step.target, step.space.axes)
        if is_cached and name not in {"permute_dims", "reshape"}:
            return value
        if name == "strided_slice" and value.is_padded and load.args == step.target.args:
            value.is_padded, value.memory = False, None
            return value
        if name == "copy" or not (bare or name in _NAMED_IN_OPERANDS):
            return value
        if not name:
            return self.values.unknown(value)
        detail = step.target.leaf.shape, moves.start(load, step.space.axes)
        moved = self.values.make(name, value, detail=detail)
        moved.is_cached = step.target.leaf.is_cache
        return moved

    def _choice(self, term: Term, arranged: bool) -> TensorValue:
        """A choice that depends on the position alone."""
        step, (tests, options) = self._step, moves.choices(term)
        data = [each for each in options if each.has_load]
        args = [self._lift(each, arranged=False) for each in data]
        if len(data) > 1:
            sizes = (each.leaf.elements() if each.op == "load" else -1 for each in data)
            if sum(sizes) == step.target.leaf.elements():
                # The last operand is tested for first.
                first = min(data, key=lambda each: sum(index.size for index in each.args))
                return self.values.make("concat", *(args if first is data[0] else args[::-1]))
            return self.values.unknown(*args)
        if not arranged or step.target.leaf.is_cache:
            return args[0]
        name = "dilate" if moves.is_dilation(term) else moves.triangle(tests[0], step.target)
        if not name and data[0].op != "load":
            return self.values.unknown(*args)
        return self.values.make(name or "pad", *args, detail=step.target.leaf.shape)

    def _interpolation(self, term: Term) -> TensorValue | None:
        found, step = loads(term), self._step
        if len(found) < 2 or len({each.leaf for each in found}) > 1 or step.is_tiled:
            return None
        name = moves.rearrangement(found[0], step.target, step.space.axes)
        if not name.startswith("resize"):
            return None
        return self.values.make(name, self.held(found[0]).value, detail=step.target.leaf.shape)
