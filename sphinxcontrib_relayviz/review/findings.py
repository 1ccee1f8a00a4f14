"""The diagrams that were added, removed or changed between two builds, or began to fail."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .. import saved
from ..errors import RelayvizError
from ..graph import Series
from ..options import ViewOptions
from ..views.wording import count
from .comparing import StepChange, changed_steps, describe, other_difference
from .manifest import Diagram, Manifest, ManifestError
from .pairing import pair

STATUSES = ("failed", "changed", "added", "removed")


class DiagramChange(NamedTuple):
    #: One of ``STATUSES``.
    status: str
    #: As the new build has it, unless it was removed.
    diagram: Diagram
    text: str
    #: What a report draws: each a heading, and a series.
    pictures: Sequence[tuple[str, Series]] = ()
    #: The diagram whose options those are drawn with, where that is not ``diagram``.
    drawn_as: Diagram | None = None


class BuildComparison(NamedTuple):
    changes: list[DiagramChange]
    same: int
    #: The number of diagrams that one of the builds left out, so that they cannot be compared.
    unknown: int


def compare_builds(old: Manifest, new: Manifest) -> BuildComparison:
    pairs = pair(old.diagrams, new.diagrams)
    changes, same, unknown = [], 0, 0
    for index, now in enumerate(new.diagrams):
        was = old.diagrams[pairs[index]] if index in pairs else None
        if was and not all(each.graph or each.failure for each in (was, now)) and not now.failure:
            unknown += 1
        elif change := _compare(old, was, new, now):
            changes.append(change)
        else:
            same += 1
    kept = set(pairs.values())
    changes += (_alone("removed", old, d) for i, d in enumerate(old.diagrams) if i not in kept)
    changes.sort(key=lambda each: (STATUSES.index(each.status), *each.diagram[:2]))
    return BuildComparison(changes, same, unknown)


def _compare(
    old: Manifest, was: Diagram | None, new: Manifest, now: Diagram
) -> DiagramChange | None:
    if now.failure:
        if was and was.failure:
            return None
        return DiagramChange("failed", now, now.failure, _as_it_was(old, was), drawn_as=was)
    if was is None:
        return _alone("added", new, now)
    if was.failure:
        mended = _alone("changed", new, now)
        return mended._replace(text=f"it no longer fails: {mended.text}")
    options = view_options(now)
    parts = list(_option_changes(was, now))
    # With the same code, files and TVM, a graph can differ only because our own readers changed.
    is_reread = old.readers != new.readers and bool(now.origin) and was.origin == now.origin
    if not parts and (was.graph == now.graph or is_reread):
        return None
    before, after = _series(old, was), _series(new, now)
    steps: list[StepChange] = []
    if was.graph != now.graph and not is_reread:
        try:
            steps = list(changed_steps(before, after, options))
            parts += _step_texts(steps) or [other_difference(before, after, options)]
        except RelayvizError:  # The new options ask for something that the old graph lacks.
            parts.append(describe(after, options))
    if not (text := "; ".join(filter(None, parts))):
        return None
    # Later steps mostly inherit a change, so only the first and the last are drawn.
    ends = steps if len(steps) < 2 else [steps[0], steps[-1]]
    pictures = [(f"After {s.label}" if s.label else "", s.comparison) for s in ends]
    return DiagramChange("changed", now, text, pictures or [("As it is now", after)])


def _as_it_was(old: Manifest, was: Diagram | None) -> list[tuple[str, Series]]:
    return [("As it was before it failed", _series(old, was))] if was and was.graph else []


def _step_texts(steps: Sequence[StepChange]) -> list[str]:
    if not steps:
        return []
    first, *others = steps
    text = f"after {first.label}: {first.text}" if first.label else first.text
    return [text, f"{count(len(others), 'later step')} too"] if others else [text]


def _option_changes(was: Diagram, now: Diagram) -> Iterator[str]:
    before, after = vars(view_options(was)), vars(view_options(now))
    for name, value in after.items():
        # What follows a picture on paper is no part of an HTML build.
        if value != before[name] and name != "blocks":
            old, new = (str(each) or "none" for each in (before[name], value))
            yield f"option {name.replace('_', '-')}: {old} → {new}"


def _alone(status: str, manifest: Manifest, diagram: Diagram) -> DiagramChange:
    """The change for a diagram that has nothing to be compared with: added, removed or mended."""
    if not diagram.graph:
        return DiagramChange(status, diagram, "it was not drawn")
    series = _series(manifest, diagram)
    try:
        text = describe(series, view_options(diagram))
    except RelayvizError:  # It draws a function that only a later step has.
        text = describe(series[-1:], view_options(diagram))
    return DiagramChange(status, diagram, text, [("", series)])


def view_options(diagram: Diagram) -> ViewOptions:
    try:
        return ViewOptions.parse(diagram.options)
    except RelayvizError as error:
        raise _damaged(diagram, error) from None


def _series(manifest: Manifest, diagram: Diagram) -> Series:
    try:
        return saved.loads(manifest.graphs[diagram.graph])
    except RelayvizError as error:
        raise _damaged(diagram, error) from None


def _damaged(diagram: Diagram, error: RelayvizError) -> ManifestError:
    return ManifestError(f"cannot read diagram {diagram.number} of {diagram.page}: {error}")
