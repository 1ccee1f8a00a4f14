"""The options ``start-at``, ``start-after``, ``end-at`` and ``end-before``."""

from __future__ import annotations

from collections.abc import Sequence
from textwrap import dedent
from typing import TYPE_CHECKING, NamedTuple

from ....errors import Diagnostic
from .program_text import ProgramText

if TYPE_CHECKING:
    from ....options import ViewOptions


class Trim(NamedTuple):
    #: The positions of the lines that are kept.
    kept: range
    #: A warning for each option whose text is not there. Such an option cuts nothing.
    unmatched: dict[str, Diagnostic]


def trimming_options(options: ViewOptions) -> dict[str, str]:
    """The text of each that is given, by the option's name."""
    every = {
        "start-at": options.start_at,
        "start-after": options.start_after,
        "end-at": options.end_at,
        "end-before": options.end_before,
    }
    return {name: text for name, text in every.items() if text}


def trim(lines: Sequence[str], options: ViewOptions) -> Trim:
    """As ``literalinclude`` does: from the first line that holds one text to the next that holds
    the other. ``end-before`` passes over the first line, so that something is left.
    """
    start, end, unmatched = 0, len(lines), {}
    for name, text in trimming_options(options).items():
        first = start + 1 if name == "end-before" else start
        found = next((at for at in range(first, end) if text in lines[at]), None)
        if found is None:
            where = "after the start of the excerpt" if start else "in the text"
            message = f"{name} {text!r} matches no line {where}"
            unmatched[name] = Diagnostic("option", message, option=name)
        elif name.startswith("start"):
            start = found + 1 if name == "start-after" else found
        else:
            end = found + 1 if name == "end-at" else found
    if "start-after" not in unmatched and options.start_after and start >= end:
        message = f"start-after {options.start_after!r} matches the last line, so nothing is left"
        unmatched["start-after"] = Diagnostic("option", message, option="start-after")
        start = 0
    return Trim(range(start, end), unmatched)


def trimmed_text(text: str, options: ViewOptions) -> tuple[str, dict[str, Diagnostic]]:
    """The lines that are kept, without the indentation that they share, and ``Trim.unmatched``."""
    lines = text.rstrip("\n").split("\n")
    kept, unmatched = trim(lines, options)
    return dedent("\n".join(lines[kept.start : kept.stop])).strip("\n"), unmatched


def trimmed_program(
    program: ProgramText, options: ViewOptions
) -> tuple[ProgramText, dict[str, Diagnostic]]:
    """The same for the text beside a picture. A line that the step removed matches nothing."""
    if not trimming_options(options):
        return program, {}
    lines = program.text.split("\n")
    present = ["" if sign == "-" else line for sign, line in zip(program.signs, lines, strict=True)]
    kept, unmatched = trim(present, options)
    spans = [_within(kept, *each) for each in program.lines]
    part = slice(kept.start, kept.stop)
    text = dedent("\n".join(lines[part]))
    starts = tuple((name, at - kept.start) for name, at in program.functions if at - 1 in kept)
    trimmed = program._replace(text=text, signs=program.signs[part], lines=spans, functions=starts)
    return trimmed, unmatched


def _within(kept: range, first: int, last: int, *declared: int) -> tuple[int, ...]:
    """An entry of ``ProgramText.lines``, once only the lines at these positions are kept."""
    if not kept or last <= kept.start or first > kept.stop:
        return 0, 0
    lines = max(first, kept.start + 1), min(last, kept.stop)
    return tuple(each - kept.start for each in (*lines, *declared) if each - 1 in kept)
