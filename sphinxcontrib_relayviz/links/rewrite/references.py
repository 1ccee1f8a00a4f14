"""Choose the cross-reference that leads where a URL does, and write it."""

import posixpath
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from pathlib import Path

from docutils import nodes

from ..scan.markup import Link, LinkForm, Syntax
from ..scan.source import SourceFile
from ..scan.text import TextEdit
from ..site.page import PageSection
from ..site.project import Project
from ..site.urls import BUILT_IN_PAGES, Address

_LONGEST_SLUG = 6  # words
_REFERENCE = re.compile(r"(?:ref|any)[:}]`(?:[^`<]*<)?([-\w]+)>?`")
_SHOWABLE = re.compile(r"``(?P<code>[^`\\]+)``|[^`*|]+")
_MARKDOWN_MARKUP = re.compile(r"[`*\[\]<>&\\{}$~|]|(?<!\w)_|_(?!\w)|^!")


class Unconvertible(Exception):
    """The link works, but no cross-reference can stand for it. The message says why."""


@dataclass(frozen=True)
class NewLabel:
    source: SourceFile
    edit: TextEdit


@dataclass(frozen=True)
class CrossReference:
    role: str
    name: str
    new_label: NewLabel | None = None
    #: What the role appends to a name that stands without a title.
    parentheses: str = ""
    #: The page's file, for a Markdown link that could not tell the label from a page's name.
    file: str = ""

    def written_for(self, link: Link, backslash: str) -> str:
        """The cross-reference, with the text that `link` shows."""
        # A line break in or before the URL stays in the role, so the lines around stay as they are.
        gap = "\n" if link.span.text.count("\n") > link.title.count("\n") else " "
        if link.syntax is Syntax.REST:
            title = re.sub(r"(?<!\\)<|^!", lambda match: backslash + match[0], link.title)
            return f":{self.role}:`{self._content(title, gap)}`"
        code = re.fullmatch(r"`([^`<]+)`", link.title) if ":" in self.role else None
        has_markup = link.form is LinkForm.TITLED and _MARKDOWN_MARKUP.search(link.title)
        if link.tooltip or link.in_heading or (has_markup and not code):
            # A role's text is plain, and no part of a heading's slug: this stays a Markdown link.
            destination = self.file or f"#{self.name}"
            tooltip = link.tooltip.replace("\n", " ")
            destination = f"<{destination}>" if " " in destination else destination
            inside = " ".join(filter(None, (destination, tooltip)))
            return f"[{link.title}]({gap.strip(' ')}{inside})"
        return f"{{{self.role}}}`{self._content(code[1] if code else link.title, gap)}`"

    def written_as_substitution(self, link: Link, backslash: str) -> str | None:
        """What the substitution of `|name|_` should be instead. None if no role can show it."""
        shown = link.shows and _SHOWABLE.fullmatch(link.shows.text)
        # Only an object's role is set as code.
        if not link.shows or not shown or (shown["code"] and ":" not in self.role):
            return None
        plain = Link(link.shows, Syntax.REST, shown["code"] or shown[0])
        return self.written_for(plain, backslash)

    def _content(self, title: str, gap: str) -> str:
        if self.role.startswith("py:") and gap == " ":
            if title == self.name + self.parentheses:
                return self.name
            if title == self.name.rpartition(".")[2] + self.parentheses:
                return f"~{self.name}"
        return f"{title}{gap}<{self.name}>"


