"""Stage 2, the large idioms: embeddings, attention, MLPs and the cells of recurrent nets."""

from collections.abc import Callable, Collection, Iterator
from functools import partial

from ...wording import count
from ..blocks import Block
from ..flow import Flow
from ..idiom import Idiom, Match, Mismatch, require
from ..operations import ACTIVATIONS, Operation, is_index
from ..predicates import is_affine, is_layer, is_light, is_plain
from ..role import Role

#: The most blocks between two steps of an idiom, and in the whole of one.
_LONGEST_STEP, _LARGEST = 8, 48

Test = Callable[[Block], object]


def find_embedding(flow: Flow, block: Block) -> Match:
    """A lookup, with the arithmetic on its indices."""
    require(is_layer(block), "it does more than look rows up")
    members = {block: None}
    while found := flow.private_sources(members, _works_on_indices):
        members.update(dict.fromkeys(found))
    return Match(members, path=block.path)


def join_embedding_sums(flow: Flow, idiom: Idiom) -> None:
    """Make one embedding of those that are added together, in place."""
    for block in flow:
        if block.names == {"add"} and is_plain(block):
            sources = flow.sources[block]
            if sources and all(s.kind == "embedding" and flow.only_user(s) for s in sources):
                parts = [*(part for source in sources for part in source.parts), block]
                flow.merge([*sources, block], Block.of("embedding", parts).named(idiom))


def find_patch_embedding(flow: Flow, block: Block) -> Match:
    """A first convolution that cuts an image into a sequence of patches."""
    require(_cuts_patches(flow, block), "its windows do not tile an input")
    rest = flow.after(block, _marks_patches)
    calls = [each for step in (block, *rest) for each in step.walk()]
    made = (
        v.type
        for each in calls
        for part in (each, *each.attached)
        if part.role <= Role.PLUMBING
        for v in part.vertices
    )
    require(any(t and t.shape and len(t.shape) == 3 for t in made), "it makes no sequence")
    return Match([block, *rest], path=block.path)


def _works_on_indices(block: Block) -> bool:
    return is_light(block) and all(is_index(vertex.type) for vertex in block.vertices)


def _marks_patches(block: Block) -> bool:
    """Whether it adds positions or puts a class token first, or both in one kernel."""
    return is_affine(block) or (is_plain(block) and block.names <= {"concat", "add"})


def _cuts_patches(flow: Flow, block: Block) -> bool:
    """Whether it is a first convolution whose windows tile the image."""
    if not is_layer(block) or not flow.entries.issuperset(flow.sources[block]):
        return False
    return any(
        each.name == "conv"
        and len(each.window) > 1
        and isinstance(size := each.window[0], int)
        and size > 1
        and isinstance(cut := each.result[2], int)
        and each.given[2:3] == (cut * size,)
        for each in block.operations
        if len(each.result) > 2
    )


def find_attention(flow: Flow, block: Block) -> Match:
    """A softmax between two products, or a call that does all three, with its projections."""
    if not is_plain(block) or not (core := _attention_core(flow, block)):
        raise Mismatch("it is not between two products")
    scores, mix = core
    found = flow.dominator(mix, _may_be_in_attention, _LARGEST)
    # Where scores and values read one value, its projection is the first thing to take in.
    members = dict.fromkeys(found[1] if found and scores in found[1] else [mix])
    members |= _projections(flow, members, scores)
    queries, values = (_reached(flow, start, members) for start in _operands(flow, scores, mix))
    cross = bool(queries and values) and queries.isdisjoint(values)
    output = _next(flow, mix, lambda each: is_layer(each) and "embedding" not in each.names)
    heads = _heads(mix, output[-1] if output else None)
    note = count(heads, "head") if heads > 1 else ""
    return Match([*members, *output], note, "cross-attention" if cross else "")


def _attention_core(flow: Flow, block: Block) -> tuple[Block, Block] | None:
    """The blocks that take the product of queries and keys, and that with the values."""
    names = block.names
    if "attention" in names or ("softmax" in names and _products(block) > 1):
        return block, block
    if "softmax" not in names or not (onward := _next(flow, block, _products)):
        return None
    earlier = [block]
    for each in earlier:
        if _products(each):
            return each, onward[-1]
        if len(earlier) < _LONGEST_STEP and is_light(each):
            earlier += (source for source in flow.sources[each] if source not in flow.entries)
    return None


def _products(block: Block) -> int:
    return sum(each.name == "matmul" for each in block.operations) if is_plain(block) else 0


def _may_be_in_attention(block: Block) -> bool:
    return is_plain(block) and "embedding" not in block.names


def _next(flow: Flow, block: Block, wanted: Test) -> list[Block]:
    """The light run after ``block`` and the one block after that, if that one is wanted."""
    run = flow.after(block, is_light)[:_LONGEST_STEP]
    user = flow.only_user(run[-1] if run else block)
    return [*run, user] if user and wanted(user) else []


def _projections(flow: Flow, core: dict[Block, None], scores: Block) -> dict[Block, None]:
    """All that only the core reads, back to the layers that make queries, keys and values."""
    members = dict(core)

    def wanted(block: Block) -> bool:
        if any(is_layer(user) for user in flow.users[block]):
            return is_affine(block) and len(flow.sources[block]) == 1
        return block is scores or (_may_be_in_attention(block) and block.heavy <= 1)

    while len(members) < _LARGEST and (found := flow.private_sources(members, wanted)):
        members.update(dict.fromkeys(found))
    # With no projection before it, light work is the model's own and no part of the attention.
    fed: set[Block] = set()
    for block in sorted(members, key=flow.rank.__getitem__):
        feeds = is_affine(block) and any(map(is_layer, flow.users[block]))
        if block.heavy or feeds or block in core or not fed.isdisjoint(flow.sources[block]):
            fed.add(block)
    return {block: None for block in members if block in fed}


