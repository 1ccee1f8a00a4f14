"""Has Sphinx read pages with alterations made, in the sandbox, and says what went wrong."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from ..scan.source import FileKind, SourceFile
from ..scan.text import TextEdit
from ..site.page import ParsedPage, plain
from ..site.project import Docstring, Document, Project
from ..site.reader import words
from .compare import Difference, difference
from .conversion import Alteration, Conversion, edits_by_file
from .spelling import NewLabel

#: The alterations that bear on one document.
_Version = frozenset[Alteration]
_UNALTERED: _Version = frozenset()


class Trial:
    """Reads each version of a document once, however often it is asked about."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._pages: dict[tuple[Document, _Version], ParsedPage] = {}
        self._latest: dict[Document, ParsedPage] = {}
        #: The new labels that Sphinx now knows, by page.
        self._labels: dict[Document, set[NewLabel]] = {}
        self._edits: dict[SourceFile, set[TextEdit]] = {}
        self._texts: dict[SourceFile, str] = {}
        self._gallery_pages: dict[str, str] = {}
        self._read_twice: set[Document] = set()

    def documents(self, alteration: Alteration) -> frozenset[Document]:
        if isinstance(alteration, Conversion):
            return alteration.documents
        return frozenset(self._project.readers(alteration.source))

    def faults(
        self, alterations: Collection[Alteration], documents: Collection[Document]
    ) -> dict[Document, Difference]:
        """How each of `documents` would differ for a reader, with all of `alterations` made."""
        versions = self._versions(alterations)
        labels = {each: _labels_of(versions.get(each, ())) for each in (*versions, *self._labels)}
        unread = {each for each in documents if (each, versions[each]) not in self._pages}
        # A link is resolved with the labels that Sphinx knows, so those come up to date too.
        relabelled = {each for each in labels if labels[each] != self._labels.get(each, set())}
        for document, page in self._read(alterations, unread | relabelled):
            self._pages[document, versions[document]] = self._latest[document] = page
        self._latest.update({each: self._pages[each, versions[each]] for each in documents})

        faults = self._differences(documents)
        # A page may differ from its first reading with no edit to blame: that may have come before
        # another page's, or from an earlier build, which ran what we do not.
        unexplained = (each for each, fault in faults.items() if not fault.is_explained)
        if doubted := {each for each in unexplained if isinstance(each, str)} - self._read_twice:
            others = [each for each in alterations if doubted.isdisjoint(self.documents(each))]
            for docname, page in self._read(others, doubted):
                self._project.replace_saved(str(docname), page)
            self._read_twice |= doubted
            faults = self._differences(faults)
        return dict(self._unseen(alterations, documents)) | faults

    def _versions(self, alterations: Iterable[Alteration]) -> dict[Document, _Version]:
        bearing = defaultdict(list)
        for alteration in alterations:
            for document in self.documents(alteration):
                bearing[document].append(alteration)
        versions = {document: frozenset(each) for document, each in bearing.items()}
        return defaultdict(lambda: _UNALTERED, versions)

    def _differences(self, documents: Iterable[Document]) -> dict[Document, Difference]:
        def read(document: Document) -> ParsedPage:
            return self._latest.get(document) or self._project.saved(document)

        found = {each: difference(self._project, each, read) for each in documents}
        return {document: each for document, each in found.items() if each}

    def _unseen(
        self, alterations: Iterable[Alteration], documents: Collection[Document]
    ) -> Iterator[tuple[Document, Difference]]:
        """A difference for each conversion after which its pages still show the URL as often.

        Sphinx never saw such an edit, so the unchanged page does not prove that it is safe.
        """
        expected: Counter[tuple[frozenset[Document], str]] = Counter()
        for each in alterations:
            if isinstance(each, Conversion) and all(one in documents for one in each.documents):
                expected[each.documents, plain(each.url)] += len(each.replacements)
        saved = self._project.saved
        for (own, url), number in expected.items():
            if sum(saved(each).urls[url] - self._latest[each].urls[url] for each in own) < number:
                yield from ((each, Difference("no page shows it as a link", url)) for each in own)

    def _read(
        self, alterations: Collection[Alteration], documents: Collection[Document]
    ) -> Iterator[tuple[Document, ParsedPage]]:
        project, reader, versions = self._project, self._project.reader, self._versions(alterations)
        for document in documents:
            project.saved(document)
        # With this, a page can be resolved and dropped at once, and memory does not fill up.
        for document in documents:
            self._labels[document] = _labels_of(versions[document])
            for label in self._labels[document]:
                reader.expect_label(label.name, str(document))
        if documents:
            self._write(edits_by_file(alterations))
        for number, document in enumerate(sorted(documents, key=reading_order), 1):
            reader.progress("verifying changes", number, len(documents))
            if isinstance(document, Docstring):
                text = self._texts.get(document.source, document.source.text)
                yield document, reader.docstring(project.docstring_values(text)[document.index])
            else:
                self._regenerate(document)
                yield document, reader.read_again(document)

    def _write(self, edits: Mapping[SourceFile, set[TextEdit]]) -> None:
        project = self._project
        for source in {*edits, *self._edits}:
            if edits.get(source) == self._edits.get(source):
                continue
            text = source.rewritten(edits[source]) if source in edits else source.text
            self._texts[source] = text
            if source.kind is FileKind.MODULE:
                olds, news = map(project.docstring_values, (source.text, text))
                for old in olds:
                    project.reader.new_docstrings.pop(words(old), None)
                changed = {
                    words(old): new for old, new in zip(olds, news, strict=True) if old != new
                }
                project.reader.new_docstrings.update(changed)
            if source.kind is not FileKind.MODULE or project.quoters(source):
                project.app.mirror.write(source.path, source.encode(text))
        self._edits = dict(edits)

    def _regenerate(self, docname: str) -> None:
        """Bring a page that sphinx-gallery has generated into line with its origins."""
        project = self._project
        path, galleries = project.catalog.path(docname), project.catalog.galleries
        origins = galleries.origins(path)
        if not origins or path in origins:
            return
        if docname not in self._gallery_pages:
            self._gallery_pages[docname] = project.app.mirror.twin(path).read_text("utf-8")
        text = self._gallery_pages[docname]
        for source in project.sources_of[docname]:
            if source.path in origins and source in self._edits:
                new = source.encode(self._texts[source])
                text = galleries.regenerated(path, text, source.path, source.saved, new)
        project.app.mirror.write(path, text.encode())


def reading_order(document: Document) -> tuple[str, int]:
    """A key to sort by, so that no result depends on the order of a set."""
    if isinstance(document, str):
        return document, -1
    return str(document.source.path), document.index


def _labels_of(alterations: Iterable[Alteration]) -> set[NewLabel]:
    return {each for each in alterations if isinstance(each, NewLabel)}
