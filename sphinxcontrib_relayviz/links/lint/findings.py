"""What there is to report, and its formats."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..scan.source import SourceFile

KINDS = (
    "self-link",
    "dead-link",
    "unconvertible",
    "unknown-page",
    "paired-notebook",
    "missing-colon",
    "unknown-role",
    "role-in-comment",
    "label-colon",
    "undefined-label",
    "duplicate-label",
    "short-name",
)
BY_HAND = "Convert it by hand, or keep it with a `relayviz: ignore` comment"
# GitHub refuses a job summary of more than 1 MiB.
_LONGEST_TABLE = 900_000  # bytes


@dataclass(frozen=True)
class Finding:
    """One thing to report, at the place that a person would edit."""

    path: str
    line: int
    column: int
    kind: str
    message: str
    url: str | None = None
    #: The text as written, and what it should be.
    original: str | None = None
    replacement: str | None = None
    suggestions: tuple[str, ...] = ()
    #: A `notice` is a doubt that cannot be settled offline. It does not fail a check.
    level: str = "warning"

    @classmethod
    def at(cls, source: SourceFile, offset: int, kind: str, message: str, **rest: Any) -> Finding:
        return cls(shown(source.path), *source.position(offset), kind, message, **rest)

    @property
    def details(self) -> list[str]:
        lines = [f"replace with: {' '.join(self.replacement.split())}"] if self.replacement else []
        return lines + [f"perhaps: {suggestion}" for suggestion in self.suggestions]


def shown(path: Path) -> str:
    """A path from the working folder, if it is inside."""
    here = Path.cwd()
    return (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(set(findings), key=lambda each: (each.path, each.line, each.column, each.kind))


def as_text(findings: Sequence[Finding]) -> str:
    return "".join(
        f"{each.path}:{each.line}:{each.column}: {each.message} [{each.kind}]\n"
        + "".join(f"    {detail}\n" for detail in each.details)
        for each in findings
    )


def as_json(findings: Sequence[Finding]) -> str:
    return json.dumps([asdict(finding) for finding in findings], indent=2) + "\n"


def as_github(findings: Sequence[Finding]) -> str:
    def escaped(text: str, special: str = "") -> str:
        return "".join(f"%{ord(c):02X}" if c in f"%\r\n{special}" else c for c in text)

    from ...project.git import Repository

    # GitHub places an annotation by its path from the repository's root, whatever folder we run in.
    repository = Repository(Path.cwd())
    root = repository.root if repository.exists else Path(os.environ.get("GITHUB_WORKSPACE", "."))

    def from_root(path: str) -> str:
        return Path(os.path.relpath(path, root.resolve())).as_posix()

    return "".join(
        f"::{each.level} file={escaped(from_root(each.path), ':,')},"
        f"line={each.line},col={each.column},title={each.kind}::"
        + escaped("\n".join([each.message, *each.details]))
        + "\n"
        for each in findings
    )


def as_job_summary(findings: Sequence[Finding], total: str, notes: Sequence[str]) -> str:
    """Markdown with every finding, as GitHub shows only ten annotations of each level."""

    def literal(text: str) -> str:
        return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))

    counts = Counter(each.kind for each in findings)
    kinds = ", ".join(f"{number} `{kind}`" for kind, number in counts.most_common())
    lines = ["## Links to this site", "", total, "", *(f"- {literal(note)}" for note in notes)]
    if findings:
        lines += ["", f"By kind: {kinds}.", "", "| Where | Kind | Finding |", "|---|---|---|"]
    size = 0
    for number, each in enumerate(sorted(findings, key=lambda each: each.level == "notice")):
        text = "<br>".join(map(literal, [each.message, *each.details]))
        row = f"| {literal(each.path)}:{each.line} | `{each.kind}` | {text} |"
        size += len(row.encode(errors="replace")) + 1
        if size > _LONGEST_TABLE:
            lines += ["", f"{len(findings) - number} more are in the step's log."]
            break
        lines.append(row)
    return "\n".join(lines) + "\n\n"


FORMATS = {"text": as_text, "json": as_json, "github": as_github}
