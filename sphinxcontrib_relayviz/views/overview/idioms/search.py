"""Runs the finders of the table of idioms over a flow."""

from collections.abc import Iterable
from dataclasses import replace

from ..blocks import Block
from ..flow import Flow
from ..idiom import Idiom, Match, Mismatch
from ..operations import signature
from .explain import note_mismatch
from .formulas import find_formulas, find_layers, find_linears
from .registered import registered_idioms
from .table import IDIOMS, OF_LAYERS, OF_OPERATORS
from .tracing.site import Site
from .tracing.tensors import Tensor

#: The operator behind each operation that is named by its operands too.
_OPERATORS = {"linear": "matmul", "einsum": "matmul", "embedding": "take", "depthwise conv": "conv"}


def find_idioms(flow: Flow) -> Flow:
    """A new flow in which each idiom, formula and layer is one block."""
    return _built_in(_search(flow, registered_idioms()))


def _built_in(flow: Flow) -> Flow:
    flow = find_linears(find_formulas(_search(flow, OF_OPERATORS)))
    return find_layers(_search(flow, OF_LAYERS))


def _search(flow: Flow, idioms: Iterable[Idiom]) -> Flow:
    """A flow with a block for each match of these idioms, which are tried one after another."""
    present = flow.names()
    idioms = [each for each in idioms if each.finder and _may_occur(each, present)]
    site = Site(flow.copy() if idioms else flow)
    for idiom in idioms:
        for block in site.flow:
            if not idiom.ends or not block.names.isdisjoint(idiom.ends):
                _try_at(site, idiom, block)
    return site.flow


def _may_occur(idiom: Idiom, present: set[str]) -> bool:
    return all(not names or not present.isdisjoint(names) for names in (idiom.ends, idiom.needs))


def _try_at(site: Site, idiom: Idiom, block: Block) -> None:
    assert idiom.finder
    for result in _candidates(site, idiom, block):
        try:
            match = idiom.finder(site, result)
        except Mismatch as reason:
            note_mismatch(idiom, result.vertex, reason)
        else:
            members = sorted(match.members, key=site.flow.rank.__getitem__)
            found = IDIOMS[match.variant] if match.variant else idiom
            site.merge(members, _block(site.flow, found, members, match))
            return


def _candidates(site: Site, idiom: Idiom, block: Block) -> list[Tensor]:
    """The tensors of a block in which the idiom may end, last first."""
    if not (block.is_atom or block.kind in ("formula", "layer")):
        return []
    tensors = [each for each in reversed(site.tracer.inside(block)) if each.is_data]
    names = {_OPERATORS.get(name, name) for name in block.names.intersection(idiom.ends)}
    if not idiom.ends:
        return tensors
    # A library's call does an operation that its operator's name does not tell.
    return [each for each in tensors if each.name in names] or tensors[: "attention" in names]


def _block(flow: Flow, idiom: Idiom, members: list[Block], match: Match) -> Block:
    if idiom.id not in IDIOMS:  # A project's own idiom has ours inside it.
        members = _built_in(flow.within(members)).line()
    parts = [
        p
        for each in members
        for p in (each.parts if each.kind == idiom.kind == "embedding" else [each])
    ]
    block = Block.of(idiom.kind, parts).named(idiom, match.note)
    if match.subject:
        block = replace(block, title=f"{idiom.title} {match.subject}")
    if operations := match.operations:
        block = replace(block, operations=operations, symbol=hash((*signature(operations), "")))
    elif idiom.kind == "idiom":
        block = replace(block, symbol=hash(idiom.id))
    return block if match.path is None else replace(block, path=match.path)
