"""Chooses the cross-reference that leads where a URL does, and adds a label if it needs one."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, count
from pathlib import Path
from urllib.parse import quote

from ..lint.findings import shown
from ..scan.layout import Heading
from ..scan.markup import Syntax
from ..scan.source import SourceFile
from ..site.objects import DocumentedObject
from ..site.page import PageSection, ParsedPage, plain_punctuation
from ..site.project import Docstring, Project
from ..site.spared import Sparing
from ..site.urls import BUILT_IN_PAGES, Address
from .habit import links_pages_by_doc
from .label_names import label_stem
from .spelling import CrossReference, NewLabel

_QUOTES = ('"', "'", 'r"', "r'")
_REFERENCE = re.compile(r"(?:ref|any)[:}]`(?:[^`<]*<)?([-\w]+)>?`|\]\(#([-\w]+)\)")


class Unconvertible(Exception):
    """The link works, but no cross-reference can stand for it. The message says why."""


class ReferenceChooser:
    """Gives a cross-reference for an address that is not dead, or raises `Unconvertible`."""

    def __init__(self, project: Project, prefer: str | None, sparing: Sparing | None) -> None:
        """``prefer`` is the role for whole pages, or None to follow the project's own habit.

        With ``sparing``, no label goes where readers outside Sphinx would see it.
        """
        self._project, self._prefer, self._sparing = project, prefer, sparing
        self._labels: dict[str, tuple[str, str]] = project.env.domaindata["std"]["anonlabels"]
        self._added: dict[tuple[str, int], CrossReference] = {}

    def object_at(self, address: Address) -> DocumentedObject | None:
        """The object at this anchor, or the one that the whole page is generated for."""
        project = self._project
        found, subject = project.objects.at(address), project.stub_subject(address.docname)
        if (
            found
            or not subject
            or (self._prefer == "doc" and address.docname in project.sources_of)
        ):
            return found
        return subject if not address.anchor or self._position(address) == 0 else None

    def for_role(self, address: Address) -> CrossReference:
        if found := self.object_at(address):
            config = self._project.env.config
            called = found.role in ("func", "meth") and config.add_function_parentheses
            return CrossReference(found.full_role, found.name, parentheses="()" if called else "")
        return self.for_prose(address)

    def for_prose(self, address: Address) -> CrossReference:
        """A reference to a page or a label, which shows its text in the font of the prose."""
        subject = self._project.stub_subject(address.docname)
        if subject and subject.address == address:
            address = Address(address.docname)
        if address.docname not in self._project.sources_of:
            if address.anchor or address.docname not in BUILT_IN_PAGES:
                raise Unconvertible("no label can be put on a page that Sphinx generates")
            return CrossReference("ref", BUILT_IN_PAGES[address.docname])
        if self._position(address) != 0:
            return self._label(address)
        with suppress(Unconvertible):
            if not self._uses_doc(address.docname):
                return self._label(address)
        return CrossReference("doc", f"/{address.docname}")

    def for_myst_link(self, address: Address, on_pages: Collection[str]) -> CrossReference:
        """The target for a link that stays `[text](destination)`.

        MyST takes `#name` for a heading of the same page first, so no such label is chosen.
        """
        is_page = address.docname in self._project.sources_of
        if is_page and self._position(address) == 0:
            reference = CrossReference("doc", f"/{address.docname}")
            if self.object_at(address):
                reference = self.for_role(address)
            return replace(reference, file=f"/{self._file(address.docname)}")
        if not is_page or self.object_at(address):
            return self.for_role(address)
        others = (self._project.saved(name) for name in on_pages if name != address.docname)
        return self._label(address, {slug for page in others for slug in page.slugs})

    def for_nbsphinx(self, address: Address, on_page: str) -> CrossReference:
        """The target for a link under nbsphinx, which refers to a page by its source file."""
        if address.docname not in self._project.sources_of:
            raise Unconvertible("nbsphinx can only link to a page that has a source file")
        page, position = self._project.saved(address.docname), self._position(address)
        file = quote(
            posixpath.relpath(self._file(address.docname), posixpath.dirname(on_page) or ".")
        )
        titles = (each.title for each in page.sections if page.position(each.anchor) == position)
        found = self.object_at(address)
        title = found.name if found else next(titles, address.docname)
        if position == 0:
            return CrossReference("doc", f"/{address.docname}", file=file, title=title)
        if not (label := self._nbsphinx_label(address)):
            raise Unconvertible("nbsphinx can only link to a page, a heading or an object")
        return CrossReference("ref", label, file=f"{file}#{self._labels[label][1]}", title=title)

    def _uses_doc(self, docname: str) -> bool:
        if self._prefer:
            return self._prefer == "doc"
        # A gallery has a habit of its own: it gives each of its pages a label.
        is_gallery = self._project.catalog.galleries.origins(self._project.catalog.path(docname))
        return self._has_doc_habit and not is_gallery

    @cached_property
    def _has_doc_habit(self) -> bool:
        return links_pages_by_doc(self._project)

    def _position(self, address: Address) -> int | None:
        if address.docname not in self._project.sources_of:
            return None
        return self._project.saved(address.docname).position(address.anchor)

    def _file(self, docname: str) -> str:
        return Path(self._project.env.doc2path(docname, base=False)).as_posix()

    def _label(self, address: Address, shadowed: Collection[str] = ()) -> CrossReference:
        page, position = self._project.saved(address.docname), self._position(address)
        if labels := [
            (name.startswith("sphx_glr_"), name not in page.labels, anchor != address.anchor, name)
            for name, anchor in self._labels_at(address)
            if not name.startswith("/") and name not in shadowed
            # Which of several a reference reaches depends on the order of reading.
            if name not in self._project.repeated_labels
            and (name in page.labels or not _is_a_title(name, page))
        ]:
            name = min(labels)[-1]
            has_title = name in self._project.env.domaindata["std"]["labels"]
            title = "" if has_title else self._project.env.titles[address.docname].astext()
            return CrossReference("ref", name, title=title)
        sections = (each for each in page.sections if page.position(each.anchor) == position)
        try:
            return self._new_label(address.docname, next(sections, None))
        except Unconvertible:
            if position != 0 and (label := self._nbsphinx_label(address)):
                return CrossReference("ref", label)
            raise

    def _labels_at(self, address: Address) -> list[tuple[str, str]]:
        page, position = self._project.saved(address.docname), self._position(address)
        on_page = self._labels_by_page.get(address.docname, ())
        return [(name, anchor) for name, anchor in on_page if page.position(anchor) == position]

    def _nbsphinx_label(self, address: Address) -> str | None:
        """nbsphinx labels every heading and object of the project as `/file#anchor`."""
        labels = (each for each in self._labels_at(address) if each[0].startswith("/"))
        return min(labels, key=lambda each: each[1] != address.anchor, default=[None])[0]

    @cached_property
    def _labels_by_page(self) -> dict[str, list[tuple[str, str]]]:
        index = defaultdict(list)
        for name, (docname, anchor) in self._labels.items():
            index[docname].append((name, anchor))
        return index

    def _new_label(self, docname: str, section: PageSection | None) -> CrossReference:
        if section is None:
            raise Unconvertible("its anchor is neither a section nor an object, and has no label")
        key = (docname, section.position)
        if key not in self._added:
            label = self._label_above(docname, section)
            self._taken.add(label.name)
            self._added[key] = CrossReference("ref", label.name, label)
        return self._added[key]

    def _label_above(self, docname: str, section: PageSection) -> NewLabel:
        project = self._project
        namesakes = [
            each for each in project.saved(docname).sections if each.written == section.written
        ]
        headings = [
            (source, heading, syntax)
            for source in project.sources_of[docname]
            for markup in source.markups
            for heading, syntax in markup.headings
            if heading.title.text.split() == section.written.split()
        ]
        if not headings and len(namesakes) == 1:
            headings = self._docstring_headings(docname, section)
        if len(headings) != len(namesakes):
            why = self._why_unwritten(docname, section)
            raise Unconvertible(f'the heading "{section.title}" needs a label, but {why}')
        source, heading, syntax = headings[namesakes.index(section)]
        if syntax is Syntax.PANDOC:
            raise Unconvertible(f"it needs a label in {source.path.name}, and nbsphinx has none")
        host = self._sparing and self._sparing.shows_labels_raw(source)
        if host and syntax is Syntax.MYST:
            raise Unconvertible(f"it needs a label in {source.path.name}, which {host} shows")
        if project.excludes(source.path):
            raise Unconvertible(f"it needs a label in {source.path.name}, which is excluded")
        is_own = source in project.sources_of[docname][:1]
        if len(project.docnames_of.get(source, ())) > 1 and not is_own:
            raise Unconvertible(f"it needs a label in {source.path.name}, which pages share")
        name = self._free_name(docname, section)
        rows = [f"({name})="] if syntax is Syntax.MYST else [f".. _{name}:", ""]
        rows = ["", *rows] if heading.crowded else rows
        return NewLabel(name, source, source.insertion(heading.top, rows))

    def _docstring_headings(
        self, docname: str, section: PageSection
    ) -> list[tuple[SourceFile, Heading, Syntax]]:
        """The headings with this section's title, in docstrings that only this page shows."""
        project = self._project
        return [
            (source, heading, syntax)
            for source in project.modules
            if docname in project.readers(source)
            for index, markup in enumerate(source.markups)
            for heading, syntax in markup.headings
            if heading.title.text.split() == section.written.split()
            and project.pages_with(Docstring(source, index)) == {docname}
            # A label cannot go above the line of the opening quotes.
            and not source.lines[source.row(heading.top.start)].text.lstrip().startswith(_QUOTES)
        ]

    def _why_unwritten(self, docname: str, section: PageSection) -> str:
        """Why a heading is in no file that could take a label."""
        project = self._project
        if (path := project.catalog.path(docname)) in project.catalog.unsupported:
            return f"{path.name} cannot be scanned"
        underlined = re.compile(rf"{re.escape(section.written)}\s*\n\s*[-=~^*+#]{{3}}")
        for file in sorted(project.catalog.dependencies(docname)):
            text = (
                file.read_text("utf-8", "replace") if file.suffix == ".py" and file.exists() else ""
            )
            if underlined.search(text):
                remedy = "put one there" if file in project.package_files else "give --docstrings"
                return f"is in a docstring of {shown(file)}: {remedy}"
        return "is generated"

    def _free_name(self, docname: str, section: PageSection) -> str:
        """A name for a new label that is not yet a label or an id, whose anchor it would move."""
        page = self._project.saved(docname)
        is_title = section == page.title
        stem = label_stem(docname, "" if is_title else section.title)
        kind = "page" if is_title else "section"
        longer = stem if kind in stem.split("-") else f"{stem}-{kind}".strip("-")
        names = chain((stem, longer), (f"{longer}-{n}" for n in count(2)))
        return next(
            name for name in names if name and not (name in self._taken or name in page.names)
        )

    @cached_property
    def _taken(self) -> set[str]:
        """The names that a new label may not have.

        They are the labels, and all else that MyST's `#name` can mean: a page, an object or a
        heading's slug. So are the labels that pages refer to, as a new one must not capture a link
        to intersphinx.
        """
        project = self._project
        texts = (source.text for source in (*project.docnames_of, *project.modules))
        wanted = ("".join(each).lower() for text in texts for each in _REFERENCE.findall(text))
        slugs = (
            slug for each in project.env.metadata.values() for slug in each.get("myst_slugs", ())
        )
        pages = map(posixpath.basename, project.sources_of)
        return {*self._labels, *wanted, *slugs, *pages, *project.objects.names()}


def _is_a_title(label: str, page: ParsedPage) -> bool:
    """Whether a label is a heading's text, as autosectionlabel's are, which an edit would break."""
    name = plain_punctuation(label)
    titles = (plain_punctuation(section.title.lower()) for section in page.sections)
    return any(name == title or name.endswith(f":{title}") for title in titles)
