"""The card of each kind of TIR statement in a loop nest. Attributes hold what notes leave out."""

from dataclasses import replace
from typing import Any

from ....graph import Node, Type, Value
from ...common.objects import plain
from ..memory.buffers import Buffers
from ..syntax import captions, formula, ir, threads
from ..syntax.captions import PlacedStatement
from ..syntax.formula import LOOSE
from ..syntax.names import NameTable
from .nest import Loop, allocation_card, pragma

#: By ``IterVar.iter_type``.
_AXIS_KINDS = {0: "spatial", 2: "reduce", 3: "scan", 4: "opaque"}
_PLURALS = {"cta": "CTAs"}


def control_card(word: str, *notes: str) -> Node:
    return Node("control", name=word, notes=notes, family="loop")


def condition_card(word: str, stmt: Any, names: NameTable) -> Node:
    """An ``if`` or a ``while``."""
    card = control_card(word, formula.text(stmt.condition, names))
    if "…" not in card.notes[0]:
        return card
    return replace(card, attrs={"condition": formula.full_line([(stmt.condition, LOOSE)], names)})


def attribute_card(stmt: Any, names: NameTable) -> Node:
    if ir.is_thread_launch(stmt):
        name = names[stmt.node.var]
        return Loop(name, None, stmt.value, thread=str(stmt.node.thread_tag) or name).card(names)
    key = str(stmt.attr_key)
    if key == "tirx.device_entry":
        return replace(control_card("on the device"), family="thread")
    return control_card("pragma" if key.startswith("pragma_") else "attr", pragma(key, stmt.value))


def scope_ids_card(ids: threads.ScopeIds, names: NameTable) -> Node:
    """``bx = cta_id([4])``, which is to TIRx what a loop bound to ``blockIdx.x`` is to TIR."""
    name = ", ".join(names[each] for each in ids.variables)
    sizes = tuple(map(formula.dim, ids.extents))
    count = " × ".join(map(str, sizes)) or "all"
    noun = _PLURALS.get(ids.scope, f"{ids.scope}s").removesuffix("s" if sizes == (1,) else "")
    parent = _PLURALS.get(ids.parent, ids.parent).removesuffix("s")
    attrs: dict[str, Value] = {"bind": ids.function}
    if sizes:
        attrs["extent"] = sizes[0] if len(sizes) == 1 else sizes
    label, notes = f"{name} = {ids.function}", (f"{count} {noun} of the {parent}",)
    return Node("loop", name=name, label=label, attrs=attrs, notes=notes, family="thread")


def simple_card(stmt: Any, names: NameTable, buffers: Buffers | None) -> Node | None:
    """The card of a statement that encloses nothing. None if there is nothing to say."""
    match ir.kind(stmt):
        case "ProducerRealize":
            tensor, scope = stmt.producer, str(stmt.storage_scope).replace("global", "")
            return allocation_card(names[tensor], formula.tensor_type(tensor), scope)
        case "AllocBuffer":
            return allocation(stmt.buffer, names, *annotations(stmt))
        case "BufferRealize":
            return allocation(stmt.buffer, names)
        case "Allocate":
            type = Type(shape=tuple(map(formula.dim, stmt.extents)), dtype=str(stmt.dtype))
            name, scope = names[stmt.buffer_var], captions.scope(stmt.buffer_var)
            return allocation_card(name, type, scope, annotations(stmt))
        case "DeclBuffer":
            return _view_card(stmt.buffer, names, buffers)
        case "LetStmt":
            name, value = names[stmt.var], formula.text(stmt.value, names)
            card = Node("statement", name=name, label=f"let {name}", notes=(f"= {value}",))
            return replace(card, attrs=_in_full(stmt, value, names), family="compute")
    if not captions.is_action(stmt):
        return None
    line = captions.statement(PlacedStatement(stmt, names))
    attrs, notes = _in_full(stmt, line, names), [line]
    if ir.kind(stmt) == "TilePrimitiveCall":
        name, attrs["scope"] = captions.callee(stmt), threads.executor(stmt)
        notes += _tile_settings(stmt, names)
    else:
        name = names[ir.target(stmt)] if ir.kind(stmt) == "Store" else line.partition("(")[0]
    family = captions.family([stmt])
    if line == f"{name}()":
        notes.remove(line)
    return Node("statement", name=name, attrs=attrs, notes=tuple(notes), family=family)


