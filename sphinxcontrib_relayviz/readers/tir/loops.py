"""TIR statements as a loop nest."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...graph import Function, Graph, Node, Type
from . import captions, formula, ir
from .buffers import Buffers
from .formula import NameTable
from .nest import Loop, Nest, allocation_card, inlined_card, pragma
from .origins import TraceFacts, read_bindings

#: By ``ForKind``.
_MODES = {1: "parallel", 2: "vectorized", 3: "unrolled"}


def schedule_view(
    named_prim_funcs: Sequence[tuple[str, Any]], trace: TraceFacts | None = None
) -> Graph:
    """The loop nests of the functions."""
    trace = trace or TraceFacts()
    nodes: list[Node] = []
    for index, (_, function) in enumerate(named_prim_funcs):
        nest, names = Nest(nodes, index), Buffers(function).names
        if index == 0:
            for card in _inlined(trace.inlined):
                nest.add(card, None)
        buffers, body = ir.unwrapped(function.body)
        for buffer in buffers:
            nest.add(_allocation(buffer, names), None)
        add_statement(nest, body, None, names, trace)
    functions = tuple(Function(name, "tir") for name, _ in named_prim_funcs)
    return Graph("tir", tuple(nodes), functions, tuple(range(len(functions))), "nest")


def add_statement(
    nest: Nest, body: Any, parent: int | None, names: NameTable, trace: TraceFacts | None = None
) -> None:
    """Add a statement and all within it."""
    nester = _StatementNester(nest, body, trace or TraceFacts())
    stack = [(body, parent, names)]
    while stack:
        stack += reversed(nester.add(*stack.pop()))


#: A statement, or a card such as ``else`` with the statement under it; its parent; its names.
_Pending = tuple[Any, int | None, NameTable]


class _StatementNester:
    """Adds the card of each statement to a loop nest."""

    def __init__(self, nest: Nest, body: Any, trace: TraceFacts) -> None:
        self.nest, self.trace = nest, trace
        origins, self.reducing = read_bindings(body)
        self.origins = origins | trace.origins

    def add(self, stmt: Any, parent: int | None, names: NameTable) -> list[_Pending]:
        """Add one statement's card, and return what is still to add within it."""
        if isinstance(stmt, tuple):
            return [(stmt[1], self.nest.add(stmt[0], parent), names)]
        names = captions.declare(stmt, names)
        match ir.kind(stmt):
            case "For":
                parent = self.nest.add(self._loop(stmt, names).card(names), parent)
            case "BlockRealize":
                return self._add_block(stmt, parent, NameTable(names))
            case "IfThenElse":
                test = formula.text(stmt.condition, names)
                branches = [(_control("if", test), stmt.then_case)]
                if stmt.else_case is not None:
                    branches.append((_control("else"), stmt.else_case))
                return [(branch, parent, names) for branch in branches]
            case "While":
                card = _control("while", formula.text(stmt.condition, names))
                parent = self.nest.add(card, parent)
            case "AttrStmt":
                if ir.is_thread_launch(stmt):
                    name = names[stmt.node.var]
                    thread = Loop(name, None, stmt.value, thread=str(stmt.node.thread_tag) or name)
                    parent = self.nest.add(thread.card(names), parent)
                elif (key := str(stmt.attr_key)).startswith("pragma_"):
                    parent = self.nest.add(_control("pragma", pragma(key, stmt.value)), parent)
            case _:
                if simple := _simple_card(stmt, names):
                    self.nest.add(simple, parent)
        return [(each, parent, names) for each in ir.substatements(stmt)]

    def _loop(self, stmt: Any, names: NameTable) -> Loop:
        variable = stmt.loop_var
        moved = "reordered" if variable in self.trace.reordered else ""
        origin = ", ".join(filter(None, (self.origins.get(variable), moved)))
        remarks = [origin, *_annotations(stmt)]
        return Loop(
            names[variable],
            stmt.min,
            stmt.extent,
            getattr(stmt, "step", None),
            thread="" if stmt.thread_binding is None else str(stmt.thread_binding.thread_tag),
            mode=_MODES.get(int(stmt.kind), ""),
            reduction=variable in self.reducing,
            remarks=remarks,
        )

    def _add_block(self, realize: Any, parent: int | None, names: NameTable) -> list[_Pending]:
        block = realize.block
        bindings = list(_bindings(realize, names))
        # A block of nothing but stores and calls fits on its own card.
        flat = not block.alloc_buffers and all(
            captions.is_action(stmt) or ir.kind(stmt) in {"SeqStmt", "LetStmt"}
            for part in ir.substatements(realize)
            for stmt in ir.statements(part)
        )
        notes = [*(captions.block_formula(block, names) if flat else ()), *bindings]
        if ir.integer(realize.predicate) != 1:
            notes.append(f"if {formula.text(realize.predicate, names)}")
        if block in self.trace.attached:
            notes.append(f"computed at {names[self.trace.attached[block]]}")
        notes += captions.scope_notes(captions.scope(ir.target(each)) for each in block.writes)
        name, family = str(block.name_hint), captions.block_family(block)
        card = Node("block", name=name, notes=(*notes, *_annotations(block)), family=family)
        parent = self.nest.add(card, parent)
        if flat:
            return []
        for buffer in block.alloc_buffers:
            self.nest.add(_allocation(buffer, names), parent)
        init = [] if block.init is None else [(_control("init"), block.init)]
        return [(part, parent, names) for part in (*init, block.body)]