class ReferenceChooser:
    def __init__(self, project: Project, prefer_doc: bool) -> None:
        self._project, self._prefer_doc = project, prefer_doc
        self._labels: dict[str, tuple[str, str]] = project.env.domaindata["std"]["anonlabels"]
        self._added: dict[tuple[str, int], CrossReference] = {}

    def find(self, address: Address) -> CrossReference | None:
        """None if the page or the anchor is dead."""
        project, (docname, anchor) = self._project, address
        if found := project.objects.at(address):
            called = found.role in ("func", "meth") and project.env.config.add_function_parentheses
            return CrossReference(found.full_role, found.name, parentheses="()" if called else "")
        if docname not in project.sources_of:
            if docname not in BUILT_IN_PAGES:
                return None
            if anchor:
                raise Unconvertible("no label can be put on a page that Sphinx generates")
            return CrossReference("ref", BUILT_IN_PAGES[docname])
        page = project.saved(docname)
        position = page.position(anchor)
        if position is None:
            return None
        file = "/" + Path(project.env.doc2path(docname, base=False)).as_posix()
        whole_page = CrossReference("doc", f"/{docname}", file=file)
        if position == 0 and self._prefer_doc:
            return whole_page
        if label := self._existing_label(address, position):
            is_ambiguous = position == 0 and label in self._page_names
            return CrossReference("ref", label, file=file if is_ambiguous else "")
        sections = (each for each in page.sections if page.position(each.anchor) == position)
        try:
            return self._new_label(docname, next(sections, None))
        except Unconvertible:
            if position == 0:
                return whole_page
            raise

    def _existing_label(self, address: Address, position: int) -> str | None:
        page = self._project.saved(address.docname)
        labels = [
            (name.startswith("sphx_glr_"), name not in page.labels, anchor != address.anchor, name)
            for name, (docname, anchor) in self._labels.items()
            if docname == address.docname and page.position(anchor) == position
            # Which of several a reference reaches depends on the order of reading.
            if name not in self._project.repeated_labels
            and (name in page.labels or self._titles[name] < 2)
        ]
        return min(labels)[-1] if labels else None

    @cached_property
    def _page_names(self) -> set[str]:
        return {posixpath.basename(docname) for docname in self._project.sources_of}

    @cached_property
    def _titles(self) -> Counter[str]:
        """sphinx.ext.autosectionlabel makes labels of these."""
        tocs = self._project.env.tocs.values()
        return Counter(
            each.astext().lower() for toc in tocs for each in toc.findall(nodes.reference)
        )

    def _new_label(self, docname: str, section: PageSection | None) -> CrossReference:
        if section is None:
            raise Unconvertible("its anchor is neither a section nor an object, and has no label")
        key = (docname, section.position)
        if key not in self._added:
            name = self._free_name(docname, section)
            self._added[key] = CrossReference("ref", name, self._label_edit(docname, section, name))
        return self._added[key]

    def _label_edit(self, docname: str, section: PageSection, name: str) -> NewLabel:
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
        if len(headings) != len(namesakes):
            raise Unconvertible(f'the heading "{section.title}" needs a label, but is generated')
        source, heading, syntax = headings[namesakes.index(section)]
        if project.excludes(source.path):
            raise Unconvertible(f"it needs a label in {source.path.name}, which is excluded")
        is_own = source is project.sources_of[docname][0]
        if len(project.docnames_of[source]) > 1 and not is_own:
            raise Unconvertible(f"it needs a label in {source.path.name}, which pages share")
        rows = [f"({name})="] if syntax is Syntax.MARKDOWN else [f".. _{name}:", ""]
        return NewLabel(source, source.insertion(heading.top, [""] * heading.crowded + rows))

    def _free_name(self, docname: str, section: PageSection) -> str:
        """A name such as `dev-runtime-packedfunc`. One that is an id already would move it."""
        page = self._project.saved(docname)
        is_title = section == page.title
        words = nodes.make_id(docname.removesuffix("/index")).split("-")
        if not is_title:
            title = nodes.make_id(section.title).split("-")[:_LONGEST_SLUG]
            words += [word for word in title if word not in words]
        stem, kind = "-".join(filter(None, words)), "page" if is_title else "section"
        taken = {*self._labels, *self._wanted, *self._page_names, *page.names}
        taken.update(target.name for target in self._added.values())
        longer = f"{stem}-{kind}".strip("-")
        names = chain((stem, longer), (f"{longer}-{n}" for n in count(2)))
        return next(name for name in names if name and name not in taken)

    @cached_property
    def _wanted(self) -> set[str]:
        """The labels that pages refer to. A new one must not capture a link to intersphinx."""
        texts = (source.text for source in (*self._project.docnames_of, *self._project.modules))
        return {label.lower() for text in texts for label in _REFERENCE.findall(text)}
