"""The card of each kind of TIR statement in a loop nest. Attributes hold what notes leave out."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import Any

from ....graph import Node, Type, Value
from ...common.objects import plain
from ..memory import calls
from ..memory.buffers import Buffers
from ..syntax import captions, formula, ir, threads
from ..syntax.captions import PlacedStatement
from ..syntax.formula import LOOSE
from ..syntax.names import NameTable
from .nest import Loop, allocation_card, pragma

#: By ``IterVar.iter_type``.
_AXIS_KINDS = {0: "spatial", 2: "reduce", 3: "scan", 4: "opaque"}
_PLURALS = {"cta": "CTAs"}
#: What the axes of a layout count, other than threads.
_HOLDERS = {
    "laneid": "lanes",
    "wgid": "warpgroups",
    **dict.fromkeys(("warpid", "wid_in_wg"), "warps"),
    **dict.fromkeys(("bx", "by", "bz", "cbx", "cby", "cbz"), "CTAs"),
}


def control_card(word: str, *notes: str) -> Node:
    return Node("control", name=word, notes=notes, family="loop")


def condition_card(word: str, stmt: Any, names: NameTable) -> Node:
    """The card of an ``if`` or a ``while``."""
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
    """The card of TIRx's ``bx = cta_id([4])``, drawn like a loop bound to ``blockIdx.x``."""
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
    return _action_card(stmt, names) if captions.is_action(stmt) else None


def scalar_card(store: Any, names: NameTable) -> Node:
    """A scalar's declaration and its first value, on one line: ``row = lane // 4``."""
    card = _action_card(store, names)
    if len(card.notes[0]) > formula.WIDTH:
        return card
    return replace(card, label=card.notes[0], notes=(), attrs={"value": card.notes[0]})


def _action_card(stmt: Any, names: NameTable) -> Node:
    line = captions.statement(PlacedStatement(stmt, names))
    attrs, notes = _in_full(stmt, line, names), [line]
    if ir.kind(stmt) == "TilePrimitiveCall":
        name, attrs["scope"] = captions.callee(stmt), threads.executor(stmt)
        notes += _tile_settings(stmt, names)
    elif ir.kind(stmt) == "Store":
        name = names[ir.target(stmt)]
    else:
        name = captions.callee(stmt) if calls.tile_of(stmt) else line.partition("(")[0]
    notes += captions.tile_notes(stmt)
    family = captions.family([stmt])
    if line == f"{name}()":
        notes.remove(line)
    return Node("statement", name=name, attrs=attrs, notes=tuple(notes), family=family)


def allocation(buffer: Any, names: NameTable, *remarks: str) -> Node:
    type, scope = formula.tensor_type(buffer), captions.scope(buffer)
    card = allocation_card(names[buffer], type, scope, (*_distribution(buffer), *remarks))
    return replace(card, attrs={**card.attrs, **_arrangement(buffer, names)})


def block_attrs(block: Any, names: NameTable) -> dict[str, Value]:
    """The axes and the regions that a block declares."""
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


def annotations(stmt: Any, without: str = "") -> list[str]:
    given = {str(key): value for key, value in stmt.annotations.items()}
    return [pragma(key, given[key]) for key in sorted(given) if key != without]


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
    """The card of a declaration that renames storage, or is storage itself. Else None."""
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
    card = replace(card, notes=(*card.notes, *_distribution(buffer)))
    return replace(card, type=formula.tensor_type(buffer), attrs=_arrangement(buffer, names))


def _distribution(buffer: Any) -> list[str]:
    """For a fragment, how threads share it: ``8×16 over 32 lanes, 4 each``. Else nothing."""
    layout = _layout(buffer)
    if ir.kind(layout) != "TileLayout":
        return []
    counts: dict[str, int] = defaultdict(lambda: 1)
    for group in (layout.shard, layout.replica):
        for each in (each for each in group if each.axis.is_thread()):
            if (extent := ir.integer(each.extent)) is None:
                return []
            counts[_HOLDERS.get(str(each.axis.name), "threads")] *= extent
    copies = math.prod(ir.integer(e.extent) or 1 for e in layout.replica if e.axis.is_thread())
    holders = " × ".join(f"{count} {noun}" for noun, count in counts.items() if count > 1)
    if not holders:
        return []
    shape = "×".join(str(formula.dim(size)) for size in buffer.shape)
    each = formula.dim(layout.storage().size())
    return [
        f"{shape} over {holders}, {each} each" + (f", in {copies} copies" if copies > 1 else "")
    ]


def _layout(buffer: Any) -> Any:
    return buffer.layout if hasattr(type(buffer), "layout") else None


def _arrangement(buffer: Any, names: NameTable) -> dict[str, Value]:
    """How a buffer's elements lie in memory, where that is not row by row from its start."""
    found: dict[str, Value] = {}
    if len(buffer.strides):
        found["strides"] = tuple(map(formula.dim, buffer.strides))
    if buffer.elem_offset is not None and ir.integer(buffer.elem_offset) != 0:
        found["offset"] = formula.text(buffer.elem_offset, names)
    layout = _layout(buffer)
    if layout is not None and not (ir.kind(layout) == "TileLayout" and layout.is_trivial()):
        found["layout"] = plain(layout)
    return found
