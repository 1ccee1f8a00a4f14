"""Which piece of work takes its input from which, in an order that has no cycle."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .work import Work


class Carried(NamedTuple):
    """What a loop's previous pass left in a buffer, through work that comes later in its body."""

    storage: Any
    writer: Work


class Wired(NamedTuple):
    """What one card stands for, and its inputs."""

    #: A piece of work, a carried value, or the storage of an input.
    what: Any
    #: Positions in the same list, all of them earlier.
    inputs: tuple[int, ...] = ()
    #: Which of the inputs an opaque call may write.
    may_write: tuple[int, ...] = ()


def wire(
    incoming: Sequence[Any], works: Sequence[Work], homes: Mapping[Any, tuple[Any, ...]]
) -> tuple[list[Wired], dict[Any, int]]:
    """The inputs and the work, wired, and the position of the last to write each storage."""
    first = len(incoming)
    latest = {key: position for position, key in enumerate(incoming)}
    wired = [Wired(key) for key in incoming]
    for work in works:
        access = work.access
        # A write may cover only part of a buffer, so it builds on the write before it.
        touched = (*access.reads, *access.changed())
        inputs = tuple(dict.fromkeys(latest[key] for key in touched if key in latest))
        unsure = {latest.get(key) for key in access.unknown}
        wired.append(Wired(work, inputs, tuple(at for at, e in enumerate(inputs) if e in unsure)))
        latest.update(dict.fromkeys(access.changed(), len(wired) - 1))
    back = {
        first + reader: [(key, first + writer) for key, writer in edges]
        for reader, edges in _back_edges(works, homes).items()
    }
    if not back:
        return wired, latest
    wired, moved = _with_carried(wired, back)
    return wired, {key: moved[position] for key, position in latest.items()}


def _back_edges(
    works: Sequence[Work], homes: Mapping[Any, tuple[Any, ...]]
) -> dict[int, list[tuple[Any, int]]]:
    """For work that reads a buffer, the last to write it later in a loop around both."""
    writers: dict[Any, list[int]] = defaultdict(list)
    for position, work in enumerate(works):
        for key in work.access.changed():
            writers[key].append(position)
    back: dict[int, list[tuple[Any, int]]] = defaultdict(list)
    for position, work in enumerate(works):
        for key in work.access.reads | work.access.unknown if work.loops else ():
            later = [each for each in writers[key] if each > position]
            # A buffer that is allocated in a loop is new in each pass.
            loops = set(work.loops).difference(homes.get(key, ())) if later else set()
            for earlier in (works[each] for each in writers[key] if loops and each < position):
                if _hides_earlier_passes(earlier, work, key):
                    loops.difference_update(earlier.loops)
            if sharing := [each for each in later if loops.intersection(works[each].loops)]:
                back[position].append((key, sharing[-1]))
    return back


def _hides_earlier_passes(writer: Work, reader: Work, key: Any) -> bool:
    """True if all of the storage is written anew before the reader, whenever that runs."""
    if key not in writer.overwrites or not set(writer.loops) <= set(reader.loops):
        return False
    guards = [set(each.guards) for each in reader.statements] or [set()]
    return all(writer.overwrites[key] <= each for each in guards)


def _with_carried(
    wired: list[Wired], back: Mapping[int, list[tuple[Any, int]]]
) -> tuple[list[Wired], dict[int, int]]:
    """Put a carried value before each reader, fed by all that is earlier and reaches its writer."""
    result: list[Wired] = []
    moved: dict[int, int] = {}
    for position, each in enumerate(wired):
        inputs = [moved[source] for source in each.inputs]
        for key, writer in back.get(position, ()):
            sources = tuple(moved[source] for source in _earlier(writer, position, wired, back))
            result.append(Wired(Carried(key, wired[writer].what), sources))
            inputs.append(len(result) - 1)
        moved[position] = len(result)
        result.append(each._replace(inputs=tuple(inputs)))
    return result, moved


def _earlier(
    writer: int, reader: int, wired: list[Wired], back: Mapping[int, list[tuple[Any, int]]]
) -> list[int]:
    """Where the paths to the writer leave what comes before the reader."""
    seen, pending = {writer, reader}, [writer]
    while pending:
        position = pending.pop()
        for source in (*wired[position].inputs, *(each for _, each in back.get(position, ()))):
            if source not in seen:
                seen.add(source)
                pending += [source] * (source > reader)
    return sorted(each for each in seen if each < reader)
