"""TIR statements as a loop nest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ....graph import Node, Value
from ...common.vendor import Launch, vendor
from ..memory import calls
from ..memory.buffers import Buffers
from ..syntax import captions, formula, ir, threads
from ..syntax.captions import PlacedStatement
from ..syntax.names import NameTable
from . import nest_cards
from .nest import Loop, Nest, inlined_card
from .nest_cards import annotations, control_card
from .origins import TraceFacts, read_bindings

#: By ``ForKind``.
_MODES = {1: "parallel", 2: "vectorized", 3: "unrolled"}


def read_nest(function: Any, buffers: Buffers, trace: TraceFacts | None = None) -> Nest:
    nest, names = Nest(), NameTable(buffers.names)
    for card in _inlined(trace.inlined if trace else ()):
        nest.add(card, None)
    allocated, body = ir.unwrapped(function.body)
    if not body.same_as(function.body) and (remarks := annotations(function.body.block)):
        nest.add(control_card("attributes", *remarks), None)
    for buffer in allocated:
        nest.add(nest_cards.allocation(buffer, names), None)
    add_statement(nest, body, None, names, trace, buffers)
    return nest


def add_statement(
    nest: Nest,
    body: Any,
    parent: int | None,
    names: NameTable,
    trace: TraceFacts | None = None,
    buffers: Buffers | None = None,
) -> None:
    """Add a statement and all within it."""
    nester = _StatementNester(nest, body, trace or TraceFacts(), buffers)
    stack = [(body, parent, names)]
    while stack:
        stack += reversed(nester.add(*stack.pop()))


#: What is still to add, its parent and its names. It is a statement, a list of the statements
#: that are left of a sequence, or a card such as ``else`` with the statement under it.
_Pending = tuple[Any, int | None, NameTable]


class _StatementNester:
    """Adds the card of each statement to a loop nest."""

    def __init__(self, nest: Nest, body: Any, trace: TraceFacts, buffers: Buffers | None) -> None:
        self.nest, self.trace, self.buffers = nest, trace, buffers
        origins, self.reducing = read_bindings(body)
        self.origins = origins | trace.origins
        #: The execution scope that each card of thread ids stands for.
        self.scopes: dict[int | None, str] = {}
        #: The stores that give a scalar its first value.
        self._declaring: set[Any] = set()

    def add(self, stmt: Any, parent: int | None, names: NameTable) -> list[_Pending]:
        """Add one statement's card, and return what is still to add within it."""
        if isinstance(stmt, tuple):
            card, inner = stmt
            return [(inner, self.nest.add(card, parent, inner), names)]
        if isinstance(stmt, list):
            return self._add_sequence(stmt, parent, names)
        names = captions.declare(stmt, names)
        match ir.kind(stmt):
            case "SeqStmt" if launch := vendor().launch(stmt):
                return self._add_launch(launch, parent, NameTable(names))
            case "SeqStmt":
                return self._add_sequence(self._joined(ir.substatements(stmt)), parent, names)
            case "BlockRealize":
                return self._add_block(stmt, parent, NameTable(names))
            case "IfThenElse":
                then = self.nest.add(nest_cards.condition_card("if", stmt, names), parent, stmt)
                rest = [(control_card("else"), each) for each in ir.substatements(stmt)[1:]]
                return [(stmt.then_case, then, names), *((each, parent, names) for each in rest)]
            case "For" | "While" | "AttrStmt":
                parent = self.nest.add(self._enclosing_card(stmt, names), parent, stmt)
            case "AssertStmt":
                self._add_assertion(stmt, parent, names)
            case _:
                self._add_simple(stmt, parent, names)
        return [(each, parent, names) for each in ir.substatements(stmt)]

    def _add_launch(self, launch: Launch, parent: int | None, names: NameTable) -> list[_Pending]:
        has_tiles = any(map(calls.tile_of, ir.statements(launch.body)))
        for thread in launch.threads:
            is_noted = has_tiles and thread is launch.threads[-1]
            remarks = ["they run each tile operator together"] if is_noted else []
            name = names.declare(thread.variable)
            loop = Loop(name, None, thread.extent, thread=thread.tag, remarks=remarks)
            parent = self.nest.add(loop.card(names), parent, thread.stmt)
        return [(launch.body, parent, names)]

    def _enclosing_card(self, stmt: Any, names: NameTable) -> Node:
        if ir.kind(stmt) == "For":
            return self._loop(stmt, names).card(names)
        if ir.kind(stmt) == "While":
            return nest_cards.condition_card("while", stmt, names)
        return nest_cards.attribute_card(stmt, names)

    def _add_simple(self, stmt: Any, parent: int | None, names: NameTable) -> None:
        if stmt in self._declaring:
            self.nest.add(nest_cards.scalar_card(stmt, names), parent, stmt)
        elif card := nest_cards.simple_card(stmt, names, self.buffers):
            self.nest.add(card, parent, stmt)

    def _joined(self, stmts: list[Any]) -> list[Any]:
        """The statements without the allocation of each scalar that the next one sets."""
        kept = []
        for stmt, following in zip(stmts, [*stmts[1:], None], strict=True):
            is_pair = (ir.kind(stmt), ir.kind(following)) == ("AllocBuffer", "Store")
            if is_pair and ir.is_scalar(stmt.buffer) and ir.target(following).same_as(stmt.buffer):
                self._declaring.add(following)
            else:
                kept.append(stmt)
        return kept

    def _add_sequence(
        self, stmts: list[Any], parent: int | None, names: NameTable
    ) -> list[_Pending]:
        """Add statements in order. TIRx's thread ids enclose all that follow them, as loops do."""
        found = (at for at, stmt in enumerate(stmts) if ir.kind(stmt) == "ScopeIdDefStmt")
        if (at := next(found, None)) is None:
            return [(each, parent, names) for each in stmts]
        if at:
            return [(stmts[:at], parent, names), (stmts[at:], parent, names)]
        names = captions.declare(stmts[0], names)
        ids, outer = threads.scope_ids(stmts[0]), self.scopes.get(parent, "kernel")
        card = nest_cards.scope_ids_card(ids, names)
        if threads.is_finer(ids.scope, outer):
            parent = self.nest.add(card, parent, stmts[0])
            self.scopes[parent] = ids.scope
        else:
            notes = (*card.notes, "the same threads, numbered another way")
            self.nest.add(replace(card, kind="statement", notes=notes), parent, stmts[0])
        return [(stmts[1:], parent, names)]

    def _add_assertion(self, stmt: Any, parent: int | None, names: NameTable) -> None:
        """Add an assertion. Those in a row share a card: a packed function starts with dozens."""
        nodes, test = self.nest.nodes, formula.text(stmt.condition, names)
        inputs = () if parent is None else (parent,)
        if not nodes or (nodes[-1].name, nodes[-1].inputs) != ("assert", inputs):
            card = replace(control_card("assert", test), attrs={"conditions": (test,)})
            self.nest.add(card, parent, stmt)
            return
        earlier = nodes[-1].attrs["conditions"]
        tests = (*earlier, test) if isinstance(earlier, tuple) else ()
        notes = (f"{len(tests)} conditions",)
        nodes[-1] = replace(nodes[-1], attrs={"conditions": tests}, notes=notes)
        self.nest.statements[-1] = (*self.nest.statements[-1], stmt)

    def _loop(self, stmt: Any, names: NameTable) -> Loop:
        variable = stmt.loop_var
        moved = "reordered" if variable in self.trace.reordered else ""
        origin = ", ".join(filter(None, (self.origins.get(variable), moved)))
        mode, remarks = _mode_and_remarks(stmt)
        return Loop(
            names[variable],
            stmt.min,
            stmt.extent,
            ir.loop_step(stmt),
            thread="" if stmt.thread_binding is None else str(stmt.thread_binding.thread_tag),
            mode=mode,
            reduction=variable in self.reducing,
            origin=origin,
            remarks=remarks,
        )

    def _add_block(self, realize: Any, parent: int | None, names: NameTable) -> list[_Pending]:
        block = realize.block
        bindings = list(_bindings(realize, names))
        # A block of nothing but stores and calls fits on its own card.
        parts = ir.substatements(realize)
        flat = not len(block.alloc_buffers) and all(
            captions.is_action(stmt) or ir.kind(stmt) in {"SeqStmt", "LetStmt"}
            for part in parts
            for stmt in ir.statements(part)
        )
        notes = [*(captions.block_formula(block, names) if flat else ()), *bindings]
        notes += captions.matches(block, names)
        if ir.integer(realize.predicate) != 1:
            notes.append(f"if {formula.text(realize.predicate, names)}")
        if block in self.trace.attached:
            notes.append(f"computed at {names[self.trace.attached[block]]}")
        notes += captions.scope_notes(captions.scope(ir.target(each)) for each in block.writes)
        attrs: dict[str, Value] = nest_cards.block_attrs(block, names)
        if flat and any("…" in note for note in notes):
            placed = (
                each for part in parts for each in PlacedStatement(part, NameTable(names)).walk()
            )
            attrs["statements"] = captions.in_full(placed)
        name, family = str(block.name_hint), captions.block_family(block)
        notes += annotations(block)
        card = Node("block", name=name, attrs=attrs, notes=tuple(notes), family=family)
        parent = self.nest.add(card, parent, realize)
        if flat:
            return []
        for buffer in block.alloc_buffers:
            self.nest.add(nest_cards.allocation(buffer, names), parent)
        init = [] if block.init is None else [(control_card("init"), block.init)]
        return [(part, parent, names) for part in (*init, block.body)]


