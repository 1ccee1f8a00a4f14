"""Which steps of a series a diagram shows, in which order and under which names."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ...errors import OptionError
from ...graph import Series
from ..wording import some

_MOST_NAMED_PASSES = 12


class ShownStep(NamedTuple):
    """One step as the reader meets it, or one line for a run of passes that changed nothing."""

    #: Empty for such a run, and for a first step that is shown alone.
    label: str
    #: Its position in the series: 0 for the input, and n for the program after the nth pass.
    number: int
    #: The position of the step that its changes are marked against.
    earlier: int | None = None
    #: For such a run, the names of its passes.
    unchanged: Sequence[str] = ()

    def nothing_changed(self) -> str:
        """For a run of passes that changed nothing, the sentence that says so."""
        *others, last = some(self.unchanged, _MOST_NAMED_PASSES, "\n").split("\n")
        names = f"{', '.join(others)} and {last}" if others else last
        return f"{names} changed nothing"


def is_comparison(series: Series) -> bool:
    programs = [step for step in series if not step.generated]
    return len(programs) == 2 and not programs[1].label


def shown_steps(series: Series, choice: str = "") -> list[ShownStep]:
    """Every step, or the one that the option ``step`` names. A comparison starts with the changes.

    Raises OptionError if there is no such step.
    """
    if choice:
        number = _chosen(series, choice)
        if number == 0:
            return [ShownStep("", 0)]
        earlier = None if series[number].generated else number - 1
        return [ShownStep(_label(series, number), number, earlier)]
    if len(series) == 1:
        return [ShownStep("", 0)]
    generated = [ShownStep(step.label, at) for at, step in enumerate(series) if step.generated]
    if is_comparison(series):
        return [ShownStep(_label(series, 1), 1, 0), ShownStep(_label(series, 0), 0), *generated]
    return [ShownStep(_label(series, 0), 0), *_after_passes(series), *generated]


def _after_passes(series: Series) -> Iterator[ShownStep]:
    numbers = [at for at, step in enumerate(series) if at and not step.generated]
    earlier = 0
    for unchanged, group in groupby(numbers, lambda at: series[at].unchanged):
        run = list(group)
        if unchanged:
            yield ShownStep("", run[-1], unchanged=tuple(series[at].label for at in run))
            continue
        for number in run:
            yield ShownStep(series[number].label, number, earlier)
            earlier = number


def _label(series: Series, number: int) -> str:
    if is_comparison(series) and number < 2:
        return "Changes" if number else "Before"
    return series[number].label if number else "Input"


def _chosen(series: Series, choice: str) -> int:
    """The position of the step that ``choice`` names. Of several, the first."""
    if choice.lower() == "last":
        return len(series) - 1
    labels = [_label(series, number) for number in range(len(series))]
    spellings = (
        [str(number) for number in range(len(series))],
        labels,
        [_pass_name(label) for label in labels],
    )
    for names in spellings:
        for number, name in enumerate(names):
            if _plain(name) == _plain(choice):
                return number
    known = some([f"{number} {label}" for number, label in enumerate(labels)], 40)
    raise OptionError(f"there is no step {choice!r}. The steps are {known}.", "step")


def _pass_name(label: str) -> str:
    """``relay.transform.FuseOps(2)`` is ``FuseOps``."""
    return label.partition("(")[0].rpartition(".")[2]


def _plain(name: str) -> str:
    """A name in the form in which two are compared: no case, spaces or empty brackets."""
    return re.sub(r"\s|\(\)", "", name).casefold()
