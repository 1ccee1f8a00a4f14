"""What blocks are called: in words for what they do, and by the paths of their modules."""

import re
from collections import Counter
from collections.abc import Sequence

from ...graph.model import Vertex
from ...scene.cards import region_title
from ...wording import shape_text, title_of
from ..blocks import Block, Path, attends, shared_path, work_by_module
from ..idiom import Trait
from ..operations import ACTIVATIONS, CONVOLUTIONS, NORMS, PLUMBING, QUANTISING, WEIGHTED, Operation
from ..role import Role

#: A module with this share of the work is a wrapper, which names leave out.
_WRAPPER = 0.75
_MOST_WORDS, _LONGEST_NAME = 2, 36
LINE_WIDTH = 44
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
                if block.kind == "sequence" and attends(block):
                    self._stacks.append(block)
        self._work = work_by_module(steps)

    def name(self, block: Block, within: Path = ()) -> str:
        """The end of its path, after ``within``. Empty if other blocks have that path too."""
        if block.kind in WORDED or block.is_atom:
            return self._short(block.path, within, 1 + (block.heavy > 0))
        if self._work[block.path] <= block.heavy:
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
        if block.kind == "group" or (block.title and block.kind in WORDED):
            return block.title
        if block.kind in WORDED or block.is_atom or _function_name(block):
            return describe(block)
        name = self.name(block, within)
        if len(name) > _LONGEST_NAME or (block.kind in ("run", "residual") and block.heavy < 2):
            name = ""
        if block.kind == "sequence" and attends(block) and not block.parts[0].has(Trait.ATTENTION):
            telling = len(self._stacks) > 1 and "." in name and "–" not in name and not within
            return name if telling else self._layers(block, within)
        if block.is_repeat and block.parts[0].kind == "group":
            return block.parts[0].title
        return describe(block) if block.title and block.kind != "run" else name or describe(block)

    def _layers(self, stack: Block, within: Path) -> str:
        crosses = [any(b.has(Trait.READS_CONTEXT) for b in s.walk()) for s in self._stacks]
        if sorted(crosses) == [False, True] and stack in self._stacks and not within:
            return "decoder layers" if crosses[self._stacks.index(stack)] else "encoder layers"
        # Where two kinds of layer take turns, a unit holds one of each.
        turns = [each.idiom.id == "attention" for each in idioms_in(stack.parts[0])]
        is_pair = turns[:2] == [True, False] and turns.count(True) == 2 and not turns[-1]
        return "pairs of layers" if is_pair and stack.parts[0].kind == "unit" else "layers"


def describe(block: Block) -> str:
    """What it does, in a few words."""
    block = block.core or block
    if block.title:
        return block.title
    if name := _function_name(block):
        return name
    if block.kind in ("vertex", "layer", "formula") or block.is_atom:
        return operation_words(block)[0]
    if block.is_repeat:
        titles = {describe(unit) for unit in block.parts}
        title = titles.pop() if len(titles) == 1 else _common_title(block.parts)
        # "a · b ×3" would read as three of b.
        return "block" if "·" in title or "…" in title else title
    if cell := _cell_title(block):
        return cell
    if is_inverted_bottleneck(block):
        return "inverted bottleneck"
    if block.kind == "residual":
        return "attention block" if attends(block) else "residual block"
    if block.kind == "branches" and (joined := _join_title(block)):
        return joined
    if block.kind in ("unit", "scope") and attends(block) and _holds(block, "residual"):
        return "layer"
    return outline(block) or _tally(block)


def operation_words(block: Block) -> list[str]:
    """Words for a layer or a call: for its principal operation, then for the others."""
    operations = block.operations
    names = [operation.name for operation in operations]
    known = (next((op for op in operations if op.name in kind), None) for kind in (WEIGHTED, NORMS))
    principal = next(filter(None, known), None)
    if (
        block.vertex
        and not principal
        and (not block.vertex.opens or names[:1] in (["kernel"], ["call"], []))
    ):
        own = len(names) == 1 and (names[0] in _WORDS or _surely_enlarges(operations[0]))
        return [_word(operations[0]) if own else title_of(block.vertex.node)]
    words = [_word(principal)] if principal else []
    for operation in operations:
        # The scale and shift of a norm are part of it, and so is the rescaling of integers.
        minor = (
            (operation.name in ("sum", "average pool") and operation.integer)
            or operation.name in ("multiply", "subtract", "divide", "round")
            or (operation.name == "add" and (operation.integer or any(n in NORMS for n in names)))
        )
        if operation is not principal and (
            (operation.joins and operation.name != "subtract") or not (principal and minor)
        ):
            is_bias = principal and operation.name == "add" and not operation.joins
            words.append("bias" if is_bias else _word(operation))
    words = list(dict.fromkeys(words)) or [title_of(block.vertices[-1].node)]
    if block.is_atom and not block.heavy:
        # No one operation of a light kernel may stand for it.
        return [" · ".join(words[:3]) + " …" * (len(words) > 3)]
    return words


