"""A TE schedule as a loop nest."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from ...graph import Graph, Node, Type
from ..tir.loops.nest import Nest, allocation_card, inlined_card
from ..tir.loops.statements import add_statement
from ..tir.syntax import captions, formula, ir
from ..tir.syntax.names import NameTable
from . import definitions
from .axes import axis_loop
from .relations import natural_order, position
from .stages import Program, Stage, results

_FAULT = "TVM cannot lower this schedule"


def read(program: Program) -> Graph:
    nester = _StageNester(program)
    if program.fault:
        notes = formula.wrap([program.fault])
        card = Node("control", name="error", label=_FAULT, notes=notes, family="extern")
        nester.nest.add(card, None)
    pending: list[_Pending] = [(each, 0, None, program.names) for each in nester.guests[None][::-1]]
    while pending:
        pending += reversed(nester.add(*pending.pop()))
    return Graph("te", tuple(nester.nest.nodes), form="nest")


#: A stage, how many of its loops are open, the card that encloses the rest, and the names there.
_Pending = tuple[Stage, int, int | None, NameTable]


class _StageNester:
    """Adds the cards of each stage to a loop nest."""

    def __init__(self, program: Program) -> None:
        self.program, self.nest = program, Nest()
        #: The stages that are computed at each loop of each stage, and at the root.
        self.guests: dict[tuple[Stage, int] | None, list[Stage]] = defaultdict(list)
        #: Operations whose memory is the caller's or a scan's.
        self.provided = set(program.outputs)
        for stage in program.stages:
            if ir.kind(stage.op) == "ScanOp":
                self.provided.update(each.op for each in (*stage.op.init, *stage.op.update))
            if not stage.is_placeholder:
                self.guests[_place(stage)].append(stage)
        if not self.guests:
            for stage in program.stages:
                type = formula.tensor_type(stage.op.output(0))
                self.nest.add(Node("input", name=program.names[stage.op], type=type), None)

    def add(self, stage: Stage, depth: int, parent: int | None, names: NameTable) -> list[_Pending]:
        """Add a stage's next loop, or after the last its body. Return what is still to add."""
        if depth == 0:
            names = definitions.axis_names(stage, names)
            if stage.inlined:
                notes = definitions.definition(stage.op, names)
                self.nest.add(inlined_card(names[stage.op], notes), parent)
                return []
            self._allocate(stage, parent, names)
        if depth == len(_loops(stage)):
            self._add_body(stage, parent, names)
            return []
        axis = stage.loops[depth]
        loop = axis_loop(axis, stage, self.program, names)
        loop = replace(loop, origin=_origin(axis, stage, names))
        parent = self.nest.add(loop.card(names), parent)
        guests = [(guest, 0, parent, names) for guest in self.guests[stage, depth]]
        return [*guests, (stage, depth + 1, parent, names)]

    def _allocate(self, stage: Stage, parent: int | None, names: NameTable) -> None:
        if stage.op in self.provided:
            return
        for tensor in results(stage.op):
            type = formula.tensor_type(tensor)
            if ir.kind(stage.op) == "ComputeOp":
                layouts = (r.products for r in stage.relations if r.action == "transform_layout")
                extents = (self.program.bound(axis)[1] for axis in next(layouts, stage.op.axis))
                type = Type(shape=tuple(map(formula.dim, extents)), dtype=type.dtype)
            self.nest.add(allocation_card(names[tensor], type, stage.scope), parent)

    def _add_body(self, stage: Stage, parent: int | None, names: NameTable) -> None:
        is_kernel = definitions.is_kernel(stage.op)
        notes = [] if is_kernel else definitions.definition(stage.op, names)
        if stage.host is not None and ir.kind(stage.host.op) != "ScanOp":
            notes.append(f"computed at {names[stage.host_loop.var]}")
        if is_kernel and (stage.relations or stage.axis_attrs):
            notes.append("loops as written, before scheduling")
        notes += captions.scope_notes([stage.scope])
        for heading, exprs in stage.remarks:
            notes.append(formula.line([heading, " ", *formula.listed(exprs)], names).rstrip())
        parent = self.nest.add(definitions.card(stage, self.program, notes), parent)
        if is_kernel:
            names = definitions.kernel_names(stage.op, names)
            add_statement(self.nest, stage.op.body, parent, names)


def _place(stage: Stage) -> tuple[Stage, int] | None:
    """The host and the depth of its loop. None for the root, and where a schedule is at fault."""
    host = stage.host
    if host is None or host.inlined or any(each is stage for each, _ in stage.hosts()):
        return None
    depth = position(stage.host_loop, _loops(host))
    return None if depth is None else (host, depth)


def _loops(stage: Stage) -> list[Any]:
    """A kernel's loops are in its body."""
    return [] if definitions.is_kernel(stage.op) else stage.loops


def _origin(axis: Any, stage: Stage, names: NameTable) -> str:
    """How a loop came about: ``split from i by 32 (outer), reordered``."""
    words = []
    for relation in stage.relations:
        side = position(axis, relation.products)
        listed = ", ".join(names[each.var] for each in relation.sources)
        if side is None or not listed:
            continue
        if relation.action == "split":
            words.append(f"split from {listed} {relation.size} ({('outer', 'inner')[side]})")
        else:
            verb = {"fuse": "fused", "rebase": "rebased"}.get(relation.action, "mapped")
            words.append(f"{verb} from {listed}")
    natural = natural_order(stage.op, stage.relations)
    if position(axis, stage.loops) != position(axis, natural):
        words.append("reordered")
    return ", ".join(words)
