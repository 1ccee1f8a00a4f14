"""The line under a block's title, which says what is in it."""

from collections.abc import Sequence
from itertools import takewhile

from ...graph.counts import is_operator
from ...wording import count, shape_text, some
from ..blocks import Block
from ..idiom import NO_IDIOM, Idiom, Trait
from ..idioms.naming import recognise
from ..operations import CONVOLUTIONS, HEAVY
from .operators import commonest, operation_words
from .stacks import holds_attention, is_stack
from .titles import VAGUE, WORDED, describe, is_residual, outline

#: More tables than this do not fit a line. BERT has three.
_MOST_TABLES = 3
#: A list of up to this many characters leaves room on its line for "×12 each".
_LONGEST_INNER_LIST = 32


def contents(unit: Block, title: str, block: Block) -> str:
    """What a block holds, in words that add to its ``title``. Empty if there are none.

    ``unit`` is the block itself or, if that is a repeat, one of its units.
    """
    core = unit.core or unit
    units = block.parts if block.is_repeat else [block]
    if core.kind in ("vertex", "layer", "formula") or core.is_atom:
        words = [describe(core)] if core.title else operation_words(core)
        if len({describe(each) for each in units}) > 1:
            words[0] = describe(block)
        return " · ".join(word for word in words if word != title)
    if core.kind == "embedding":
        return _of_embedding(core, units)
    if core.kind in WORDED:
        return _of_idiom(core, title)
    if core.is_repeat and block.is_repeat:
        return _of_inner_repeats(units) or _size(block)
    return _of_known_structure(units, title) or _of_parts(core, title, block)


def _of_embedding(core: Block, units: Sequence[Block]) -> str:
    if core.names & CONVOLUTIONS:
        return operation_words(core)[0]
    tables = set(map(tables_of, units))
    return tables.pop() if len(tables) == 1 else ""


def _of_idiom(core: Block, title: str) -> str:
    """An idiom's title if the card has another, and its note, which attention has as an aside."""
    name = core.title if core.title != title else ""
    note = "" if core.has(Trait.ATTENTION) else core.note
    said = ": ".join(filter(None, (name, note)))
    # A fused kernel may go on after the idiom's last layer, as with the add of the skip.
    last = core.parts[-1].core or core.parts[-1]
    is_fused = core.heavy > 1 and last.is_atom and last.heavy
    later = takewhile(lambda each: each.name not in HEAVY, reversed(last.operations))
    joins = [each.name for each in later if each.joins][::-1] if is_fused else []
    if joins and joins[0] in core.idiom.ends:
        del joins[0]  # It is the idiom's own last operator, as a squeeze-excite's multiply is.
    return ", ".join(filter(None, (said, f"then {' · '.join(joins)}" if joins else "")))


def _of_inner_repeats(units: Sequence[Block]) -> str:
    """Words for units that are repeats themselves, as towers of equal layers are."""
    said = {_as_a_repeat(unit) if unit.is_repeat else "" for unit in units}
    return f"{only} each" if len(said) == 1 and (only := said.pop()) else ""


def _as_a_repeat(repeat: Block) -> str:
    """A repeat's title and count, such as ``linear 4 → 4 ×11`` or ``(exp · add) ×3``."""
    lists = {outline(unit) if unit.kind == "unit" else "" for unit in repeat.parts}
    listed = lists.pop() if len(lists) == 1 else ""
    is_brief = listed and len(listed) <= _LONGEST_INNER_LIST and "·" in describe(repeat.parts[0])
    return f"{f'({listed})' if is_brief else describe(repeat)} ×{len(repeat.parts):,}"


def _of_known_structure(units: Sequence[Block], title: str) -> str:
    """Words for a dense block, a recurrence or an inverted bottleneck, if all units are one."""
    idiom, note = _idiom_of_all(units)
    if idiom.id == "recurrence":
        return note
    if idiom.id not in ("dense-block", "inverted-bottleneck"):
        return ""
    return ", ".join(filter(None, (idiom.title if idiom.title != title else "", note)))


def _of_parts(core: Block, title: str, block: Block) -> str:
    """A list of the parts if that fits a line, and otherwise a count of what is in them."""
    residuals = "" if block.is_repeat else _residual_blocks(core)
    listed = residuals if residuals and core.has(Trait.LEVEL) else outline(core)
    if listed:
        return "" if listed == title else listed
    if title.endswith("…") and title == describe(core):  # It counts the commonest already.
        return _size(block)
    if not block.is_repeat and (said := residuals or _only_repeat(core)):
        return said
    idiom, _ = _idiom_of_all(block.parts if block.is_repeat else [block])
    if idiom.title not in ("", title):
        return idiom.title
    facts = {tuple(commonest(each)[:1]) for each in (block.parts if block.is_repeat else [block])}
    fact = facts.pop() if len(facts) == 1 else ()
    return _size(block) + "".join(f": {number:,} {name}, …" for name, number in fact)


def _idiom_of_all(units: Sequence[Block]) -> tuple[Idiom, str]:
    """The idiom that each of these blocks is, and its note. ``NO_IDIOM`` if they do not agree."""
    first, others = recognise(units[0].core or units[0]), units[1:]
    agree = first[0] is not NO_IDIOM and all(recognise(u.core or u) == first for u in others)
    return first if agree else (NO_IDIOM, "")


def _only_repeat(block: Block) -> str:
    """Words for the one stack of attention layers in a block, or else for its one repeat."""
    stacks = [each for each in block.walk() if is_stack(each)]
    if len(stacks) == 1:
        return f"attention layer ×{len(stacks[0].parts)}, …"
    repeats = [part for part in block.parts if part.is_repeat]
    title = describe(repeats[0]) if len(repeats) == 1 else VAGUE
    return "" if title == VAGUE else f"{title} ×{len(repeats[0].parts)}, …"


def _residual_blocks(block: Block) -> str:
    """A count of a block's outermost residual blocks, if it is little else and some convolve."""
    pending, found = list(block.parts), list[Block]()
    for each in pending:
        if is_residual(each):
            found.append(each)
        elif each.kind not in WORDED:
            pending += each.parts
    plain = [each for each in found if not holds_attention(each)]
    other_layers = block.heavy - sum(each.heavy for each in found)
    if not plain or other_layers > len(found) or not all(b.names & CONVOLUTIONS for b in plain):
        return ""
    words = [count(len(plain), "residual block")]
    if attending := len(found) - len(plain):
        words.append(f"{attending} attention")
    return ", ".join([*words, "…"] if other_layers else words)


def _size(block: Block) -> str:
    """How many operators a block has, or each unit of a repeat."""
    sizes = sorted(map(_operators, block.parts if block.is_repeat else [block]))
    fewest = f"{sizes[0]:,}–" if sizes[0] < sizes[-1] else ""
    return fewest + count(sizes[-1], "operator") + (" each" if block.is_repeat else "")


def _operators(block: Block) -> int:
    return sum(
        is_operator(vertex) or vertex.node.kind not in ("op", "call") or bool(vertex.opens)
        for vertex in block.live_vertices
    )


def tables_of(block: Block) -> str:
    """The shapes of the tables that a block looks rows up in."""
    found = (op for each in block.walk() if each.vertex for op in each.operations)
    return some([shape_text(op.window) for op in found if op.name == "embedding"], _MOST_TABLES)


def fused_functions(block: Block) -> str:
    """How many fused functions a block spans, if they are several and it is no idiom."""
    regions = {vertex.region for vertex in block.vertices if vertex.region.function.kind == "fused"}
    is_told = len(regions) > 1 and block.kind not in WORDED
    return f"in {len(regions):,} fused functions" if is_told else ""
