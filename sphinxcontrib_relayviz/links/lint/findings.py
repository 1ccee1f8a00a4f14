"""What there is to report, and its three formats."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..scan.source import SourceFile


@dataclass(frozen=True)
class Finding:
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
        row = source.row(offset)
        column = offset - source.lines[row].start
        return cls(shown(source.path), row + 1, column + 1, kind, message, **rest)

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

    return "".join(
        f"::{each.level} file={escaped(each.path, ':,')},line={each.line},col={each.column},"
        f"title={each.kind}::" + escaped("\n".join([each.message, *each.details])) + "\n"
        for each in findings
    )


FORMATS = {"text": as_text, "json": as_json, "github": as_github}
