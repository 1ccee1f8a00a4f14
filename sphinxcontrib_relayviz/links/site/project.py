"""A project as Sphinx reads it, as saved and with trial changes."""

import inspect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from docutils import nodes
from docutils.core import publish_doctree
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransformer
from sphinx.transforms.post_transforms import ReferencesResolver
from sphinx.util.docutils import LoggingReporter, sphinx_domains

from ...project.builder import PAGE_SCHEME, logged_warnings
from ...project.sandbox import Sandbox
from ..scan import python
from ..scan.catalog import SourceCatalog
from ..scan.labels import repeated_labels
from ..scan.markup import Markup
from ..scan.source import FileKind, SourceFile
from .objects import ObjectIndex
from .page import ParsedPage, is_html_link
from .urls import PublishedSite

_NO_PAGE = "<docstring>"


@dataclass(frozen=True)
class Docstring:
    """One docstring of a module. It is also parsed alone, since no page may show it."""

    source: SourceFile
    index: int


#: A docname, or a docstring.
Document = str | Docstring


class Project:
    """The docstrings of `packages` are examined too. Files that match `excluded` are not."""

    def __init__(
        self,
        app: Sandbox,
        site: PublishedSite,
        objects: ObjectIndex,
        packages: Iterable[Path],
        excluded: Sequence[str],
    ) -> None:
        self.app, self.env, self.site, self.objects = app, app.env, site, objects
        self.source_dir = app.mirror.real(app.srcdir)
        self.catalog = SourceCatalog(app.env, app.mirror.real)
        self._excluded = excluded
        self.sources_of = {name: self.catalog.sources(name) for name in sorted(app.env.found_docs)}
        self.docnames_of: dict[SourceFile, list[str]] = defaultdict(list)
        for docname, sources in self.sources_of.items():
            for source in sources:
                self.docnames_of[source].append(docname)
        modules = (self.catalog.source(path, FileKind.MODULE) for path in self._modules(packages))
        self.modules = [source for source in modules if source.kind is FileKind.MODULE]
        everything = (*self.docnames_of, *self.modules)
        self.sources = [source for source in everything if not self.excludes(source.path)]

        self._saved: dict[Document, ParsedPage] = {}
        self._tried: dict[Document, ParsedPage] = {}
        self._texts: dict[SourceFile, str] = {}
        self._generated: dict[str, str] = {}
        self._new_docstrings: dict[tuple[str, ...], list[str]] = {}
        self._unresolved: set[str] = set()
        self._docstring_values = cache(python.docstring_values)
        self._read_twice: set[str] = set()
        app.connect("missing-reference", self._resolve_from_inventory, priority=900)
        if "sphinx.ext.autodoc" in app.extensions:
            app.connect("autodoc-process-docstring", self._swap_docstring, priority=0)

    def excludes(self, path: Path) -> bool:
        """A pattern is a file, a folder or a glob, from the working or the source folder."""
        return any(
            candidate.match(pattern) or candidate == (base / pattern).resolve()
            for pattern in self._excluded
            for base in (Path(), self.source_dir)
            for candidate in (path, *path.parents)
            if candidate not in self.source_dir.parents and candidate != self.source_dir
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
                    if markup.links:
                        yield Docstring(source, index), [(source, markup)]

    @cached_property
    def repeated_labels(self) -> dict[str, list[tuple[SourceFile, int]]]:
        return repeated_labels(self.docnames_of)

    def readers(self, source: SourceFile) -> set[str]:
        """The pages that a change to `source` may alter."""
        return {*self.docnames_of.get(source, ()), *self._dependents.get(source.path, ())}

    def saved(self, document: Document) -> ParsedPage:
        """The document as it is on disk."""
        if document not in self._saved:
            if isinstance(document, Docstring):
                doctree = self._parse(document, document.source.text)
            else:
                doctree = self.env.get_doctree(document)
            self._saved[document] = self._resolved(document, doctree)
        return self._saved[document]

    def tried(self, document: Document) -> ParsedPage:
        """The document under the latest `try_out`."""
        return self._tried.get(document) or self.saved(document)

    def try_out(self, texts: Mapping[SourceFile, str]) -> list[Document]:
        """Read the project as if its files had these texts. Return what may now differ."""
        stale = [s for s in {*texts, *self._texts} if texts.get(s) != self._texts.get(s)]
        docnames = sorted({docname for source in stale for docname in self.readers(source)})
        for docname in docnames:
            self.saved(docname)  # while the labels are those on disk
        self._texts = dict(texts)
        for source in stale:
            self.app.mirror.write(source.path, source.encode(texts.get(source, source.text)))
        docstrings = self._note_docstrings()
        for docname in docnames:
            self._regenerate(docname)
        # Resolve only when all are read, as one may refer to another's new label.
        doctrees: dict[Document, nodes.document] = {
            **{docname: self.app.builder.try_doc(docname) for docname in docnames},
            **{each: self._parse(each, texts[each.source]) for each in docstrings},
        }
        for document, doctree in doctrees.items():
            self._tried[document] = self._resolved(document, doctree)
        return [*sorted({name for source in texts for name in self.readers(source)}), *docstrings]

    def read_again(self, documents: Iterable[Document]) -> bool:
        """Read these pages again as they are saved, once. False if there was none left to read.

        A page may differ from its first reading with no edit to blame: that may have come before
        another page's, or from an earlier build, which ran what we do not.
        """
        docnames = {each for each in documents if isinstance(each, str)} - self._read_twice
        if docnames:
            self.try_out({s: t for s, t in self._texts.items() if not self.readers(s) & docnames})
            self._saved.update({docname: self._tried[docname] for docname in docnames})
            self._read_twice |= docnames
        return bool(docnames)

    def _modules(self, packages: Iterable[Path]) -> list[Path]:
        paths = (
            path for each in packages for path in ([each] if each.is_file() else each.rglob("*.py"))
        )
        return sorted({path.resolve() for path in paths if not self.excludes(path.resolve())})

    @cached_property
    def _dependents(self) -> dict[Path, list[str]]:
        dependents = defaultdict(list)
        for docname in self.sources_of:
            for path in self.catalog.dependencies(docname):
                dependents[path].append(docname)
        return dependents

    def _regenerate(self, docname: str) -> None:
        path, galleries = self.catalog.path(docname), self.catalog.galleries
        if not (origins := galleries.origins(path)):
            return
        if docname not in self._generated:
            self._generated[docname] = self.app.mirror.twin(path).read_text("utf-8")
        text = self._generated[docname]
        for source, new in self._texts.items():
            if source.path in origins and source.path != path:
                text = galleries.regenerated(
                    path, text, source.path, source.saved, source.encode(new)
                )
        if path not in origins:
            self.app.mirror.write(path, text.encode())

    def _note_docstrings(self) -> list[Docstring]:
        """Modules stay imported, so autodoc is handed their new docstrings."""
        self._new_docstrings.clear()
        changed = []
        for source, text in self._texts.items():
            if source.kind is FileKind.MODULE:
                values = zip(*map(self._docstring_values, (source.text, text)), strict=True)
                for index, (old, new) in enumerate(values):
                    if old != new:
                        lines = [*inspect.cleandoc(new).splitlines(), ""]
                        self._new_docstrings[tuple(old.split())] = lines
                        changed.append(Docstring(source, index))
        return changed

    def _swap_docstring(self, app: Sphinx, *arguments: Any) -> None:
        lines = arguments[-1]
        lines[:] = self._new_docstrings.get(tuple(" ".join(lines).split()), lines)

    def _resolved(self, document: Document, doctree: nodes.document) -> ParsedPage:
        docname = document if isinstance(document, str) else _NO_PAGE
        self.env.prepare_settings(docname)
        doctree.settings.env = self.env
        doctree.reporter = LoggingReporter(docname)
        for link in list(filter(is_html_link, doctree.findall(addnodes.pending_xref))):
            link.replace_self(nodes.reference("", "", *link.children, refuri=link["reftarget"]))

        self._unresolved = set()
        transformer = SphinxTransformer(doctree)
        transformer.set_environment(self.env)
        transforms = self.app.registry.get_post_transforms()
        transformer.add_transforms([t for t in transforms if issubclass(t, ReferencesResolver)])
        with logged_warnings() as warnings:
            transformer.apply_transforms()
        logged = self.app.builder.warnings[docname] + len(warnings)
        return ParsedPage(doctree, self._unresolved, logged)

    def _parse(self, docstring: Docstring, module_text: str) -> nodes.document:
        self.env.prepare_settings(_NO_PAGE)
        config, value = self.env.config, self._docstring_values(module_text)[docstring.index]
        parts = (config.rst_prolog, inspect.cleandoc(value), config.rst_epilog)
        settings = {**self.env.settings, "report_level": 5, "input_encoding": "unicode"}
        with sphinx_domains(self.env):
            doctree: nodes.document = publish_doctree(
                "\n\n".join(filter(None, parts)), settings_overrides=settings
            )
        self.env.clear_doc(_NO_PAGE)
        return doctree

    def _resolve_from_inventory(
        self, app: Sphinx, env: object, node: addnodes.pending_xref, text: nodes.Element
    ) -> nodes.reference | None:
        listed = self.objects.listed.get((node.get("refdomain", ""), node["reftarget"]))
        if listed is None:
            self._unresolved.add(node["reftarget"])
            return None
        uri = f"{PAGE_SCHEME}{listed.address.docname}#{listed.address.anchor}"
        return nodes.reference("", "", text, internal=True, refuri=uri)
