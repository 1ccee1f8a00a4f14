"""Choose the cross-reference that leads where a URL does, and write it."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from docutils import nodes

from .markup import Form, Link, Syntax
from .page import Section
from .project import Project
from .source import Source
from .text import Edit
from .urls import BUILT_IN_PAGES, Address

_LONGEST_SLUG = 6  # words
_MARKDOWN_MARKUP = re.compile(r"[`*\[\]<>&\\{}$~|]|(?<!\w)_|_(?!\w)|^!")


class Unconvertible(Exception):
    """The link works, but no cross-reference can stand for it. The message says why."""


@dataclass(frozen=True)
class NewLabel:
    source: Source
    edit: Edit


@dataclass(frozen=True)
class Target:
    role: str
    name: str
    new_label: NewLabel | None = None
    #: What the role appends to a name that stands without a title.
    parentheses: str = ""

    def written_for(self, link: Link, backslash: str) -> str:
        """The cross-reference, with the text that `link` shows."""
        if link.syntax is Syntax.REST:
            title = re.sub(r"(?<!\\)<|^!", lambda match: backslash + match[0], link.title)
            return f":{self.role}:`{self._content(title, link.gap)}`"
        code = re.fullmatch(r"`([^`<]+)`", link.title) if ":" in self.role else None
        has_markup = link.form is Form.TITLED and _MARKDOWN_MARKUP.search(link.title)
        if link.tooltip or (has_markup and not code):
            # A role's text is plain, so this stays a Markdown link, to the same target.
            destination = self.name if self.role == "doc" else f"#{self.name}"
            destination = f"<{destination}>" if " " in destination else destination
            return f"[{link.title}]({' '.join(filter(None, (destination, link.tooltip)))})"
        return f"{{{self.role}}}`{self._content(code[1] if code else link.title, link.gap)}`"

    def _content(self, title: str, gap: str) -> str:
        if self.role.startswith("py:"):
            if title == self.name + self.parentheses:
                return self.name
            if title == self.name.rpartition(".")[2] + self.parentheses:
                return f"~{self.name}"
        return f"{title}{gap}<{self.name}>"


class Targets:
    def __init__(self, project: Project, prefer_doc: bool) -> None:
        self._project, self._prefer_doc = project, prefer_doc
        self._labels: dict[str, tuple[str, str]] = project.env.domaindata["std"]["anonlabels"]
        self._added: dict[tuple[str, int], Target] = {}

    def find(self, address: Address) -> Target | None:
        """None if the page or the anchor is dead."""
        project, (docname, anchor) = self._project, address
        if found := project.objects.at(address):
            called = found.role in ("func", "meth") and project.env.config.add_function_parentheses
            return Target(found.full_role, found.name, parentheses="()" if called else "")
        if docname not in project.sources_of:
            if docname in BUILT_IN_PAGES and anchor:
                raise Unconvertible("no label can be put on a page that Sphinx generates")
            return Target("ref", BUILT_IN_PAGES[docname]) if docname in BUILT_IN_PAGES else None
        page = project.saved(docname)
        position = page.position(anchor)
        if position is None:
            return None
        whole_page = Target("doc", f"/{docname}")
        if position == 0 and self._prefer_doc:
            return whole_page
        if label := self._existing_label(address, position):
            return Target("ref", label)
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
    def _titles(self) -> Counter[str]:
        """sphinx.ext.autosectionlabel makes labels of these."""
        tocs = self._project.env.tocs.values()
        return Counter(
            each.astext().lower() for toc in tocs for each in toc.findall(nodes.reference)
        )

    def _new_label(self, docname: str, section: Section | None) -> Target:
        if section is None:
            raise Unconvertible("its anchor is neither a section nor an object, and has no label")
        key = (docname, section.position)
        if key not in self._added:
            name = self._free_name(docname, section)
            self._added[key] = Target("ref", name, self._label_edit(docname, section, name))
        return self._added[key]

    def _label_edit(self, docname: str, section: Section, name: str) -> NewLabel:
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

    def _free_name(self, docname: str, section: Section) -> str:
        """A name such as `dev-runtime-packedfunc`. One that is an id already would move it."""
        page = self._project.saved(docname)
        is_title = section == page.title
        words = nodes.make_id(docname.removesuffix("/index")).split("-")
        if not is_title:
            title = nodes.make_id(section.title).split("-")[:_LONGEST_SLUG]
            words += [word for word in title if word not in words]
        stem, kind = "-".join(filter(None, words)), "page" if is_title else "section"
        taken = {*self._labels, *page.names, *(target.name for target in self._added.values())}
        for name in (stem, f"{stem}-{kind}".strip("-")):
            if name and name not in taken:
                return name
        return next(f"{name}-{n}" for n in count(2) if f"{name}-{n}" not in taken)
