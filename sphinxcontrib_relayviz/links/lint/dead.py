"""Explain a dead link, and list its likeliest targets."""

import posixpath
import re
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from docutils import nodes

from ..scan.source import SourceFile
from ..site.objects import DocumentedObject
from ..site.project import Project
from ..site.urls import Address
from .findings import Finding
from .history import GitHistory

_MOST_SUGGESTIONS = 3
_DOTTED_NAME = re.compile(r"module-([\w.]+)|(\w+(?:\.\w+)+)")


class _Diagnosis(NamedTuple):
    cause: str
    suggestions: list[str]
    certain: bool = True


class DeadLinks:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._known: dict[Address, _Diagnosis] = {}

    def finding(self, source: SourceFile, offset: int, url: str, address: Address) -> Finding:
        if address not in self._known:
            self._known[address] = self._diagnose(address)
        cause, suggestions, certain = self._known[address]
        return Finding.at(
            source,
            offset,
            "dead-link" if certain else "unknown-page",
            f"{url} is dead: {cause}" if certain else f"{url} is not a page that Sphinx builds",
            url=url,
            suggestions=tuple(dict.fromkeys(suggestions))[:_MOST_SUGGESTIONS],
            level="warning" if certain else "notice",
        )

    def _diagnose(self, address: Address) -> _Diagnosis:
        docname, anchor = address
        dotted = _DOTTED_NAME.fullmatch(anchor)
        name = (dotted[1] or dotted[2]) if dotted else ""
        objects = [_described(each) for each in self._project.objects.ending_with(name)]
        gone = ""
        if name and not objects and "." in name:
            gone = (
                f"; {name} is documented nowhere: it was removed, or its library cannot be"
                " imported here (see --inventory)"
            )
        if docname in self._project.sources_of:
            similar = self._similar_objects(docname, name) if name else []
            sections = [*self._similar_sections(docname, anchor), *self._moved_sections(anchor)]
            cause = f"{docname} has no anchor #{anchor}{gone}"
            return _Diagnosis(cause, [*objects, *similar, *sections] or [self._page(docname)])

        fate = None if objects else self._history.fate(self._former_files(docname))
        renamed = [f"{self._page(each, anchor)} (renamed in git)" for each in self._pages_in(fate)]
        namesakes = self._namesakes(docname)
        close = get_close_matches(docname, self._project.sources_of, cutoff=0.75)
        pages = [self._page(each, anchor) for each in (*namesakes, *close)]
        removed = ", which git shows as removed" if fate and not fate.exists() else ""
        # A folder that Sphinx never had may be filled by another tool.
        certain = self._project.site.has_folder_of(docname) or objects or fate or namesakes or close
        cause = f"there is no page {docname}{removed}{gone}"
        return _Diagnosis(cause, objects or renamed or pages, bool(certain))

    @cached_property
    def _history(self) -> GitHistory:
        return GitHistory(self._project.source_dir)

    def _former_files(self, docname: str) -> list[Path]:
        project = self._project
        pages = [project.source_dir / (docname + each) for each in project.env.config.source_suffix]
        scripts = project.catalog.galleries.counterparts(project.source_dir / f"{docname}.py")
        return [*pages, *(script for script, _ in scripts)]

    def _pages_in(self, path: Path | None) -> list[str]:
        pages = self._project.sources_of.items()
        return [docname for docname, sources in pages if sources and sources[0].path == path]

    def _namesakes(self, docname: str) -> list[str]:
        def last(name: str) -> str:
            return posixpath.basename(name.removesuffix("/index"))

        return [each for each in self._project.sources_of if last(each) == last(docname)]

    def _page(self, docname: str, anchor: str = "") -> str:
        if anchor and anchor in self._project.saved(docname).anchors:
            for section in self._similar_sections(docname, anchor, cutoff=1):
                return section
        return f'{docname} "{self._project.env.titles[docname].astext()}"'

    def _similar_sections(self, docname: str, anchor: str, cutoff: float = 0.6) -> list[str]:
        sections = {each.anchor: each for each in self._project.saved(docname).sections}
        close = get_close_matches(nodes.make_id(anchor), sections, cutoff=cutoff)
        return [f'{docname}#{each} "{sections[each].title}"' for each in close]

    def _moved_sections(self, anchor: str) -> list[str]:
        return [
            f'{docname}#{anchor} "{entry.astext()}"'
            for docname, toc in sorted(self._project.env.tocs.items())
            for entry in toc.findall(nodes.reference)
            if nodes.make_id(entry.astext()) == anchor
        ]

    def _similar_objects(self, docname: str, name: str) -> list[str]:
        on_page = {
            each.name.rpartition(".")[2]: each for each in self._project.objects.on_page(docname)
        }
        close = get_close_matches(name.rpartition(".")[2], on_page, cutoff=0.75)
        return [_described(on_page[each]) for each in close]


def _described(found: DocumentedObject) -> str:
    return f":{found.full_role}:`{found.name}` ({found.address.docname})"
