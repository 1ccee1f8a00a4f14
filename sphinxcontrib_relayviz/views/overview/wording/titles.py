"""What blocks are called: in words for what they do, and by the paths of their modules."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import groupby

from ...scene.cards import region_title
from ...wording import shape_text, title_of
from ..blocks import Block, Path, attends, shared_path, work_by_module
from ..idiom import NO_IDIOM, Trait
from ..idioms.naming import recognise
from ..idioms.tracing.site import Contents
from ..operations import ACTIVATIONS, CONVOLUTIONS, NORMS, PLUMBING, QUANTISING, WEIGHTED, Operation
from ..role import Role

#: A module with this share of the work is a wrapper, which names leave out.
_WRAPPER = 0.75
_MOST_WORDS, _LONGEST_NAME = 2, 36
LINE_WIDTH = 44
#: The most operations that the title of one kernel lists.
_MOST_LISTED = 3
_WORDS = NORMS | ACTIVATIONS | {"rotary": "rotary embedding", "attention": "attention"}
#: The kinds of block that go by what they do, with the name of their module beside that.
WORDED = frozenset({"vertex", "bundle", "layer", "formula", "embedding", "idiom", "side"})


class Names:
    """The names of the blocks of one function, from their paths."""

    def __init__(self, root: Block) -> None:
        self._stacks: list[Block] = []
        pending, steps = [root], []
        for block in pending:
            if block.kind in WORDED or block.is_atom:
                steps.append(block)
            else:
                pending += block.parts
                if _is_stack(block):
                    self._stacks.append(block)
        self._work = work_by_module(steps)

    def name(self, block: Block, within: Path = ()) -> str:
        """The end of its path, after ``within``. Empty if other blocks have that path too."""
        if block.kind in WORDED or block.is_atom:
            return self._short(block.path, within, 1 + (block.heavy > 0))
        if _weighted(block) <= self._work[block.path] <= block.heavy:
            return self._short(block.path, within)
        if not block.is_repeat:
            return ""
        depth = len(block.path) + 1
        first, last = (self._short(block.parts[at].path[:depth], within) for at in (0, -1))
        start, stop = (re.fullmatch(r"(.*?)(\d{1,9})", name) for name in (first, last))
        counts = start and stop and int(stop[2]) > int(start[2]) and start[1] == stop[1]
        return f"{first}–{stop[2]}" if counts and stop else ""

    def _short(self, path: Path, within: Path, most: int = _MOST_WORDS) -> str:
        start = len(shared_path((path, within))) if within else 0
        words = [at for at, word in enumerate(path) if not word.isdigit()]
        if start >= len(path) or not words:
            return "" if start else ".".join(path)
        for at in words[:-1]:
            if self._work[path[: at + 1]] >= _WRAPPER * self._work[()] > 0:
                start = max(start, at + 1)
        # A number needs the word before it.
        start = max([at for at in words if at <= start] or [0])
        return ".".join(path[max(start, words[-most:][0]) :])

    def title(self, block: Block, within: Path = ()) -> str:
        """The title of a block's card: its module's name, or else words for what it does."""
        if block.kind == "group" or (block.title and block.kind in WORDED):
            return block.title
        if block.kind in WORDED or block.is_atom or _function_name(block):
            return describe(block)
        name = self.name(block, within)
        if len(name) > _LONGEST_NAME or (block.kind in ("run", "residual") and block.heavy < 2):
            name = ""
        if block.is_repeat and block.parts[0].kind == "group":
            return block.parts[0].title
        if _is_stack(block) and not block.parts[0].has(Trait.ATTENTION):
            telling = len(self._stacks) > 1 and "." in name and "–" not in name and not within
            return name if telling else (not within and self._half(block)) or _layers(block)
        return describe(block) if block.title and block.kind != "run" else name or describe(block)

    def _half(self, stack: Block) -> str:
        """Which half of an encoder-decoder model a stack of layers is. Empty if it is neither."""
        if len(self._stacks) != 2 or stack not in self._stacks:
            return ""
        encoder, decoder = sorted(self._stacks, key=lambda each: bool(_cross_attentions(each)))
        if _cross_attentions(encoder) or not _reads(_cross_attentions(decoder), encoder, decoder):
            return ""
        if _layers(stack) != "layers":
            return ""
        return "encoder layers" if stack is encoder else "decoder layers"


def _weighted(block: Block) -> int:
    return sum(each.name in WEIGHTED for each in block.operations)


def holds_attention(block: Block) -> bool:
    """Whether attention was found in it. A softmax near a product is not enough."""
    return attends(block) and any(
        each.has(Trait.ATTENTION) or "attention" in each.names for each in block.walk()
    )


def _is_stack(block: Block) -> bool:
    """Whether it is a sequence of attention layers."""
    return block.kind == "sequence" and holds_attention(block)


def _cross_attentions(block: Block) -> list[Block]:
    return [each for each in block.walk() if each.has(Trait.READS_CONTEXT)]


def _reads(attentions: Sequence[Block], source: Block, stack: Block) -> bool:
    """Whether these attentions read what comes from ``source``, other than through their stack."""
    wanted, seen = set(source.vertices), set(stack.vertices)
    pending = [vertex for each in attentions for vertex in each.vertices]
    for vertex in pending:
        if vertex in wanted:
            return True
        pending += (fresh := [each for each in vertex.sources() if each not in seen])
        seen.update(fresh)
    return False


def _layer_count(block: Block) -> int:
    """How many transformer layers a block holds: the runs of self-attention among its parts."""
    if block.kind == "sequence":
        return sum(map(_layer_count, block.parts))
    inner = [each for each in block.parts if each.kind == "sequence" and holds_attention(each)]
    if inner:
        return sum(map(_layer_count, inner))
    kinds = [each.has(Trait.ATTENTION) for each in idioms_in(block)]
    return max(sum(is_attention for is_attention, _ in groupby(kinds)), int(attends(block)))


def _layers(stack: Block) -> str:
    """What the units of a stack are. Where kinds of layer take turns, a unit holds one of each."""
    number = _layer_count(stack.parts[0])
    return {1: "layers", 2: "pairs of layers"}.get(number, f"groups of {number} layers")


def describe(block: Block) -> str:
    """What a block does, in a few words. For a repeat, what one of its units does."""
    block = block.core or block
    if block.title:
        return block.title
    if name := _function_name(block):
        return name
    if block.kind in ("vertex", "layer", "formula") or block.is_atom:
        return operation_words(block)[0]
    if block.is_repeat:
        return recognise(block)[0].title or _unit_title(block.parts)
    return _structure_title(block) or outline(block) or _tally(block)


def _unit_title(units: Sequence[Block]) -> str:
    """A title that is true of each unit of a repeat."""
    if any(unit.is_repeat for unit in units):
        return "block"  # The title of one layer would hide that each unit has many.
    titles = {describe(unit) for unit in units}
    title = titles.pop() if len(titles) == 1 else _common_title(units)
    # "a · b ×3" would read as three of b.
    return "block" if any(sign in title for sign in ("·", "…", " ×")) else title


def _structure_title(block: Block) -> str:
    """Words for the way in which a block's parts are wired. Empty if we have none."""
    idiom, _ = recognise(block)
    is_one_layer = holds_attention(block) and _layer_count(block) == 1
    if idiom.id == "residual" and is_one_layer:
        return "attention block"
    if idiom.title:
        return idiom.title
    if block.kind in ("branches", "residual"):
        return _join_title(block)
    has_skips = any(part.kind == "residual" for part in block.parts)
    return "layer" if block.kind in ("unit", "scope") and is_one_layer and has_skips else ""