def allocation(buffer: Any, names: NameTable, *remarks: str) -> Node:
    type, scope = formula.tensor_type(buffer), captions.scope(buffer)
    card = allocation_card(names[buffer], type, scope, remarks)
    return replace(card, attrs={**card.attrs, **_arrangement(buffer, names)})


def block_attrs(block: Any, names: NameTable) -> dict[str, Value]:
    """What a block declares of itself."""
    axes = tuple(
        f"{names[axis.var]}: {_AXIS_KINDS.get(int(axis.iter_type), 'other')}, "
        + formula.domains([axis], names).removeprefix("over ")
        for axis in ir.members(block.iter_vars)
    )
    reads, writes = (
        tuple(formula.full_line([(region, LOOSE)], names) for region in ir.members(regions))
        for regions in (block.reads, block.writes)
    )
    attrs: dict[str, Value] = {"axes": axes, "reads": reads, "writes": writes}
    return {name: value for name, value in attrs.items() if value}


def annotations(stmt: Any) -> list[str]:
    given = {str(key): value for key, value in stmt.annotations.items()}
    return [pragma(key, given[key]) for key in sorted(given)]


def _in_full(stmt: Any, shown: str, names: NameTable) -> dict[str, Value]:
    return {"statements": captions.in_full([PlacedStatement(stmt, names)])} if "…" in shown else {}


def _tile_settings(stmt: Any, names: NameTable) -> list[str]:
    scope = threads.executor(stmt)
    settings = {**dict(stmt.workspace.items()), **dict(stmt.config.items())}
    if stmt.dispatch:
        settings["dispatch"] = str(stmt.dispatch)
    who = "by each thread" if scope == "thread" else f"by each {scope.replace('cta', 'CTA')}"
    return [who, *(f"{key} = {formula.text(settings[key], names)}" for key in sorted(settings))]


def _view_card(buffer: Any, names: NameTable, buffers: Buffers | None) -> Node | None:
    """A declaration has a card where it gives storage another name, or is storage itself."""
    name = names[buffer]
    if len(getattr(buffer, "allocated_addr", None) or ()):
        return allocation(buffer, names, f"at {formula.text(buffer.allocated_addr[0], names)}")
    if buffers is None:
        return None
    key = buffers.key(buffer)
    if name == (whole := names[buffers.declared[key]]):
        pool = buffers.pool_of.get(key) if buffer.same_as(buffers.declared[key]) else None
        return None if pool is None else allocation(buffer, names, f"from {names[pool]}")
    card = Node("view", name=name, label=f"view {name}", notes=(f"of {whole}",), family="memory")
    return replace(card, type=formula.tensor_type(buffer), attrs=_arrangement(buffer, names))


def _arrangement(buffer: Any, names: NameTable) -> dict[str, Value]:
    """How a buffer's elements lie in memory, where that is not row by row from its start."""
    found: dict[str, Value] = {}
    if len(buffer.strides):
        found["strides"] = tuple(map(formula.dim, buffer.strides))
    if buffer.elem_offset is not None and ir.integer(buffer.elem_offset) != 0:
        found["offset"] = formula.text(buffer.elem_offset, names)
    layout = getattr(buffer, "layout", None) if hasattr(type(buffer), "layout") else None
    if layout is not None and not (ir.kind(layout) == "TileLayout" and layout.is_trivial()):
        found["layout"] = plain(layout)
    return found