def _mode_and_remarks(loop: Any) -> tuple[str, list[str]]:
    """How a loop runs, such as ``unrolled``, and the lines for its annotations."""
    mode = _MODES.get(int(loop.kind), "")
    if pipeline := vendor().pipeline_stages(loop):
        key, count = pipeline
        stages = "1 stage" if count == 1 else f"{count} stages"
        return ", ".join(filter(None, (mode, "pipelined"))), [stages, *annotations(loop, key)]
    shared = ["divided among the threads"] if vendor().is_shared_loop(loop) else []
    return mode, [*shared, *annotations(loop)]


def _bindings(realize: Any, names: NameTable) -> Iterator[str]:
    """Name a block's axes. One that is just a loop takes that loop's name; the rest get a line."""
    axes, values = ir.members(realize.block.iter_vars), ir.members(realize.iter_values)
    for axis, value in zip(axes, values, strict=True):
        if ir.kind(value) == "Var":
            names.assign(axis.var, names[value])
        else:
            yield f"{names.declare(axis.var)} = {formula.text(value, names)}"


def _inlined(blocks: Sequence[str]) -> Iterator[Node]:
    for name in filter(None, blocks):
        yield inlined_card(name, ())
    if unnamed := blocks.count(""):
        yield inlined_card(f"{unnamed} block{'s' * (unnamed > 1)}", ())
