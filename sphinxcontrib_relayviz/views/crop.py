"""The ``focus`` option: keep what lies near some cells, and show where edges leave it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..graph import Node
from .flow import Cell, Flow, Operand
from .wording import some, title_of


def crop(flow: Flow, centres: Iterable[Cell], radius: int) -> Flow:
    """Takes over the cells of ``flow``, which is of no use afterwards."""
    users = flow.users()
    frontier = kept = set(centres)
    for cell in kept:
        cell.focused = True
    for _ in range(radius):
        frontier = {near for cell in frontier for near in (*cell.sources(), *users[cell])} - kept
        if not frontier:
            break
        kept = kept | frontier
    kept |= _called_bodies(flow, kept)

    cells: list[Cell] = []
    upstream: dict[Cell, Cell] = {}
    for cell in flow.cells:
        if cell not in kept:
            continue
        for position, (role, source, member) in enumerate(cell.operands):
            if isinstance(source, Cell) and source not in kept:
                if source not in upstream:
                    upstream[source] = _stub("upstream", [source], cell)
                    cells.append(upstream[source])
                cell.operands[position] = Operand(role, upstream[source], member)
        cells.append(cell)
        if beyond := [user for user in dict.fromkeys(users[cell]) if user not in kept]:
            cells.append(_stub("downstream", beyond, cell))
            cells[-1].operands.append(Operand("", cell))
    return Flow(cells, flow.form)


def _called_bodies(flow: Flow, kept: set[Cell]) -> set[Cell]:
    """The whole of each function that a kept card calls, so that the card still opens."""
    bodies: dict[object, list[Cell]] = {}
    for cell in flow.cells:
        bodies.setdefault(cell.region.outermost, []).append(cell)
    for cell in kept:
        bodies.pop(cell.region.outermost, None)
    called = list(kept)
    for cell in called:
        called += bodies.pop(cell.opens, ())
    return set(called)


def _stub(kind: str, hidden: Sequence[Cell], neighbour: Cell) -> Cell:
    titles = some([title_of(cell.node) for cell in hidden], 3)
    node = Node(kind, label=f"from {titles}" if kind == "upstream" else f"to {titles}")
    return Cell(node, neighbour.region.outermost, hidden[0].type if kind == "upstream" else None)