def operation_words(block: Block) -> list[str]:
    """Words for a layer or a call: for its principal operation, then for the others."""
    operations = block.operations
    names = [operation.name for operation in operations]
    known = (next((op for op in operations if op.name in kind), None) for kind in (WEIGHTED, NORMS))
    principal = next(filter(None, known), None)
    if block.vertex and not principal and not _is_seen_through(block):
        has_word = len(names) == 1 and (names[0] in _WORDS or _surely_enlarges(operations[0]))
        return [_word(operations[0]) if has_word else title_of(block.vertex.node)]
    layers = [_word(each) for each in operations if each.name in WEIGHTED]
    if len(layers) > 1:
        return [_several(layers), *_other_words(operations, principal, WEIGHTED)]
    words = [_word(principal)] if principal else []
    words = list(dict.fromkeys(words + _other_words(operations, principal)))
    words = words or [title_of(block.vertices[-1].node)]
    # No one operation of a light kernel may stand for it.
    return [_listed(words)] if block.is_atom and not block.heavy else words


def _is_seen_through(call: Block) -> bool:
    """Whether a vertex calls a function or kernel whose operations we know."""
    first = call.operations[0].name if call.operations else "call"
    return bool(call.vertex and call.vertex.opens) and first not in ("kernel", "call")