def _operands(flow: Flow, scores: Block, mix: Block) -> Iterator[list[Block]]:
    """Where the queries come from, then the values."""
    yield flow.sources[scores][:1]
    sources = flow.sources[mix]
    yield sources[1:2] if mix is not scores else sources[2:3] or sources[1:]


def _reached(flow: Flow, starts: list[Block], members: Collection[Block]) -> set[Block]:
    """The blocks outside ``members`` that these are, or read through them."""
    seen, pending = set(starts), list(starts)
    for block in pending:
        if block in members:
            pending += (source for source in flow.sources[block] if source not in seen)
            seen.update(flow.sources[block])
    # Positions may be added to the queries alone, and keys may be cached or projected for others.
    outside = [block for block in pending if block not in members]
    for block in outside:
        if len(outside) < _LARGEST and _only_prepares(flow, block):
            outside += flow.sources[block]
    return set(outside)


def _only_prepares(flow: Flow, block: Block) -> bool:
    if block in flow.entries or not is_plain(block) or len(flow.sources[block]) != 1:
        return False
    return is_layer(block) or is_affine(block) or block.names <= {"concat", "rotary"}


def _heads(mix: Block, output: Block | None) -> int:
    """The width that leaves the attention over that of one head, if its shapes bear that out."""
    mixing = [each.result for each in mix.operations if each.name in ("matmul", "attention")]
    linear = _first(output, {"linear"}) if output else None
    if not mixing or len(mixing[-1]) < 3 or not linear or not linear.given:
        return 0
    *others, size = mixing[-1]
    width = linear.given[-1]
    if not isinstance(width, int) or not isinstance(size, int) or not size or width % size:
        return 0
    heads = width // size
    batched = len(others) == 2 and (not isinstance(others[0], int) or others[0] % (heads or 1) == 0)
    return heads if heads in others or batched else 0


def _first(block: Block, names: Collection[str]) -> Operation | None:
    return next((each for each in block.operations if each.name in names), None)


def find_mlp(flow: Flow, down: Block) -> Match:
    """One linear map or two, an activation or a gate, and a linear map back."""
    require(_is_linear(down) and not _is_activated(flow, down), "it is no last layer")
    # The first source only, as a fused kernel may also add the skip.
    members = {down: None}
    found = [each for each in flow.sources[down][:1] if flow.is_private(each, members)]
    while found and len(members) < _LARGEST and all(map(_may_be_in_mlp, found)):
        members.update(dict.fromkeys(found))
        found = flow.private_sources(members, partial(_is_inner, flow, down))
    return _mlp(flow, list(members))


def _is_linear(block: Block) -> bool:
    return is_layer(block) and "linear" in block.names


def _is_activated(flow: Flow, block: Block) -> bool:
    user = flow.only_user(block)
    follows = user and is_light(user) and len(flow.sources[user]) == 1
    return not ACTIVATIONS.keys().isdisjoint(
        block.names | (user.names if user and follows else set())
    )


def _may_be_in_mlp(block: Block) -> bool:
    return (
        is_light(block)
        or _is_linear(block)
        or (is_layer(block) and "depthwise conv" in block.names)
    )


def _is_inner(flow: Flow, down: Block, block: Block) -> bool:
    """Whether it is no input of a first linear map, nor the skip of the last."""
    if down in flow.users[block]:
        return False
    # A fused kernel may hold a first map and the gate, and so read the other first map.
    return (
        _is_linear(block)
        and all(
            not _is_linear(user) or flow.sources[user][:1] == flow.sources[block][:1] != []
            for user in flow.users[block]
        )
    ) or not any(map(_is_linear, flow.users[block]))


def _mlp(flow: Flow, members: list[Block]) -> Match:
    down, *rest = members
    ups = [block for block in rest if _is_linear(block)]
    inputs = {s for block in rest for s in flow.sources[block] if s not in members}
    activation = next(filter(None, (_first(block, ACTIVATIONS) for block in rest)), None)
    if not activation or len(ups) not in (1, 2) or len(inputs) != 1:
        raise Mismatch("it is not wired as an MLP")
    if any(block not in ups and not inputs.isdisjoint(flow.sources[block]) for block in rest):
        raise Mismatch("it is not wired as an MLP")
    first, last = _first(ups[0], {"linear"}), _first(down, {"linear"})
    assert first and last
    widths = [shape[-1] for shape in (first.given, last.given, last.result) if shape]
    halved = bool(first.result and last.given) and first.result[-1] != last.given[-1]
    gated = len(ups) == 2 or (halved and any("multiply" in block.names for block in rest))
    if len(widths) == 3 and widths[0] != widths[2] and not gated:
        raise Mismatch("it is not wired as an MLP")
    (source,) = inputs
    if source not in flow.entries and flow.only_user(source) and _ends_activated(flow, source):
        raise Mismatch("they are the last two of a longer chain of layers")
    note = " → ".join(map(str, widths)) if len(widths) == 3 else ""
    # In a fused function, a sigmoid may be half of a SiLU.
    whole = activation.name != "sigmoid" or any(block.names == {"sigmoid"} for block in rest)
    note = ", ".join(filter(None, (note, ACTIVATIONS[activation.name] * whole)))
    return Match(members, note, "gated-mlp" if gated else "")


def _ends_activated(flow: Flow, block: Block) -> bool:
    before = block if block.heavy else flow.only_source(block)
    return bool(before and _is_linear(before) and _first(block, ACTIVATIONS))
