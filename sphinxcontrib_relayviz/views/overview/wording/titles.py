"""The title of a block: its module's name, or words for what it does."""

import re
from collections.abc import Sequence

from ...scene.cards import region_title
from ..blocks import Block, Path, attends
from ..idiom import Trait
from ..idioms.naming import recognise
from ..idioms.tracing.site import Contents
from ..operations import WEIGHTED
from ..role import Role
from .modules import ModuleNames
from .operators import commonest, operation_words
from .stacks import holds_attention, is_stack, layer_count, stack_title, sublayers
from .statements import buffers_written

#: The characters that fit a line of a card, and those of a module's name that fit its title.
_LINE_WIDTH, _LONGEST_NAME = 44, 36
#: More parts than this cannot fit a line, so their words are not even sought.
_MOST_LISTED_PARTS = _LINE_WIDTH // 4
#: The sizes in the words of a layer, which a long list does without.
_SIZES = re.compile(r" \S+ → \S+|^\S+×\S+ ")
#: The title of a block of which we have nothing to say.
VAGUE = "block"
#: The kinds of block that go by what they do, with the name of their module beside that.
WORDED = frozenset({"vertex", "bundle", "layer", "formula", "embedding", "idiom", "side"})


class Names:
    """The names and titles of the blocks of one function."""

    def __init__(self, root: Block) -> None:
        blocks = _down_to_layers(root)
        self._stacks = [each for each in blocks if not _is_worded(each) and is_stack(each)]
        self._modules = ModuleNames(filter(_is_worded, blocks))

    def name(self, block: Block, within: Path = ()) -> str:
        """The name of a block's module, as seen from the module ``within``. Empty if it is none."""
        if _is_worded(block):
            return self._modules.of_layer(block, within)
        return self._modules.of_larger_block(block, within)

    def title(self, block: Block, within: Path = ()) -> str:
        """The title of a block's card: its module's name, or else words for what it does."""
        if block.kind == "group" or _is_worded(block) or _function_name(block):
            return buffers_written(block) or block.title or describe(block)
        if block.is_repeat and block.parts[0].kind == "group":
            return block.parts[0].title
        name = self.name(block, within)
        if len(name) > _LONGEST_NAME or (block.kind in ("run", "residual") and block.heavy < 2):
            name = ""
        if is_stack(block) and not block.parts[0].has(Trait.ATTENTION):
            # "layers" is plainer than a module's name, unless that tells several stacks apart.
            tells_apart = len(self._stacks) > 1 and "." in name and "–" not in name and not within
            return name if tells_apart else stack_title(block, () if within else self._stacks)
        if block.title and block.kind != "run":
            return block.title
        return name or self._by_contents(block, within)

    def _by_contents(self, block: Block, within: Path) -> str:
        """Words for what a block does or, where those say little, the modules that it holds."""
        words = describe(block)
        is_vague = "…" in words or VAGUE in words.replace(" ×", " · ").split(" · ")
        if not is_vague or block.is_repeat or block.heavy < 2 or not self._modules.has_any:
            return words
        layers = filter(_is_worded, _down_to_layers(block))
        return self._modules.of_contents(list(layers), within, _LINE_WIDTH) or words


def _down_to_layers(root: Block) -> list[Block]:
    """A block and those within it, in order, but nothing inside a layer or an idiom."""
    blocks, pending = [], [root]
    while pending:
        blocks.append(block := pending.pop())
        if not _is_worded(block):
            pending += reversed(block.parts)
    return blocks


def _is_worded(block: Block) -> bool:
    return block.kind in WORDED or block.is_atom


def describe(block: Block) -> str:
    """What a block does, in a few words. For a repeat, what one of its units does."""
    block = block.core or block
    if name := buffers_written(block) or block.title or _function_name(block):
        return name
    if block.kind in ("vertex", "layer", "formula") or block.is_atom:
        return operation_words(block)[0]
    if block.is_repeat:
        return recognise(block)[0].title or _unit_title(block.parts)
    return _structure_title(block) or outline(block) or _tally(block)