def _several(layers: list[str]) -> str:
    """One title for the layers of a kernel that has more than one."""
    return f"{layers[0]} ×{len(layers)}" if len(set(layers)) == 1 else _listed(layers)


def _listed(words: Sequence[str]) -> str:
    return " · ".join(words[:_MOST_LISTED]) + (" …" if len(words) > _MOST_LISTED else "")


def _other_words(
    operations: Sequence[Operation], principal: Operation | None, besides: Collection[str] = ()
) -> list[str]:
    """Words for the operations that go with the principal one, less those that it implies."""
    has_norm = any(each.name in NORMS for each in operations)
    words = []
    for operation in operations:
        name = operation.name
        if operation is principal or name in besides:
            continue
        if not principal or (operation.joins and name != "subtract"):
            words.append(_word(operation))
        elif not _is_implied(operation, has_norm):
            words.append("bias" if name == "add" else _word(operation))
    return list(dict.fromkeys(words))


def _is_implied(operation: Operation, has_norm: bool) -> bool:
    """Whether it is the scale or shift of a norm, or part of the rescaling of integers."""
    name = operation.name
    if name == "add":
        return operation.integer or has_norm
    if name == "subtract":
        return operation.integer or not operation.joins
    is_correction = name in ("sum", "average pool") and operation.integer
    return is_correction or name in ("multiply", "divide", "round")


def _surely_enlarges(operation: Operation) -> bool:
    """Whether it is a resize that makes an image larger. Symbolic sizes do not tell."""
    changed = [(a, b) for a, b in zip(operation.given, operation.result, strict=False) if a != b]
    grown = [isinstance(a, int) and isinstance(b, int) and a < b for a, b in changed]
    return operation.name == "upsample" and bool(grown) and all(grown)


def _word(operation: Operation) -> str:
    """Words for one operation, such as ``3×3 conv``."""
    name = operation.name
    if operation.deformable:
        return f"{shape_text(operation.window)} deformable conv".lstrip()
    if name == "linear" and operation.given and operation.result:
        return f"linear {shape_text(operation.given[-1:])} → {shape_text(operation.result[-1:])}"
    if name in CONVOLUTIONS and len(window := operation.window) > 1:
        return f"{shape_text(window)} {name}"
    if name in CONVOLUTIONS and operation.window:
        return f"{name}1d"
    if name == "upsample" and not _surely_enlarges(operation):
        return "resize"
    if name == "global pool" and sum(size != 1 for size in operation.result[1:]) > 1:
        return "adaptive pool"
    return _WORDS.get(name, name)


