"""Finds the absent pages that a project asks for, and that a step before Sphinx must make."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from sphinx.util.matching import patfilter

PAGE_SUFFIXES = (".ipynb", ".md", ".rst")

_TOCTREE = re.compile(
    r"^(?P<margin> *)\.\. +toctree::.*\n(?P<rest>(?:(?:(?P=margin)[ \t].*|[ \t]*)\n)*)"
    r"|(?P<fence>```|:::|~~~) *\{toctree\}(?P<myst>(?s:.*?))(?P=fence)",
    re.MULTILINE,
)
_INCLUDE = re.compile(r"(?:\.\. +(?:md)?include::|\{include\}) +(.*\S)")


def wanted_pages(
    source_dir: Path, root_doc: str, present: Collection[Path], absent: Mapping[Path, Path]
) -> set[Path]:
    """The pages in `absent` that a toctree or an include names, and that Sphinx would miss.

    `absent` maps each such page to the file that has its text. We search the texts themselves,
    because Sphinx drops a missing entry from its toctree, and with `--doctrees` would not read the
    toctree at all.
    """

    def docname(path: Path) -> str:
        return path.relative_to(source_dir).with_suffix("").as_posix()

    there = set(map(docname, present))
    missing = {name: path for path in absent if (name := docname(path)) not in there}
    wanted = {missing[root_doc]} if root_doc in missing else set()
    waiting = [*present, *wanted] if missing else []
    while waiting:
        page = waiting.pop()
        for entry in _entries(absent.get(page, page).read_text("utf-8", "replace")):
            name = posixpath.normpath(posixpath.join("/", docname(page), "..", entry)).lstrip("/")
            if set(name).isdisjoint("*?["):
                names = [name, *map(name.removesuffix, PAGE_SUFFIXES)]
            else:  # Beside pages that are there, a glob would catch an earlier build's leftovers.
                names = [] if patfilter(there, name) else patfilter(missing, name)
            found = {missing[each] for each in names if each in missing} - wanted
            wanted |= found
            waiting += found
    return wanted


def _entries(text: str) -> Iterator[str]:
    yield from _INCLUDE.findall(text)
    for toctree in _TOCTREE.finditer(f"{text}\n"):
        for line in filter(str.strip, (toctree["rest"] or toctree["myst"] or "").splitlines()):
            yield line.rpartition("<")[2].strip().removesuffix(">")
