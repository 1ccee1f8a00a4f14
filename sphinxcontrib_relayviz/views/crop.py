"""The ``focus`` option: keep what lies near some cells, and show where edges leave it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..graph import Node
from .flow import Cell, Flow, Operand
from .wording import some, title_of

STUBS = ("upstream", "downstream")
#: More added cells than this are a rewrite of the whole, not the replacement of one.
_MOST_STAND_INS = 16


def crop(flow: Flow, centres: Sequence[Cell], radius: int) -> Flow:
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
    kept = kept | {cell for each in centres for cell in stand_ins(each, users) if cell.mark}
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
        beyond = [user for user in dict.fromkeys(users[cell]) if user not in kept]
        if beyond := [user for user in beyond if user.mark != "removed"] or beyond:
            cells.append(_stub("downstream", beyond, cell))
            cells[-1].operands.append(Operand("", cell))
    return Flow(cells, flow.form)


def stand_ins(cell: Cell, users: Mapping[Cell, list[Cell]]) -> list[Cell]:
    """What took the place of a removed cell: the added cells that feed its users, or else those."""
    if cell.mark != "removed":
        return [cell]
    found = live = [user for user in users[cell] if user.mark != "removed"]
    added: dict[Cell, None] = {}
    while found := [s for c in found for s in c.sources() if s.mark == "added" and s not in added]:
        added |= dict.fromkeys(found)
        if len(added) > _MOST_STAND_INS:
            return live
    return list(added) or live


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
    stub = Cell(node, neighbour.region.outermost, hidden[0].type if kind == "upstream" else None)
    stub.mark = "removed" * (hidden[0].mark == "removed")
    return stub
