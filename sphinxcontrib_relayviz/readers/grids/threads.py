"""TIRx's ids of blocks, warps and threads, as functions of ``blockIdx`` and ``threadIdx``."""

from collections.abc import Mapping, Sequence

from ...indexing import Formula
from ..tir.syntax.threads import ScopeIds
from .formulas import FormulaWriter, Unknown, flattened, times

WARP, _WARPGROUP = 32, 128
_LETTERS = "xyz"
#: Each id as a function of the thread's number in its block, by TIRx's function for it.
_FROM_THREAD = {
    "warpgroup_id": f"({{}} // {_WARPGROUP})",
    "warp_id": f"({{}} // {WARP})",
    "warp_id_in_wg": f"({{}} // {WARP} % {_WARPGROUP // WARP})",
    "lane_id": f"({{}} % {WARP})",
    "thread_id_in_wg": f"({{}} % {_WARPGROUP})",
}
#: The same for the axes of layouts.
_AXES = {
    "tx": "{}",
    "wgid": _FROM_THREAD["warpgroup_id"],
    "warpid": _FROM_THREAD["warp_id"],
    "wid_in_wg": _FROM_THREAD["warp_id_in_wg"],
    "laneid": _FROM_THREAD["lane_id"],
    "tid_in_wg": _FROM_THREAD["thread_id_in_wg"],
}
#: Ways to count a block's threads, best first: the ids whose extents multiply, and a factor.
_THREAD_COUNTS = (
    (("warp_id",), WARP),
    (("warpgroup_id",), _WARPGROUP),
    (("thread_id_in_wg",), 1),
    (("warp_id_in_wg",), WARP),
    (("lane_id",), 1),
)


def launch_extents(defined: Sequence[ScopeIds], write: FormulaWriter) -> dict[str, Formula]:
    """The extent of each of ``blockIdx`` and ``threadIdx`` that the ids imply, outermost first."""
    given = {ids.function: write.all(ids.extents) for ids in defined if ids.extents}
    clusters, members = given.get("cluster_id", ()), given.get("cta_id_in_cluster", ())
    in_clusters = [
        times(*clusters[at : at + 1], *members[at : at + 1])
        for at in range(max(len(clusters), len(members)))
    ]
    counted = (
        [times(*(size for name in names for size in given[name]), str(factor))]
        for names, factor in _THREAD_COUNTS
        if all(name in given for name in names)
    )
    found = {
        "blockIdx": given.get("cta_id") or in_clusters,
        "threadIdx": given.get("thread_id") or next(counted, []),
    }
    return {
        f"{name}.{letter}": extent
        for name, extents in found.items()
        for letter, extent in zip(_LETTERS, extents, strict=False)
    }


def thread_indices(indices: Mapping[str, tuple[Formula, Formula]]) -> list[tuple[Formula, Formula]]:
    """Of the variables and extents of the launched indices, those of ``threadIdx``, z first."""
    return [indices[tag] for at in reversed(_LETTERS) if (tag := f"threadIdx.{at}") in indices]


def _thread_number(indices: Mapping[str, tuple[Formula, Formula]]) -> Formula:
    found = thread_indices(indices)
    return flattened([variable for variable, _ in found], [extent for _, extent in found])


def layout_axes(indices: Mapping[str, tuple[Formula, Formula]]) -> dict[str, Formula]:
    """The value of each of a layout's axes of threads, in the thread that is running."""
    axes = {name: formula.format(_thread_number(indices)) for name, formula in _AXES.items()}
    return axes | {f"b{tag[-1]}": indices[tag][0] for tag in indices if tag.startswith("blockIdx.")}


def id_value(
    ids: ScopeIds,
    position: int,
    indices: Mapping[str, tuple[Formula, Formula]],
    cluster: Sequence[Formula],
) -> Formula | Unknown:
    """The value of one of the variables of ``ids``. ``cluster`` is the shape of a cluster."""
    if ids.function in _FROM_THREAD:
        return _FROM_THREAD[ids.function].format(_thread_number(indices))
    name = "threadIdx" if ids.function == "thread_id" else "blockIdx"
    index = indices.get(f"{name}.{_LETTERS[position]}")
    if index and ids.function in ("thread_id", "cta_id"):
        return index[0]
    if index and position < len(cluster) and ids.function in ("cluster_id", "cta_id_in_cluster"):
        return f"({index[0]} {'//' if ids.function == 'cluster_id' else '%'} {cluster[position]})"
    return Unknown(f"{ids.function}, whose values the kernel does not state")
