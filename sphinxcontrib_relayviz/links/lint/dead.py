"""Explain a dead link, and list its likeliest targets."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from docutils import nodes

from ..scan.source import SourceFile
from ..site.objects import DocumentedObject
from ..site.page import plain_punctuation
from ..site.project import Project
from ..site.urls import Address
from .findings import Finding
from .history import GitHistory
from .similar import SimilarNames

_MOST_SUGGESTIONS = 3
#: A word in a folder's name that tells of another language's reference, a report or another site.
_MADE_BY_TOOLS = re.compile(
    r"(?:^|[-_])(?:c|cpp|cxx|c\+\+|csharp|dotnet|go|java|js|kotlin|r|rust|scala|swift|ts)(?:$|[-_])"
    r"|api|docs?$|doxy|cov$|coverage|benchmark|asv|report|storybook|swagger|blog|projects",
    re.IGNORECASE,
)
_SCRIPT = re.compile(
    r"(?i)makefile.*|justfile|jenkinsfile|doxyfile.*|.*\.(?:py|sh|bat|ya?ml|toml|ini|cmake)"
)
_SCRIPT_FOLDERS = (".github", ".circleci", ".ci", "ci", "scripts", "tools")
_DOTTED_NAME = re.compile(r"module-([\w.]+)|(\w+(?:\.\w+)+)")


class _Diagnosis(NamedTuple):
    cause: str
    suggestions: list[str]
    certain: bool = True


class DeadLinks:
    """Makes the findings for dead links, each with its cause and suggestions."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._known: dict[Address, _Diagnosis] = {}

    def finding(self, source: SourceFile, offset: int, url: str, address: Address) -> Finding:
        return self.finding_at(Finding.at(source, offset, "", ""), url, address)

    def finding_at(self, place: Finding, url: str, address: Address) -> Finding:
        """As `finding`, at the file, line and column of ``place``."""
        if address not in self._known:
            self._known[address] = self._diagnose(address)
        cause, suggestions, certain = self._known[address]
        is_folder = not urlsplit(url).path.endswith(".html")
        if certain and is_folder and address.docname not in self._project.sources_of:
            certain = not self._may_be_filled(address.docname)
        return replace(
            place,
            kind="dead-link" if certain else "unknown-page",
            message=f"{url} is dead: {cause}"
            if certain
            else f"{url} is not a page that Sphinx builds",
            url=url,
            suggestions=tuple(dict.fromkeys(suggestions))[:_MOST_SUGGESTIONS],
            level="warning" if certain else "notice",
        )

    def partly_dead(
        self, source: SourceFile, offset: int, url: str, addresses: Mapping[str, Address]
    ) -> Finding:
        """The finding for a relative link that works on only some of the pages that include it."""
        dead = {page: each for page, each in addresses.items() if self._project.is_dead(each)}
        live = {page: each for page, each in addresses.items() if page not in dead}
        message = (
            f"{url} works on {', '.join(live)}, but is dead on {', '.join(dead)}:"
            f" {self._diagnose(next(iter(dead.values()))).cause}"
        )
        pages = tuple(dict.fromkeys(self._page(*each) for each in live.values()))
        advice = tuple(f"a cross-reference to {page}" for page in pages)
        return Finding.at(source, offset, "dead-link", message, url=url, suggestions=advice)

    def _diagnose(self, address: Address) -> _Diagnosis:
        docname, anchor = address
        dotted = _DOTTED_NAME.fullmatch(anchor)
        name = (dotted[1] or dotted[2]) if dotted else ""
        if not anchor and docname not in self._project.sources_of:  # as autosummary names a page
            name = stub[0] if (stub := re.search(r"\w+(?:\.[^\W\d]\w*)+$", docname)) else ""
        objects = [
            _described(each) for each in self._project.objects.ending_with(name)[:_MOST_SUGGESTIONS]
        ]
        gone = ""
        if name and not objects and "." in name:
            gone = (
                f"; {name} is documented nowhere: it was removed, or its library cannot be"
                " imported here (see --inventory)"
            )
        if docname in self._project.sources_of:
            similar = self._similar_objects(docname, name) if name else []
            moved = self._sections_by_anchor.get(nodes.make_id(anchor), [])[:_MOST_SUGGESTIONS]
            sections = [*self._similar_sections(docname, anchor), *moved]
            cause = f"{docname} has no anchor #{anchor}{gone}"
            return _Diagnosis(cause, [*objects, *similar, *sections] or [self._page(docname)])

        fate = None if objects else self._history.fate(self._former_files(docname))
        renamed = [
            f"{self._page(each, anchor)} (renamed in git)" for each in self._pages_of.get(fate, ())
        ]
        namesakes = self._by_last_name.get(_last_name(docname), [])[:_MOST_SUGGESTIONS]
        close = self._docnames.close_to(docname)
        pages = [self._page(each, anchor) for each in (*namesakes, *close)]
        removed = ", which git shows as removed" if fate and not fate.exists() else ""
        is_ours = self._project.site.has_folder_of(docname) or docname.startswith(self._trees)
        has_traces = objects or fate or namesakes or close
        certain = is_ours or has_traces or not self._may_be_filled(posixpath.dirname(docname))
        cause = f"there is no page {docname}{removed}{gone}"
        is_certain = bool(certain) and not self._may_be_generated(docname)
        return _Diagnosis(cause, objects or renamed or pages, is_certain)

    def _may_be_filled(self, folder: str) -> bool:
        """Whether another tool may fill a folder of the site in which Sphinx builds nothing.

        It may if the folder is named like such a tool's output, or if a build script names it.
        """
        parts = folder.split("/")
        prefixes = ("/".join(parts[:size]) for size in range(1, len(parts) + 1))
        foreign = [each for each in prefixes if not self._project.site.has_pages_under(each)]
        names = [posixpath.basename(each) for each in foreign]
        if any(map(_MADE_BY_TOOLS.search, names)):
            return True
        return bool(names) and bool(
            re.search(rf"(?<![\w-]){re.escape(names[0])}(?![\w-])", self._scripts)
        )

    @cached_property
    def _scripts(self) -> str:
        """The text of conf.py and of the files that may build or publish the site."""
        project = self._project
        repository = project.app.generated.repository
        folders = {project.app.mirror.real(project.app.confdir), project.source_dir.parent}
        patterns = [(folder, "*") for folder in {*folders, repository.root}]
        patterns += [(repository.root, f"{each}/**/*") for each in _SCRIPT_FOLDERS]
        files = (file for folder, pattern in patterns for file in folder.glob(pattern))
        scripts = (file for file in files if _SCRIPT.fullmatch(file.name) and file.is_file())
        return "\n".join(file.read_text("utf-8", "replace") for file in scripts)

    def _may_be_generated(self, docname: str) -> bool:
        """Whether a step before Sphinx, such as sphinx-apidoc in a Makefile, may make this page."""
        if posixpath.dirname(docname) in self._generated_folders or docname.startswith(self._trees):
            return False
        project = self._project
        files = (project.source_dir / (docname + each) for each in project.env.config.source_suffix)
        return project.app.generated.repository.would_ignore(next(files))

    @cached_property
    def _trees(self) -> tuple[str, ...]:
        """The folders that a generator owns whole, as AutoAPI does its tree of modules."""
        folders = self._generated_folders
        trees = folders.intersection(map(posixpath.dirname, folders)) - {""}
        return tuple(f"{tree}/" for tree in trees)

    @cached_property
    def _generated_folders(self) -> set[str]:
        project = self._project
        is_made = project.app.generated.is_made_by_build
        made = (name for name in project.sources_of if is_made(project.catalog.path(name)))
        return set(map(posixpath.dirname, made))

    @cached_property
    def _docnames(self) -> SimilarNames:
        return SimilarNames(self._project.sources_of)

    @cached_property
    def _history(self) -> GitHistory:
        return GitHistory(self._project.app.generated.repository)

    def _former_files(self, docname: str) -> list[Path]:
        project = self._project
        pages = [project.source_dir / (docname + each) for each in project.env.config.source_suffix]
        scripts = project.catalog.galleries.counterparts(project.source_dir / f"{docname}.py")
        return [*pages, *(script for script, _ in scripts)]

    @cached_property
    def _pages_of(self) -> dict[Path | None, list[str]]:
        return {source.path: names for source, names in self._project.docnames_of.items()}

    @cached_property
    def _by_last_name(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for docname in self._project.sources_of:
            index[_last_name(docname)].append(docname)
        return index

    def _page(self, docname: str, anchor: str = "") -> str:
        if (
            anchor
            and docname in self._project.sources_of
            and anchor in self._project.saved(docname).anchors
        ):
            for section in self._similar_sections(docname, anchor, cutoff=1):
                return section
        title = self._project.env.titles.get(docname)
        return f'{docname} "{title.astext()}"' if title else docname

    def _similar_sections(self, docname: str, anchor: str, cutoff: float = 0.6) -> list[str]:
        # nbsphinx's anchors keep their case and punctuation.
        sections = {
            nodes.make_id(each.anchor): each for each in self._project.saved(docname).sections
        }
        close = get_close_matches(nodes.make_id(anchor), sections, cutoff=cutoff)
        return [f'{docname}#{sections[each].anchor} "{sections[each].title}"' for each in close]

    @cached_property
    def _sections_by_anchor(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for docname, toc in sorted(self._project.env.tocs.items()):
            for entry in toc.findall(nodes.reference):
                # The real anchor may be another: nbsphinx's keep their case, and a repeat is `id1`.
                slug = nodes.make_id(plain_punctuation(entry.astext()))
                index[slug].append(f'{docname}{entry["anchorname"]} "{entry.astext()}"')
        return index

    def _similar_objects(self, docname: str, name: str) -> list[str]:
        on_page = {
            each.name.rpartition(".")[2]: each for each in self._project.objects.on_page(docname)
        }
        close = get_close_matches(name.rpartition(".")[2], on_page, cutoff=0.75)
        return [_described(on_page[each]) for each in close]


def _last_name(docname: str) -> str:
    return posixpath.basename(docname.removesuffix("/index"))


def _described(found: DocumentedObject) -> str:
    return f":{found.full_role}:`{found.name}` ({found.address.docname})"
