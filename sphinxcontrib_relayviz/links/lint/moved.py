"""Findings at the places that they have once their files are rewritten."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from difflib import SequenceMatcher

from ..scan.source import SourceFile
from .findings import Finding, shown


def after_rewriting(findings: Iterable[Finding], texts: Mapping[SourceFile, str]) -> list[Finding]:
    """``texts`` has the new text of each file that changes."""
    files = {shown(source.path): (source, text) for source, text in texts.items()}
    return [_moved(each, *files[each.path]) if each.path in files else each for each in findings]


def _moved(finding: Finding, source: SourceFile, text: str) -> Finding:
    old, new = source.editor_lines(source.saved), source.editor_lines(source.encode(text))
    row = finding.line - 1
    for tag, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if i <= row < j and tag == "equal":
            return replace(finding, line=k + row - i + 1)
        if i <= row < j:
            offset = sum(len(line) + 1 for line in old[i:row]) + finding.column - 1
            before = _text_before(offset, "\n".join(old[i:j]), "\n".join(new[k:m]))
            column = len(before) - before.rfind("\n")
            return replace(finding, line=k + before.count("\n") + 1, column=column)
    return finding


def _text_before(offset: int, old: str, new: str) -> str:
    """The part of ``new`` that comes before what stood at this offset of ``old``."""
    for a, b, size in SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks():
        if offset < a + size:
            return new[: b + max(offset - a, 0)]
    return new