def _unit_title(units: Sequence[Block]) -> str:
    """A title that is true of each unit of a repeat."""
    if any(unit.is_repeat for unit in units):
        return VAGUE  # The title of one layer would hide that each unit has many.
    if units[0].kind == "unit" and _is_a_list(describe(units[0])):
        return VAGUE  # Whatever the others are, and a long chain has thousands.
    titles = {describe(unit) for unit in units}
    title = titles.pop() if len(titles) == 1 else _common_title(units)
    return VAGUE if _is_a_list(title) else title


def _is_a_list(title: str) -> bool:
    """Whether a title lists several things. As that of a repeat, "a · b ×3" reads as three of b."""
    return any(sign in title for sign in ("·", "…", " ×"))


def _structure_title(block: Block) -> str:
    """Words for the way in which a block's parts are wired. Empty if we have none."""
    idiom, _ = recognise(block)
    is_one_layer = holds_attention(block) and layer_count(block) == 1
    if idiom.id == "residual" and is_one_layer:
        return "attention block"
    if idiom.title:
        return idiom.title
    if block.kind in ("branches", "residual"):
        return _join_title(block)
    has_skips = any(part.kind == "residual" for part in block.parts)
    return "layer" if block.kind in ("unit", "scope") and is_one_layer and has_skips else ""


def outline(block: Block) -> str:
    """A list of a block's parts, such as ``conv · conv · add``. Empty if none fits a line."""
    parts = [part for part in block.parts if part.role is Role.MAIN] or block.parts
    if block.kind != "run" and attends(block) and all(p.kind != "sequence" for p in block.walk()):
        # A layer is known by its attention and its MLP, without its norms and adds.
        found = sublayers(block)
        parts = found if sum(each.heavy for each in found) == block.heavy else parts
    if len(parts) > _MOST_LISTED_PARTS:
        return ""
    words = [describe(p) + (f" ×{len(p.parts)}" if p.is_repeat else "") for p in parts]
    if any("…" in word for word in words):
        return ""  # A list within a list reads as neither.
    for shown in (words, [_SIZES.sub("", word) for word in words]):
        if len(text := " · ".join(shown)) <= _LINE_WIDTH:
            return text
    return ""


def _tally(block: Block) -> str:
    """Words for a block too long to list: its first and last part, or its commonest operations."""
    if block.kind == "run" and len(block.parts) <= _MOST_LISTED_PARTS:
        ends = describe(block.parts[0]), describe(block.parts[-1])
        text = " … ".join(ends)
        if len(text) <= _LINE_WIDTH and text.count("…") == 1 and VAGUE not in ends:
            return text
    counted = (name if number == 1 else f"{number:,} {name}" for name, number in commonest(block))
    return ", ".join(counted) + ", …"


def _common_title(units: Sequence[Block]) -> str:
    """A title for units that each have another: what kind of layer or block they all are."""
    if all(unit.kind in ("vertex", "bundle", "layer") for unit in units):
        kinds = {tuple(op.name for op in unit.operations if op.name in WEIGHTED) for unit in units}
        names = kinds.pop() if len(kinds) == 1 else ()
        return names[0] if len(names) == 1 else VAGUE
    return "residual block" if all(map(is_residual, units)) else VAGUE


def is_residual(block: Block) -> bool:
    """Whether it adds its input to what a branch makes of that."""
    return block.kind == "residual" and recognise(block)[0].id in (
        "residual",
        "inverted-bottleneck",
    )


def _function_name(block: Block) -> str:
    """The title of a function that is drawn in place. Empty for any other block."""
    if not block.region or block.is_atom:
        return ""
    function = block.region.function
    is_named = function.name or function.composite or function.backend
    return ("" if is_named else recognise(block)[0].title) or region_title(block.region)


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
    if (last := next(Contents(join).last_first(name), None)) is None:
        return ""
    return f"{len(last.operands) if name == 'concat' else _terms(block, join)}-way {word}"


def _terms(block: Block, add: Block) -> int:
    """How many values a block's last add sums, together with the plain adds just before it."""
    parts = list(block.parts)
    for part in parts:  # In (a + b) + c, the first two branches may be a block of their own.
        parts += part.parts if part.kind == "branches" else ()
    adds = {p.vertex for p in parts if p.names == {"add"} and p.operations[0].joins}
    found = list(add.vertices)
    for vertex in found:
        found += [each for each in vertex.sources() if each in adds and each not in found]
    return len(found) + 1