def outline(block: Block) -> str:
    """Its parts in turn, if that fits a line."""
    parts = [part for part in block.parts if part.role is Role.MAIN] or block.parts
    if block.kind != "run" and attends(block) and all(p.kind != "sequence" for p in block.walk()):
        idioms = idioms_in(block)
        parts = idioms if sum(each.heavy for each in idioms) == block.heavy else parts
    if len(parts) > LINE_WIDTH // 4:
        return ""
    words = [describe(p) + (f" ×{len(p.parts)}" if p.is_repeat else "") for p in parts]
    for shown in (words, [re.sub(r" \S+ → \S+|^\S+×\S+ ", "", word) for word in words]):
        if len(text := " · ".join(shown)) <= LINE_WIDTH:
            return text
    return ""


def idioms_in(block: Block) -> list[Block]:
    """Its attention blocks, MLPs and mixtures of experts, outside of any repeat."""
    if block.has(Trait.SUBLAYER):
        return [block]
    return [] if block.is_repeat else [each for part in block.parts for each in idioms_in(part)]


def commonest(block: Block) -> list[tuple[str, int]]:
    """Its two commonest operations: of the heavy ones, if it has any."""
    names = Counter([operation.name for operation in block.operations])
    names += Counter(conv=sum(names.pop(name, 0) for name in CONVOLUTIONS))
    heavy = Counter({name: n for name, n in names.items() if name in WEIGHTED | {"attention"}})
    work = Counter({name: n for name, n in names.items() if name not in PLUMBING | QUANTISING})
    found = heavy or work or names or Counter(title_of(vertex.node) for vertex in block.vertices)
    return [(_WORDS.get(name, name), number) for name, number in found.most_common(2)]


def _tally(block: Block) -> str:
    if block.kind == "run" and len(block.parts) <= LINE_WIDTH // 4:
        text = f"{describe(block.parts[0])} … {describe(block.parts[-1])}"
        if len(text) <= LINE_WIDTH and text.count("…") == 1:
            return text
    return ", ".join(name for name, _ in commonest(block)) + ", …"


def _common_title(units: Sequence[Block]) -> str:
    """A title for units that each have another: what kind of layer or block they all are."""
    if all(unit.kind in ("vertex", "bundle", "layer") for unit in units):
        kinds = {tuple(op.name for op in unit.operations if op.name in WEIGHTED) for unit in units}
        names = kinds.pop() if len(kinds) == 1 else ()
        return names[0] if len(names) == 1 else "block"
    return "residual block" if all(map(is_residual, units)) else "block"


def is_residual(block: Block) -> bool:
    """Whether it adds its input to what a branch makes of that."""
    return block.kind == "residual" and recognise(block)[0] is not NO_IDIOM


def _function_name(block: Block) -> str:
    """The title of a function that is drawn in place. Empty for any other block."""
    if not block.region or block.is_atom:
        return ""
    function = block.region.function
    is_named = function.name or function.composite or function.backend
    return ("" if is_named else recognise(block)[0].title) or region_title(block.region)


def is_inverted_bottleneck(block: Block) -> bool:
    return recognise(block)[0].id == "inverted-bottleneck"


def is_dense_block(block: Block) -> bool:
    return recognise(block)[0].id == "dense-block"


def _join_title(block: Block) -> str:
    """How many branches meet at the end of a block, and in what. Empty if that is not plain."""
    main = [part for part in reversed(block.parts) if part.role is Role.MAIN]
    join = next((part for part in main if any(op.joins for op in part.operations)), main[0])
    # A fused function may go on after it has joined.
    if [each.name for each in join.operations if each.joins][-1:] == ["concat"]:
        name, word = "concat", "concatenate"
    elif join.names == {"add"} and join.vertex:
        name, word = "add", "add"
    else:
        return ""
    last = next(Contents(join).last_first(name), None)
    return f"{len(last.operands if name == 'concat' else last.data)}-way {word}" if last else ""
