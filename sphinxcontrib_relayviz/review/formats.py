"""A comparison of two builds as text, Markdown or JSON."""

import json
import re
from collections import Counter

from ..views.wording import count, printable
from .findings import STATUSES, BuildComparison, DiagramChange

STATUS_WORDS = {status: status for status in STATUSES} | {"failed": "began to fail"}
#: A comment on GitHub holds 65,536 characters.
_MOST_ROWS, _LONGEST_CELL = 100, 400


def title_of(change: DiagramChange) -> str:
    return change.diagram.name or f"diagram {change.diagram.number}"


def summary(comparison: BuildComparison) -> str:
    numbers = Counter(change.status for change in comparison.changes)
    parts = [f"{numbers[each]:,} {STATUS_WORDS[each]}" for each in STATUSES if numbers[each]]
    text = f"Diagrams: {', '.join([*parts, f'{comparison.same:,} the same'])}."
    if comparison.unknown:
        text += f" Not compared, as a build left them out: {comparison.unknown:,}."
    return text


def as_text(comparison: BuildComparison) -> str:
    lines = (printable(_one_line(": ".join(_cells(each)))) for each in comparison.changes)
    return "\n".join([*lines, summary(comparison)])


def as_markdown(comparison: BuildComparison) -> str:
    lines = [f"**{summary(comparison)}**"]
    if comparison.changes:
        lines += ["", "| Page | Diagram | Status | Change |", "|---|---|---|---|"]
    for each in comparison.changes[:_MOST_ROWS]:
        lines.append(f"| {' | '.join(map(_cell, _cells(each)))} |")
    if (more := len(comparison.changes) - _MOST_ROWS) > 0:
        lines += ["", f"And {count(more, 'more diagram')}."]
    return "\n".join(lines)


def as_json(comparison: BuildComparison) -> str:
    diagrams = [
        {"status": status, "page": d.page, "number": d.number, "name": d.name, "change": text}
        for status, d, text, *_ in comparison.changes
    ]
    document = {"diagrams": diagrams, "same": comparison.same, "not_compared": comparison.unknown}
    return json.dumps(document, indent=2)


def _cells(change: DiagramChange) -> tuple[str, ...]:
    return change.diagram.page, title_of(change), STATUS_WORDS[change.status], change.text


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _cell(text: str) -> str:
    short = printable(_one_line(text))
    short = short if len(short) <= _LONGEST_CELL else f"{short[:_LONGEST_CELL]}…"
    escaped = re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", short)
    # GitHub would make @main a mention, and #1 a link, even after a backslash.
    return re.sub("[@#]", r"\g<0>&#8203;", escaped)
