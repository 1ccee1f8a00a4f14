"""What the loops of a TIR function come to."""

from collections.abc import Iterable, Sequence
from typing import Any

from ....graph import Dim, Type
from ..memory.buffers import Buffers
from ..syntax import ir
from .costs.counter import Counter
from .costs.points import Product
from .execution.executor import Executor
from .execution.storage import Storage
from .naming.operators import operators
from .source.assignments import AssignmentFinder
from .source.terms import TermTable
from .values import unknown


class Lifted:
    """A function's graph operators, and the multiply-adds of its statements."""

    def __init__(self, params: Sequence[Any], body: Any, buffers: Buffers) -> None:
        table = TermTable(buffers.storage)
        memories = {at: table.memory(each) for at, each in enumerate(params) if ir.is_pointer(each)}
        #: The name and the type of each parameter, in the symbols of the multiply-adds.
        self.parameters = [
            (buffers.names[each], table.type(memories[at]) if ir.is_buffer(each) else None)
            if at in memories
            else (table.text(table.term(each)), Type(dtype=ir.dtype(each)))
            for at, each in enumerate(params)
        ]
        storage, finder = Storage(table), AssignmentFinder(table, buffers)
        given = {at: storage.add_input(memory, at) for at, memory in memories.items()}
        executor = Executor(storage, list(finder.find(body)))
        executor.run()
        held = {at: storage.held(memory) for at, memory in memories.items()}
        results = {at: storage.tensor(each).value for at, each in held.items() if not each.is_given}
        followed = (each for each in executor.assignments if each.is_followed)
        if executor.carrying or any(each.space.doubt for each in followed):
            # No graph of operators does what state, or control that depends on data, does.
            inputs = [value for at, value in given.items() if at not in results]
            results = dict.fromkeys(results, unknown(inputs, (), ""))
        typed = {at: (value, table.type(memories[at])) for at, value in results.items()}
        self.operators, self.computes = operators(typed, len(params))
        self._counter = counted(executor)
        for stmt, name in finder.hidden.items():
            self._counter.mark_uncounted(stmt, f"a call to {name}")

    def cost(self, statements: Iterable[Any]) -> tuple[Dim, str]:
        """The multiply-adds of the statements themselves, and why there may be more."""
        return self._counter.take(statements)


def counted(executor: Executor) -> Counter:
    """The multiply-adds of the assignments that an executor has run."""
    storage = executor.storage
    counter = Counter(storage.table)
    counter.count(executor.assignments, executor.carrying)
    for origin, sizes in storage.namer.counts.items():
        counter.set_count(origin, Product().times(*map(storage.indexer.term, sizes)))
    return counter
