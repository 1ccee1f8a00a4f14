"""A project's files, and the pages that Sphinx makes of them as they are saved."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from ..scan import python
from ..scan.catalog import SourceCatalog
from ..scan.labels import repeated_labels
from ..scan.markup import Markup
from ..scan.source import FileKind, SourceFile
from .objects import DocumentedObject
from .page import ParsedPage, plain
from .reader import PageReader
from .urls import Address, PublishedSite


@dataclass(frozen=True)
class Docstring:
    """One docstring of a module."""

    source: SourceFile
    index: int


#: A docname, or a docstring.
Document = str | Docstring


class Project:
    """A project's hand-written files, and the pages that Sphinx makes of them.

    The docstrings of `packages` are examined too. Files that match `excluded` are not.
    """

    def __init__(
        self, reader: PageReader, urls: list[str], packages: Iterable[Path], excluded: Sequence[str]
    ) -> None:
        app = reader.app
        self.reader, self.app, self.env, self.objects = reader, app, app.env, reader.objects
        self.site = PublishedSite(app.env, urls)
        self.source_dir = app.source_dir
        self.catalog = SourceCatalog(app.env, app.mirror.real, app.generated)
        self._patterns = excluded
        self._excluded = {
            (base / each).resolve() for each in excluded for base in (Path(), self.source_dir)
        }
        self.excludes = cache(self._excludes)
        self.docstring_values = cache(python.docstring_values)
        self.sources_of = {name: self.catalog.sources(name) for name in sorted(app.env.found_docs)}
        self.docnames_of: dict[SourceFile, list[str]] = defaultdict(list)
        for docname, sources in self.sources_of.items():
            for source in sources:
                self.docnames_of[source].append(docname)
        self.package_files = sorted({path.resolve() for path in _python_files(packages)})
        modules = (
            self.catalog.source(path, FileKind.MODULE)
            for path in self.package_files
            if not (self.excludes(path) or path in app.generated)
        )
        self.modules = [source for source in modules if source.kind is FileKind.MODULE]
        everything = (*self.docnames_of, *self.modules)
        self.sources = [source for source in everything if not self.excludes(source.path)]
        self._saved: dict[Document, ParsedPage] = {}

    def _excludes(self, path: Path) -> bool:
        """Whether `--exclude` covers a path. Patterns start from the working or source folder."""
        return bool(self._patterns) and any(
            candidate in self._excluded or any(map(candidate.match, self._patterns))
            for candidate in (path, *path.parents)
            if not self.source_dir.is_relative_to(candidate)
        )

    def documents(self) -> Iterator[tuple[Document, list[tuple[SourceFile, Markup]]]]:
        """Each document that may link to the site, with its markup."""
        config = self.env.config
        everywhere = self.site.may_be_in(f"{config.rst_prolog}\n{config.rst_epilog}")
        for docname, sources in self.sources_of.items():
            if everywhere or any(self.site.may_be_in(source.text) for source in sources):
                yield docname, [(source, each) for source in sources for each in source.markups]
        for source in self.modules:
            if everywhere or self.site.may_be_in(source.text):
                for index, markup in enumerate(source.markups):
                    value = self.docstring_values(source.text)[index]
                    if markup.links and (everywhere or self.site.may_be_in(value)):
                        yield Docstring(source, index), [(source, markup)]

    def host_of(self, document: Document) -> Document:
        """The document in which to examine a document's links.

        For a docstring, that is a page that shows all its links, if any does: it is parsed already.
        """
        if isinstance(document, Docstring):
            links = document.source.markups[document.index].links
            for docname in sorted(self.pages_with(document)):
                page = self.saved(docname)
                urls = (link.url or page.defined_urls.get(link.uses or "", "") for link in links)
                if all(plain(url) in page.urls for url in urls):
                    return docname
        return document

    def altered_with(self, docstring: Docstring, url: str) -> set[Document]:
        """The documents that change when this URL is taken out of a docstring."""
        readers = self.readers(docstring.source)
        pages = self.pages_with(docstring) | {n for n in readers if not self.reader.has_read(n)}
        showing = {name for name in pages if plain(url) in self.saved(name).urls}
        return {self.host_of(docstring), *showing, *self.quoters(docstring.source)}

    def is_shown(self, docstring: Docstring, url: str) -> bool:
        """Whether a page shows this URL of a docstring, or would if its library were installed."""
        pages = (each for each in self.altered_with(docstring, url) if isinstance(each, str))
        if any(plain(url) in self.saved(docname).urls for docname in pages):
            return True
        owner = python.docstring_owners(docstring.source.text)[docstring.index]
        path = docstring.source.path
        return (
            owner or (path.parent.name if path.stem == "__init__" else path.stem)
        ) in self._listed

    @cached_property
    def _listed(self) -> set[str]:
        """The last names of the objects that only `--inventory` knows."""
        return {each.name.rpartition(".")[2] for each in self.objects.listed.values()}

    def quoters(self, module: SourceFile) -> set[str]:
        """The pages that may show a module's source as a listing."""
        return {
            docname
            for docname in self.readers(module) & self._pages_with_listings
            if any(module.path.name in source.text for source in self.sources_of[docname])
        }

    def readers(self, source: SourceFile) -> set[str]:
        """The pages that a change to `source` may alter."""
        return {*self.docnames_of.get(source, ()), *self.dependents.get(source.path, ())}

    def saved(self, document: Document) -> ParsedPage:
        """The document as it is on disk. Ask for a page before it is read with any change."""
        if document not in self._saved:
            self._saved[document] = (
                self.reader.docstring(self.value_of(document))
                if isinstance(document, Docstring)
                else self.reader.page(document)
            )
        return self._saved[document]

    def replace_saved(self, docname: str, page: ParsedPage) -> None:
        self._saved[docname] = page

    def value_of(self, docstring: Docstring) -> str:
        return self.docstring_values(docstring.source.text)[docstring.index]

    def is_dead(self, address: Address) -> bool:
        if self.objects.at(address) or (not address.anchor and self.stub_subject(address.docname)):
            return False
        if address.docname not in self.sources_of:
            return not self.site.exists(address.docname)
        page = self.saved(address.docname)
        return page.position(address.anchor) is None and address.anchor not in page.html_anchors

    def is_in_raw_html(self, address: Address) -> bool:
        """Whether only raw HTML has this anchor, so that no cross-reference can lead to it."""
        if not address.anchor or address.docname not in self.sources_of or self.objects.at(address):
            return False
        page = self.saved(address.docname)
        return address.anchor in page.html_anchors and address.anchor not in page.anchors

    def stub_subject(self, docname: str) -> DocumentedObject | None:
        """The object that a generated page is about, as autosummary's pages are."""
        return None if self.sources_of.get(docname) else self.objects.subject_of(docname)

    @cached_property
    def repeated_labels(self) -> dict[str, list[tuple[SourceFile, int]]]:
        return repeated_labels(self.docnames_of)

    @cached_property
    def dependents(self) -> dict[Path, list[str]]:
        """The pages that Sphinx reads again when a file changes, other than the file's own."""
        dependents = defaultdict(list)
        for docname in self.sources_of:
            for path in self.catalog.dependencies(docname):
                dependents[path].append(docname)
        return dependents

    @cached_property
    def _pages_with_listings(self) -> set[str]:
        listings = (source for source in self.docnames_of if "include" in source.text)
        return {docname for source in listings for docname in self.docnames_of[source]}

    def pages_with(self, docstring: Docstring) -> set[str]:
        """The pages on which autodoc was seen to show a docstring."""
        pages = self.reader.pages_with(self.value_of(docstring))
        return {docname for docname in pages if docname in self.sources_of}


def _python_files(packages: Iterable[Path]) -> Iterator[Path]:
    for package in packages:
        yield from [package] if package.is_file() else package.rglob("*.py")
