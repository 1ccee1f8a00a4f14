"""The type that a call's card shows, when its results are the buffers that it writes into."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ....graph import ANY, Dim, KernelParameter, Type
from ..model import Operand, Vertex


def has_no_result(vertex: Vertex) -> bool:
    return vertex.type is None or vertex.type == Type("tuple")


def written_type(call: Vertex, positions: Sequence[int]) -> Type | None:
    """That of the operands at these positions."""
    signature = call.opens.function.signature if call.opens else ()
    types = [_type_of(each) for each in call.operands]
    if len(signature) >= len(types):
        types = _refined(types, signature)
    found = [types[at] or Type("other", text=ANY) for at in positions]
    return found[0] if len(found) == 1 else Type("tuple", fields=tuple(found))


def _type_of(operand: Operand) -> Type | None:
    found = operand.source.type
    for index in map(int, operand.member.split(".")[1:]):
        found = found.fields[index] if found and index < len(found.fields) else None
    return found


def _refined(types: list[Type | None], signature: Sequence[KernelParameter]) -> list[Type | None]:
    """Lowering keeps only the rank of a symbolic shape. The kernel's signature has the rest."""
    shapes = [
        (at, given, declared.type.shape)
        for at, (given, declared) in enumerate(zip(types, signature, strict=False))
        if given
        and given.shape
        and declared.type
        and len(declared.type.shape or ()) == len(given.shape)
    ]
    # The kernel has its own names for the sizes.
    sizes = {
        symbol: size
        for _, given, shape in shapes
        for symbol, size in zip(shape or (), given.shape or (), strict=True)
        if isinstance(symbol, str) and size != ANY
    }
    refined = list(types)
    for at, given, shape in shapes:
        pairs = zip(given.shape or (), shape or (), strict=True)
        known = tuple(_translated(own, sizes) if size == ANY else size for size, own in pairs)
        refined[at] = replace(given, shape=known)
    return refined


def _translated(size: Dim, sizes: dict[str, Dim]) -> Dim:
    if isinstance(size, int) or size in sizes:
        return sizes.get(str(size), size)
    symbol = re.compile(r"\b[^\W\d]\w*\b(?!\()")
    if not all(str(sizes.get(name, ANY)).isidentifier() for name in symbol.findall(size)):
        return ANY
    return symbol.sub(lambda name: str(sizes[name[0]]), size)