def _bindings(realize: Any, names: NameTable) -> Iterator[str]:
    """Name a block's axes. One that is just a loop takes that loop's name; the rest get a line."""
    for axis, value in zip(realize.block.iter_vars, realize.iter_values, strict=True):
        if ir.kind(value) == "Var":
            names.assign(axis.var, names[value])
        else:
            yield f"{names.declare(axis.var)} = {formula.text(value, names)}"


def _simple_card(stmt: Any, names: NameTable) -> Node | None:
    """The card of a statement that encloses nothing. Declarations and assertions have none."""
    match ir.kind(stmt):
        case "ProducerRealize":
            tensor, scope = stmt.producer, str(stmt.storage_scope).replace("global", "")
            return allocation_card(names[tensor], formula.tensor_type(tensor), scope)
        case "AllocBuffer" | "BufferRealize":
            return _allocation(ir.target(stmt), names)
        case "Allocate":
            type = Type(shape=tuple(map(formula.dim, stmt.extents)), dtype=str(stmt.dtype))
            return allocation_card(names[stmt.buffer_var], type, captions.scope(stmt.buffer_var))
        case "LetStmt":
            name, value = names[stmt.var], formula.text(stmt.value, names)
            label, notes = f"let {name}", (f"= {value}",)
            return Node("statement", name=name, label=label, notes=notes, family="compute")
    if not captions.is_action(stmt):
        return None
    line = captions.statement(captions.Placed(stmt, names))
    name = names[ir.target(stmt)] if ir.kind(stmt) == "Store" else line.partition("(")[0]
    return Node("statement", name=name, notes=(line,), family=captions.family([stmt]))


def _allocation(buffer: Any, names: NameTable) -> Node:
    return allocation_card(names[buffer], formula.tensor_type(buffer), captions.scope(buffer))


def _control(word: str, *notes: str) -> Node:
    return Node("control", name=word, notes=notes, family="loop")


def _annotations(stmt: Any) -> list[str]:
    given = {str(key): value for key, value in stmt.annotations.items()}
    return [pragma(key, given[key]) for key in sorted(given)]


def _inlined(blocks: Sequence[str]) -> Iterator[Node]:
    for name in filter(None, blocks):
        yield inlined_card(name, ())
    if unnamed := blocks.count(""):
        yield inlined_card(f"{unnamed} block{'s' * (unnamed > 1)}", ())
