"""Words for a layer or a call, from the operations that it does."""

from collections import Counter
from collections.abc import Collection, Sequence

from ...wording import shape_text, title_of
from ..blocks import Block
from ..operations import ACTIVATIONS, CONVOLUTIONS, NORMS, PLUMBING, QUANTISING, WEIGHTED, Operation

#: The most operations that the title of one kernel lists. More would not fit a card.
_MOST_LISTED = 3
_WORDS = NORMS | ACTIVATIONS | {"rotary": "rotary embedding", "attention": "attention"}
#: Where operations are counted by name, these words are true whatever their sizes.
_COUNTED = _WORDS | {"upsample": "resize", "global pool": "pool"}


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
            words.append("bias" if name == "add" and not operation.adds_table else _word(operation))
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


def commonest(block: Block) -> list[tuple[str, int]]:
    """A block's two commonest operations, with their counts. Layers go first, plumbing last."""
    names = Counter("conv" if each.name in CONVOLUTIONS else each.name for each in block.operations)
    layers = Counter({name: n for name, n in names.items() if name in WEIGHTED | {"attention"}})
    work = Counter({name: n for name, n in names.items() if name not in PLUMBING | QUANTISING})
    found = layers or work or names or Counter(title_of(vertex.node) for vertex in block.vertices)
    return [(_COUNTED.get(name, name), number) for name, number in found.most_common(2)]
