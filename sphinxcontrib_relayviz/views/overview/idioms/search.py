"""Runs the finders of the table of idioms over a flow."""

from dataclasses import replace

from ..blocks import Block
from ..flow import Flow
from ..idiom import Idiom, Match, Mismatch
from .formulas import find_formulas, find_layers, find_linears
from .layers import join_embedding_sums
from .table import IDIOMS


def find_idioms(flow: Flow) -> Flow:
    """A new flow in which each idiom, formula and layer is one block."""
    flow = find_linears(find_formulas(flow))
    for idiom in IDIOMS.values():
        _search(flow, idiom)
        if idiom.id == "patch-embedding":
            join_embedding_sums(flow, IDIOMS["embedding"])
    return find_layers(flow)


def _search(flow: Flow, idiom: Idiom) -> None:
    """Merge each match of one idiom into a block, in place."""
    if not idiom.finder:
        return
    for anchor in flow:
        if idiom.anchors.isdisjoint(anchor.names):
            continue
        try:
            match = idiom.finder(flow, anchor)
        except Mismatch:
            continue
        _merge(flow, IDIOMS[match.variant] if match.variant else idiom, match)


def _merge(flow: Flow, idiom: Idiom, match: Match) -> None:
    parts = sorted(match.members, key=flow.rank.__getitem__)
    block = Block.of(idiom.kind, parts).named(idiom, match.note)
    if match.subject:
        block = replace(block, title=f"{idiom.title} {match.subject}")
    if match.path is not None:
        block = replace(block, path=match.path)
    if idiom.kind == "idiom":
        block = replace(block, symbol=hash(idiom.id))
    flow.merge(parts, block)
