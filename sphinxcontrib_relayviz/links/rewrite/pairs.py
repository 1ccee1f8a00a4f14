"""Keeps the two files of a jupytext pair in step, or says what to run."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ...errors import RelayvizError
from ..lint.findings import Finding, shown
from ..scan.notebook import NotebookFile
from ..scan.source import FileKind, SourceFile
from ..scan.text import LinePart, TextEdit
from ..site.project import Project

_MARKDOWN_SUFFIXES = (".ipynb", ".md", ".myst", ".mystnb", ".qmd", ".Rmd")
_FRONT_MATTER = re.compile(r"\ufeff?---\s.*?[\r\n]---", re.DOTALL)
_LONGEST_HEADER = 2000  # bytes
_SETTINGS = ("jupytext.toml", ".jupytext.toml", "jupytext.yml", "jupytext.yaml", "pyproject.toml")
_FOLDERS_IN_SETTINGS = re.compile(
    r"^\[+(?:tool\.jupytext\.)?formats\]|^formats\b.*//", re.MULTILINE
)


def mirror_in_pairs(project: Project, edits: dict[SourceFile, set[TextEdit]]) -> list[Finding]:
    """Add to `edits` the same edits for each notebook's jupytext pair.

    Returns a notice for each pair that could not be kept in step.
    """
    notices = []
    for source in [each for each in edits if each.kind is FileKind.MARKDOWN]:
        formats = _formats(source)
        others = [source.path.with_suffix(each) for each in (*_MARKDOWN_SUFFIXES, ".py")]
        twins = [path for path in others if path != source.path and os.path.isfile(path)]
        twins = [path for path in twins if formats or _names_jupytext(source.path, path)]
        left = [path for path in twins if not _copy_edits(project, source, path, edits)]
        if left or (not twins and _is_paired_elsewhere(source, formats)):
            other = ", ".join(map(shown, left)) or "its pair"
            command = f"jupytext --sync {shlex.quote(shown(source.path))}"
            message = f"{other} is not in step with this notebook: run `{command}`"
            offset = min(edits[source]).start
            notices.append(Finding.at(source, offset, "paired-notebook", message, level="notice"))
    return notices


def _formats(source: SourceFile) -> str | None:
    """What jupytext pairs a file with: '' if the file does not say, None if it is no notebook."""
    if isinstance(source, NotebookFile):
        return str(source.metadata.get("jupytext", {}).get("formats", ""))
    header = _FRONT_MATTER.match(source.text)
    if not header or "jupytext" not in header[0]:
        return None
    formats = re.search(r"\bformats: *(.*)", header[0])
    return formats[1] if formats else ""


def _names_jupytext(one: Path, other: Path) -> bool:
    """Whether the text file begins with jupytext's header, or the .ipynb names its formats."""
    text = other if one.suffix == ".ipynb" else one
    return b"jupytext:" in text.read_bytes()[:_LONGEST_HEADER] or (
        other.suffix == ".ipynb" and bool(re.search(rb'"formats":\s*"', other.read_bytes()))
    )


def _is_paired_elsewhere(source: SourceFile, formats: str | None) -> bool:
    """Whether a notebook's pair is in another folder, as with `notebooks//ipynb,text//md`."""
    if formats is None or formats:
        return bool(re.search(r"[./]", formats or ""))
    files = (folder / name for folder in source.path.parents for name in _SETTINGS)
    texts = (file.read_text("utf-8", "replace") for file in files if os.path.isfile(file))
    return any(_FOLDERS_IN_SETTINGS.search(text) for text in texts)


def _copy_edits(
    project: Project, source: SourceFile, path: Path, edits: dict[SourceFile, set[TextEdit]]
) -> bool:
    """Add the edits of `source` to its pair at `path`, and return whether that worked.

    It fails if that file is not ours to edit, or does not have the same lines.
    """
    if path.suffix == ".py" or project.excludes(path) or path in project.app.generated:
        return False
    try:
        twin = project.catalog.source(path.resolve(), FileKind.MARKDOWN, source.syntax)
    except RelayvizError:
        return False
    if twin in edits:
        return True
    ours, theirs = _by_text(source.lines), _by_text(twin.lines)
    copied = set()
    for edit in edits[source]:
        line = source.lines[source.row(edit.start)]
        if len(ours[line.text]) != len(theirs[line.text]):
            return False
        other = theirs[line.text][ours[line.text].index(line)]
        if edit.text.endswith(("\n", "\r")):  # a label, which takes the file's own line ends
            copied.add(twin.insertion(other, edit.text.splitlines()))
        else:
            shift = other.start - line.start
            copied.add(TextEdit(edit.start + shift, edit.end + shift, edit.text))
    edits[twin] = copied
    return True


def _by_text(lines: Iterable[LinePart]) -> dict[str, list[LinePart]]:
    index = defaultdict(list)
    for line in lines:
        index[line.text].append(line)
    return index
