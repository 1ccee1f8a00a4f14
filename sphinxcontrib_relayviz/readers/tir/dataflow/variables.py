"""Folds the work on scalars, addresses and staging registers into the cards that use them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...common.vendor import vendor
from ..memory import calls
from ..memory.buffers import Buffers
from ..memory.intrinsics import NOTHING, WRITE
from ..syntax import captions, ir
from .work import Work


@dataclass
class _Origin:
    """Where the value of a variable comes from."""

    #: The buffers, without the variables in between.
    reads: dict[Any, None] = field(default_factory=dict)
    #: The positions of the work that computes it.
    writers: set[int] = field(default_factory=set)

    def add(self, other: "_Origin") -> None:
        self.reads |= other.reads
        self.writers |= other.writers


def without_variables(
    works: Sequence[Work], buffers: Buffers, homes: Mapping[Any, tuple[Any, ...]]
) -> list[Work]:
    """The work that writes buffers, each piece with the statements of the variables that it reads.

    ``t = A[i]; B[i] = t * 2`` becomes one piece of work, which reads ``A`` and writes ``B``.
    """
    variables = _variables(works, buffers)
    if not variables:
        return list(works)
    origins = _origins(works, variables, homes)
    if overtaken := _overtaken(works, variables, origins):
        variables = _only_written_alone(works, variables - overtaken)
        origins = _origins(works, variables, homes)
    is_minor = [_writes_only(work, variables) for work in works]
    used = {at for own, each in enumerate(origins) if not is_minor[own] for at in each.writers}
    kept: list[Work] = []
    shown: set[int] = set()
    for position, (work, origin) in enumerate(zip(works, origins, strict=True)):
        if is_minor[position] and (position in used or not _computes(work, origin, buffers)):
            continue
        shared = (at for at in origin.writers - shown if _is_data(works[at], origins[at], buffers))
        members = sorted({position, *shared})
        shown.update(members)
        work.access.reads = origin.reads
        if work.realize is None:
            work.statements = [each for at in members for each in works[at].statements]
        kept.append(work)
    return kept


def _variables(works: Sequence[Work], buffers: Buffers) -> set[Any]:
    """The storage that takes no card. What a block touches always has one."""
    found = {key for key in buffers.local if _is_register(buffers.declared.get(key), size=1)}
    found |= buffers.local & buffers.addresses.held.keys()
    found |= _staging_registers(works, buffers)
    for work in works:
        found -= work.access.unknown.keys()
        if work.realize is not None:
            found -= work.access.reads.keys() | work.access.writes.keys()
    return _only_written_alone(works, found)


def _only_written_alone(works: Sequence[Work], keys: set[Any]) -> set[Any]:
    """Those of the keys that no statement writes along with a buffer."""
    while mixed := [
        work for work in works if keys & work.access.writes.keys() and not _writes_only(work, keys)
    ]:
        keys = keys.difference(*(work.access.writes for work in mixed))
    return keys


def _is_register(holder: Any, size: int | None = None) -> bool:
    if not ir.is_buffer(holder) or captions.scope(holder) not in ("local", vendor().variable_scope):
        return False
    return size is None or all(ir.integer(each) == size for each in holder.shape)


def _staging_registers(works: Sequence[Work], buffers: Buffers) -> set[Any]:
    """The registers that a copy passes through: a load fills them, and one store reads them."""
    touching = defaultdict(list)
    for work in works:
        for key in (work.access.reads | work.access.writes).keys() & buffers.local:
            touching[key].append(work)
    return {
        key
        for key, found in touching.items()
        if len(found) == 2 and found[0].loops == found[1].loops and all(map(_is_copy, found))
        if key in found[0].access.writes and _is_register(buffers.declared[key])
    }


def _is_copy(work: Work) -> bool:
    stmt = work.realize if work.realize is not None else work.statements[0].stmt
    if ir.kind(stmt) != "Evaluate" or ir.kind(stmt.value) != "Call":
        return False
    return calls.effect_of(stmt.value).work == "copy"


def _writes_only(work: Work, keys: set[Any]) -> bool:
    access = work.access
    return bool(access.writes) and not access.unknown and access.writes.keys() <= keys


def _origins(
    works: Sequence[Work], variables: set[Any], homes: Mapping[Any, tuple[Any, ...]]
) -> list[_Origin]:
    """For each piece of work, the buffers that it reads, directly or through variables."""
    writers: dict[Any, list[int]] = defaultdict(list)
    for position, work in enumerate(works):
        for key in work.access.writes.keys() & variables:
            writers[key].append(position)
    sources = [
        [
            writer
            for key in work.access.reads.keys() & variables
            for writer in _reaching(works, position, writers[key], homes.get(key, ()))
        ]
        for position, work in enumerate(works)
    ]
    origins = [
        _Origin({k: None for k in work.access.reads if k not in variables}) for work in works
    ]
    # A value that a loop carries comes from later work, so go round until nothing is new.
    size = -1
    while size != (size := sum(len(each.writers) + len(each.reads) for each in origins)):
        for origin, found in zip(origins, sources, strict=True):
            for writer in sorted(found):
                origin.add(origins[writer])
                origin.writers.add(writer)
    return origins


def _reaching(
    works: Sequence[Work], reader: int, writers: list[int], home: tuple[Any, ...]
) -> list[int]:
    """The writers of a variable whose value may reach a reader."""
    found, work = [], works[reader]
    loops = set(work.loops).difference(home)
    for writer in (each for each in reversed(writers) if each < reader):
        found.append(writer)
        if _always_overwrites(works[writer], work):
            loops.difference_update(works[writer].loops)
            break
    return found + [at for at in writers if at >= reader and loops.intersection(works[at].loops)]


def _always_overwrites(writer: Work, reader: Work) -> bool:
    """True for a write of a whole scalar that runs whenever the reader does."""
    stmt, _, guards = writer.statements[0]
    written = [stmt]
    if ir.kind(stmt) == "Evaluate" and ir.kind(stmt.value) == "Call":
        written = [each for each, use in calls.arguments(stmt.value, NOTHING) if use & WRITE]
    if len(written) != 1 or ir.kind(written[0]) not in {"Store", "Load"}:
        return False
    is_scalar = _is_register(ir.target(written[0]), size=1)
    return is_scalar and set(guards) <= set(reader.statements[0].guards)


def _overtaken(works: Sequence[Work], variables: set[Any], origins: list[_Origin]) -> set[Any]:
    """The variables that keep what a buffer held before it was overwritten, as in a swap."""
    found: set[Any] = set()
    for position, origin in enumerate(origins):
        for writer in (each for each in origin.writers if each < position):
            sources = works[writer].access.reads.keys() - variables
            between = works[writer + 1 : position] if sources else ()
            if any(sources & each.access.writes.keys() for each in between):
                found.update(works[writer].access.writes)
    return found


def _is_data(work: Work, origin: _Origin, buffers: Buffers) -> bool:
    """False for work that only counts, or only works out an index or an address."""
    holders = (buffers.declared[key] for key in work.access.writes)
    is_float = any("float" in str(each.dtype) for each in holders if ir.is_buffer(each))
    has_buffers = any(ir.is_buffer(buffers.declared[key]) for key in origin.reads)
    return is_float or has_buffers or bool(calls.hidden_work(work.statements[0].stmt))


def _computes(work: Work, origin: _Origin, buffers: Buffers) -> bool:
    """True if work on a variable that nothing reads still deserves a card: it is no mere copy."""
    stmt = work.statements[0].stmt
    is_copy = ir.kind(stmt) == "Store" and ir.kind(stmt.value) in {"Load", "FloatImm"}
    return not is_copy and _is_data(work, origin, buffers)
