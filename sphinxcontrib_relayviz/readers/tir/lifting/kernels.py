"""What the loops of a TIR function come to."""

from collections.abc import Iterable
from typing import Any

from ....graph import Dim, Node, Type
from ..memory.buffers import Buffers
from ..syntax import ir
from .assignments import AssignmentFinder
from .lifter import Lifter
from .operators import operators
from .terms import TermTable


class Lifted:
    """A function's graph operators, and the multiply-adds of its statements."""

    def __init__(self, function: Any, buffers: Buffers, has_state: bool) -> None:
        """``has_state`` is true if a loop carries a value back to an earlier statement."""
        self._table = table = TermTable(buffers.storage)
        self._lifter = lifter = Lifter(table)
        params = ir.parameters(function)
        memories = {at: table.memory(each) for at, each in enumerate(params) if ir.is_pointer(each)}
        #: The name and the type of each parameter, in the symbols of the multiply-adds.
        self.parameters = [
            (buffers.names[each], table.type(memories[at]) if ir.is_buffer(each) else None)
            if at in memories
            else (table.text(table.term(each)), Type(dtype=ir.dtype(each)))
            for at, each in enumerate(params)
        ]
        for position, memory in memories.items():
            lifter.add_parameter(memory, position)
        given = {position: lifter.contents[memory.key] for position, memory in memories.items()}
        for assignment in AssignmentFinder(table, buffers).find(function.body):
            lifter.assign(assignment)
            has_state = has_state or bool(assignment.space.doubt)
        results = {
            position: (lifter.result(memory), memory)
            for position, memory in memories.items()
            if lifter.contents[memory.key] is not given[position]
        }
        if has_state:
            # No graph of operators does what state, or control that depends on data, does.
            inputs = (given[at].value for at in memories if at not in results)
            whole = lifter.values.unknown(*inputs)
            results = {position: (whole, memory) for position, (_, memory) in results.items()}
        self.operators: tuple[Node, ...] = operators(results, len(params), table)

    def cost(self, statements: Iterable[Any]) -> tuple[Dim, str]:
        """The multiply-adds of the statements themselves, and why there may be more."""
        return self._lifter.take_cost(statements)
