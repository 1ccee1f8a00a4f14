"""The splits and fuses that lead from a TE operation's axes to its loops."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..tir.syntax import formula, ir


@dataclass(frozen=True, eq=False)
class Relation:
    #: ``split``, ``fuse``, ``rebase`` (counting from zero) or ``transform_layout``.
    action: str
    #: The axes that it replaces, and those that it makes; outermost first.
    sources: Sequence[Any]
    products: Sequence[Any]
    #: ``by 32`` or ``into 4 parts``.
    size: str = ""


def root_axes(op: Any) -> list[Any]:
    """The axes that an operation loops over before any scheduling."""
    if ir.kind(op) == "ScanOp":
        return [op.scan_axis]
    return [*getattr(op, "axis", ()), *getattr(op, "reduce_axis", ())]


def position(axis: Any, axes: Iterable[Any]) -> int | None:
    """Where an axis is among others. ``in`` and ``index`` would build a comparison in TIR."""
    return next((index for index, each in enumerate(axes) if each.same_as(axis)), None)


def read_relations(scheduled: Any) -> list[Relation]:
    """The relations of a ``te.Stage``, in the order in which they were made."""
    known = [_relation(each) for each in scheduled.relations]
    # A layout transform hides its fields: its axes are those that nothing else accounts for.
    others = root_axes(scheduled.op) + [axis for each in known if each for axis in each.products]
    rest = [axis for axis in scheduled.all_iter_vars if position(axis, others) is None]
    axes = list(getattr(scheduled.op, "axis", ()))
    return [each or Relation("transform_layout", axes, rest) for each in known]


def natural_order(op: Any, relations: Iterable[Relation]) -> list[Any]:
    """The order that the loops would have without ``reorder``, of which TVM keeps no record."""
    order = root_axes(op)
    for relation in relations:
        places = {position(axis, order) or 0 for axis in relation.sources}
        order = [axis for place, axis in enumerate(order) if place not in places]
        first = min(places, default=0)
        order[first:first] = relation.products
    return order


def successor(axis: Any, relations: Iterable[Relation]) -> Any:
    """The loop that took the place of an axis which was split or fused after ``compute_at``."""
    for relation in relations:
        if position(axis, relation.sources) is not None:
            axis = relation.products[-1]
    return axis


def _relation(relation: Any) -> Relation | None:
    match ir.kind(relation):
        case "Split":
            if relation.factor is not None:
                size = f"by {formula.text(relation.factor)}"
            else:
                size = f"into {formula.text(relation.nparts)} parts"
            return Relation("split", [relation.parent], [relation.outer, relation.inner], size)
        case "Fuse":
            return Relation("fuse", [relation.outer, relation.inner], [relation.fused])
        case "Singleton":
            return Relation("fuse", [], [relation.iter])
    # This one has no Python class.
    if hasattr(relation, "rebased"):
        return Relation("rebase", [relation.parent], [relation.rebased], "to count from 0")
    return None
