"""What all of a function's buffers hold."""

from collections.abc import Sequence

from ..algebra.axes import whole_digits
from ..algebra.formulas import UNDEFINED, Formula, Tensor, element, parts
from ..algebra.polynomials import Index, new_axis
from ..naming.namer import Namer
from ..source.terms import BufferFacts, Term, TermTable
from ..values import TensorValue, unknown
from .contents import Contents, reindexed
from .translation import CannotFollowError, Indexer


class Storage:
    """The contents of each buffer, which it turns into operators when they are read whole."""

    def __init__(self, table: TermTable) -> None:
        self.table, self.namer, self.indexer = table, Namer(), Indexer(table)
        #: By ``BufferFacts.key``.
        self.contents: dict[int, Contents] = {}
        self._shapes: dict[tuple[Term, ...], tuple[Index, ...]] = {}

    def add_input(self, memory: BufferFacts, position: int) -> TensorValue:
        value = self.namer.values.make("parameter", (), self.shape(memory), memory.dtype, position)
        self.contents[memory.key] = self.holding(memory, value)
        self.contents[memory.key].is_given = True
        return value

    def held(self, memory: BufferFacts) -> Contents:
        return self.contents.get(memory.key) or self.empty(memory)

    def empty(self, memory: BufferFacts, written_at: Sequence[Index | None] = ()) -> Contents:
        """A buffer before it is written. A flattened one takes its shape from its first store."""
        shape = self.shape(memory)
        if len(shape) == len(written_at) == 1 and (index := written_at[0]):
            digits = whole_digits(index, shape[0])
            shape = tuple(each.extent for each in digits) if digits else shape
        return Contents(memory, shape, tuple(map(new_axis, shape)), UNDEFINED)

    def holding(self, memory: BufferFacts, value: TensorValue) -> Contents:
        """A buffer that holds this tensor."""
        tensor, coordinates = Tensor(value, value.shape), tuple(map(new_axis, value.shape))
        formula = element(tensor, coordinates)
        return Contents(memory, value.shape, coordinates, formula, tensor=tensor)

    def tensor(self, contents: Contents) -> Tensor:
        """A buffer's contents as one tensor, with the operators that make it."""
        if contents.tensor is None:
            formula, shape = contents.formula, contents.shape
            if contents.outer_axes or UNDEFINED in parts(formula):
                value = unknown(_inputs(formula), shape, contents.memory.dtype)
                contents.tensor = Tensor(value, shape)
            else:
                value = self.namer.tensor(formula, contents.coordinates)
                contents.tensor = Tensor(value, shape, formula, contents.coordinates)
            if value.declared is None and shape == self.shape(contents.memory):
                value.declared = self.table.type(contents.memory)
            value.is_stored = True
        return contents.tensor

    def sources(self, contents: Contents) -> list[TensorValue]:
        """The tensors that work of no known kind depends on if it reads a buffer."""
        if contents.formula is UNDEFINED:
            return []
        return _inputs(contents.formula) if contents.outer_axes else [self.tensor(contents).value]

    def shape(self, memory: BufferFacts) -> tuple[Index, ...]:
        """A buffer's shape. Empty if it depends on data or on a loop."""
        if memory.shape not in self._shapes:
            try:
                shape = tuple(map(self.indexer.index, memory.shape))
            except CannotFollowError:
                shape = ()
            self._shapes[memory.shape] = () if any(each.axes for each in shape) else shape
        return self._shapes[memory.shape]

    def indices(
        self, memory: BufferFacts, given: Sequence[Index | None], held: Contents
    ) -> tuple[Index, ...] | None:
        """The indices into a view, in the shape of the contents. None if we cannot tell them."""
        known, shape = [each for each in given if each is not None], self.shape(memory)
        if not memory.is_plain or not memory.dtype or memory.dtype != held.memory.dtype:
            return None
        if not len(known) == len(given) == len(shape) == len(memory.shape):
            return None
        return reindexed(known, shape, held.shape)


def _inputs(formula: Formula) -> list[TensorValue]:
    return [each.tensor.value for each in parts(formula) if each.tensor]
