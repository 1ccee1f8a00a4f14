"""The lines under a block's title: what is in it, and how the units of a repeat differ."""

from collections.abc import Mapping, Sequence

from ...graph.counts import is_operator
from ...graph.model import Vertex
from ...wording import count, shape_text, some
from ..blocks import Block, attends
from ..idiom import Trait
from ..operations import CONVOLUTIONS
from ..role import Role
from ..structure.likeness import has_own_scales
from .titles import (
    WORDED,
    commonest,
    describe,
    is_dense_block,
    is_inverted_bottleneck,
    operation_words,
    outline,
)


def contents(unit: Block, title: str, block: Block) -> str:
    core = unit.core or unit
    if core.kind in ("vertex", "layer", "formula") or core.is_atom:
        words = [describe(core)] if core.title else operation_words(core)
        if block.is_repeat and len({describe(each) for each in block.parts}) > 1:
            words[0] = describe(block)
        return " · ".join(word for word in words if word != title)
    if core.kind == "embedding":
        if core.names & CONVOLUTIONS:
            return operation_words(core)[0]
        tables = set(map(tables_of, block.parts if block.is_repeat else [core]))
        return tables.pop() if len(tables) == 1 else ""
    if core.kind in WORDED:
        said = [core.title * (core.title != title), core.note * (not core.has(Trait.ATTENTION))]
        # A fused kernel may end in the add of the skip.
        adds = core.heavy > 1 and any(
            op.joins and op.name == "add" for op in core.parts[-1].operations
        )
        return ", ".join(filter(None, (": ".join(filter(None, said)), "then add" * adds)))
    if is_dense_block(core):
        layers = next(len(part.parts) for part in core.parts if part.is_repeat)
        return "dense block, " * (title != "dense block") + count(layers, "layer")
    if core.idiom.id == "recurrence":
        return core.note
    if is_inverted_bottleneck(core) and (kind := describe(core)) != title:
        return kind
    census = "" if block.is_repeat else _census(core)
    listed = (core.has(Trait.LEVEL) and census) or outline(core)
    if listed and listed != title:
        return listed
    sizes = sorted(map(_operators, block.parts if block.is_repeat else [block]))
    size = f"{sizes[0]:,}–" * (sizes[0] < sizes[-1]) + count(sizes[-1], "operator")
    size += " each" * block.is_repeat
    if listed or title.endswith("…"):
        return size * (not listed)
    if census:
        return census
    stacks = [each for each in core.walk() if each.kind == "sequence" and attends(each)]
    if len(stacks) == 1 and not block.is_repeat:
        return f"attention layer ×{len(stacks[0].parts)}, …"
    repeats = [part for part in core.parts if part.is_repeat]
    if len(repeats) == 1 and not block.is_repeat:
        return f"{describe(repeats[0])} ×{len(repeats[0].parts)}, …"
    facts = {tuple(commonest(each)[:1]) for each in (block.parts if block.is_repeat else [block])}
    return (
        size + "".join(f": {n:,} {name}, …" for name, n in facts.pop()) if len(facts) == 1 else size
    )


def _census(block: Block) -> str:
    """Its outermost residual blocks, if it is little else, and some of them convolve."""
    pending, found = list(block.parts), list[Block]()
    for each in pending:
        if each.kind == "residual":
            found.append(each)
        elif each.kind not in WORDED:
            pending += each.parts
    plain = [each for each in found if not attends(each)]
    others = block.heavy - sum(each.heavy for each in found)
    if not plain or others > len(found) or any(not each.names & CONVOLUTIONS for each in plain):
        return ""
    attending = len(found) - len(plain)
    counts = [count(len(plain), "residual block"), *[f"{attending} attention"] * bool(attending)]
    return ", ".join([*counts, *["…"] * bool(others)])


def tables_of(block: Block) -> str:
    """The shapes of the tables that it looks rows up in."""
    found = (op for each in block.walk() if each.vertex for op in each.operations)
    return some([shape_text(op.window) for op in found if op.name == "embedding"], 3)


def _operators(block: Block) -> int:
    live = [vertex for vertex in block.vertices if vertex.mark != "removed"] or block.vertices
    return sum(
        is_operator(vertex) or vertex.node.kind not in ("op", "call") or bool(vertex.opens)
        for vertex in live
    )


def fused_functions(block: Block) -> str:
    regions = {vertex.region for vertex in block.vertices if vertex.region.function.kind == "fused"}
    return (
        f"in {len(regions):,} fused functions"
        if len(regions) > 1 and block.kind not in WORDED
        else ""
    )


def _shapes(vertices: Sequence[Vertex]) -> object:
    return [(vertex.type, [node.type for _, node in vertex.folded()]) for vertex in vertices]


def _attributes(vertices: Sequence[Vertex]) -> object:
    return [(v.node.attrs, v.node.notes) for v in vertices if not has_own_scales(v.node)]


def caveats(block: Block, roles: Mapping[Vertex, Role], shown: bool = False) -> list[str]:
    """How the units of a repeat differ and stand. One that is ``shown`` has their outline."""
    if not block.is_repeat:
        return []
    units = [[v for v in unit.vertices if roles[v] is Role.MAIN] for unit in block.parts]
    skips = sum(unit.kind == "residual" for unit in block.parts)
    found = []
    if 0 < skips < len(units) and all(unit.kind in ("residual", "unit") for unit in block.parts):
        found.append(f"{skips} with a skip")
    elif len({tuple(each.name for each in unit.operations) for unit in block.parts}) > 1:
        found.append("details vary" if shown else "structure varies")
    elif varying := [
        aspect
        for aspect, look in (("shapes", _shapes), ("attributes", _attributes))
        if any(look(unit) != look(units[0]) for unit in units[1:])
    ]:
        found.append(f"{' and '.join(varying)} vary")
    if block.kind == "parallel":
        found.append("side by side")
    elif len(units) > 2 and all(len(u.reads) == n for n, u in enumerate(block.parts)):
        found.append("each reads all before it")
    return found
