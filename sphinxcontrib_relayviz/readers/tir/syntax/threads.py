"""TIRx's execution scopes: the grid's clusters, blocks (CTAs), warps and threads."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

#: By ``ScopeIdDef.scope``: the function that gives the ids, what they count, and within what.
_BINDINGS = (
    ("cluster_id", "cluster", "kernel"),
    ("cta_id", "cta", "kernel"),
    ("cta_id_in_cluster", "cta", "cluster"),
    ("warpgroup_id", "warpgroup", "cta"),
    ("warp_id", "warp", "cta"),
    ("warp_id_in_wg", "warp", "warpgroup"),
    ("lane_id", "thread", "warp"),
    ("thread_id", "thread", "cta"),
    ("thread_id_in_wg", "thread", "warpgroup"),
    ("cta_id_in_pair", "cta", "pair"),
)
_SCOPES = ("kernel", "cluster", "cta", "warpgroup", "warp", "thread")
_THREADS = {"warpgroup": 128, "warp": 32, "thread": 1}


class ScopeIds(NamedTuple):
    """A statement such as ``bx, by = T.cta_id([4, 2])``."""

    function: str
    scope: str
    parent: str
    variables: list[Any]
    #: Empty where TVM is left to infer them.
    extents: list[Any]


def scope_ids(stmt: Any) -> ScopeIds:
    given = getattr(stmt, "def")
    return ScopeIds(*_BINDINGS[int(given.scope)], list(given.def_ids), list(given.extents or ()))


def is_finer(scope: str, other: str) -> bool:
    return _SCOPES.index(scope) > _SCOPES.index(other)


def executor(stmt: Any) -> str:
    """The scope whose threads carry out a tile primitive together."""
    return str(stmt.scope.name)


def instances(defined: Sequence[ScopeIds], scope: str) -> tuple[list[int], Fraction] | None:
    """How many of a scope a kernel has: the product of these ids' extents, and of a factor."""
    for known in (scope, *(_THREADS if scope in _THREADS else ())):
        if (path := _path(defined, known)) is not None:
            return path, Fraction(_THREADS.get(known, 1), _THREADS.get(scope, 1))
    return None


def _path(defined: Sequence[ScopeIds], scope: str) -> list[int] | None:
    if scope == "kernel":
        return []
    for position, ids in enumerate(defined):
        if ids.scope == scope and ids.extents and (path := _path(defined, ids.parent)) is not None:
            return [*path, position]
    return None