def _surely_enlarges(operation: Operation) -> bool:
    """A resize may also shrink, and symbolic sizes do not tell which."""
    changed = [(a, b) for a, b in zip(operation.given, operation.result, strict=False) if a != b]
    grown = (isinstance(a, int) and isinstance(b, int) and a < b for a, b in changed)
    return operation.name == "upsample" and bool(changed) and all(grown)


def _word(operation: Operation) -> str:
    name = operation.name
    if name == "linear" and operation.given and operation.result:
        return f"linear {shape_text(operation.given[-1:])} → {shape_text(operation.result[-1:])}"
    if name in CONVOLUTIONS and len(window := operation.window) > 1:
        return f"{shape_text(window)} {name}"
    return f"{name}1d" if name in CONVOLUTIONS and operation.window else _WORDS.get(name, name)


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
    if all(unit.kind in ("vertex", "bundle", "layer") for unit in units):
        names = [op.name for op in units[0].operations if op.name in WEIGHTED]
        return names[0] if names else describe(units[0])
    return "residual block" if all(unit.kind == "residual" for unit in units) else "block"


def _function_name(block: Block) -> str:
    if not block.region or block.is_atom:
        return ""
    function = block.region.function
    named = function.name or function.composite or function.backend
    return (not named and _cell_title(block)) or region_title(block.region)


def _holds(block: Block, kind: str) -> bool:
    return any(part.kind == kind for part in block.parts)


def is_inverted_bottleneck(block: Block) -> bool:
    if not 3 <= block.heavy <= 5:
        return False
    layers = [part for part in block.parts if part.heavy and part.idiom.id != "squeeze-excite"]
    steps = [op for part in layers for op in part.operations if op.name in WEIGHTED]
    if [op.name for op in steps] != ["conv", "depthwise conv", "conv"]:
        return False
    widths = [
        next((n for n, m in zip(op.result, op.given, strict=False) if n != m), 0) for op in steps
    ]
    wide, narrow = widths[0], widths[-1]
    return isinstance(wide, int) and isinstance(narrow, int) and wide > narrow > 0


def _last_join(block: Block) -> tuple[Block, set[Vertex]]:
    """The part in which a block's branches meet, and the values that meet there."""
    main = [part for part in reversed(block.parts) if part.role is Role.MAIN]
    join = next((part for part in main if any(op.joins for op in part.operations)), main[0])
    # A fused function may go on after it has joined.
    return join, max((set(vertex.sources()) for vertex in (join.core or join).vertices), key=len)


def is_dense_block(block: Block) -> bool:
    if block.kind != "branches" or block.title or not block.names & CONVOLUTIONS:
        return False
    join, joined = _last_join(block)
    series = (part for part in block.parts if part.kind == "sequence")
    return "concat" in join.names and any(
        len(joined.intersection(each.vertices)) >= len(joined) - 2 > 1 for each in series
    )


def _join_title(block: Block) -> str:
    if is_dense_block(block):
        return "dense block"
    join, joined = _last_join(block)
    if join.operations and join.operations[-1].name == "concat":
        return f"{len(joined)}-way concatenate"
    return f"{len(joined)}-way add" if join.names == {"add"} and join.vertex else ""


def _cell_title(block: Block) -> str:
    """One step of a recurrent net, known by its gates."""
    if not 0 < block.heavy <= 2 or block.kind not in ("unit", "function"):
        return ""
    gates = Counter(operation.name for operation in block.operations)
    if gates["multiply"] < 2 or not gates["linear"]:
        return ""
    return {(3, 2): "LSTM cell", (2, 1): "GRU cell"}.get((gates["sigmoid"], gates["tanh"]), "")
