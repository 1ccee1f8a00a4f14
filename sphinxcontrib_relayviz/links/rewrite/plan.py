"""Decide what to do about each link to the project's own site."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from ..lint.dead import DeadLinks
from ..lint.findings import Finding, shown
from ..scan.markup import Link, LinkForm, Markup, UrlDefinition
from ..scan.source import SourceFile
from ..scan.text import TextEdit, TextRange
from ..site.page import plain
from ..site.project import Document, Project
from ..site.urls import Address
from .references import CrossReference, ReferenceChooser, Unconvertible

_URL_IN_COMMENT = re.compile(r"https?://[^\s<>`'\"]*[\w/]")


@dataclass(eq=False)
class _LinkGroup:
    """Links that are converted together or not at all: one, or all that share a definition."""

    url: str
    address: Address
    links: dict[Link, SourceFile] = field(default_factory=dict)
    definitions: dict[UrlDefinition, SourceFile] = field(default_factory=dict)

    def url_place(self) -> tuple[SourceFile, int]:
        """Where the URL itself is written."""
        written: list[tuple[UrlDefinition | Link, SourceFile]]
        written = [*self.definitions.items(), *self.links.items()]
        first, source = min(written, key=lambda pair: not pair[0].url)
        return source, first.span.start


@dataclass(eq=False)
class Conversion:
    url: str
    target: CrossReference
    replacements: list[tuple[SourceFile, Link, str]]
    removals: list[tuple[SourceFile, UrlDefinition]]
    #: Substitutions that become the cross-reference.
    redefinitions: set[tuple[SourceFile, TextRange, str]]

    def edits(self) -> Iterator[tuple[SourceFile, TextEdit]]:
        for source, link, text in self.replacements:
            yield from ((source, edit) for edit in link.span.replace(text))
        for source, definition in self.removals:
            yield from ((source, edit) for edit in definition.span.replace(""))
        for source, span, text in self.redefinitions:
            yield from ((source, edit) for edit in span.replace(text))
        if label := self.target.new_label:
            yield label.source, label.edit

    def findings(self) -> Iterator[Finding]:
        message = f"hard-coded link to {self.url}"
        if label := self.target.new_label:
            line = label.source.row(label.edit.start) + 1
            place = f"{shown(label.source.path)}:{line}"
            message += f"; it needs the label {self.target.name} at {place}"
        links = [(source, link.span, text) for source, link, text in self.replacements]
        for source, span, text in (*links, *self.redefinitions):
            change = {"url": self.url, "original": span.text, "replacement": text}
            yield Finding.at(source, span.start, "self-link", message, **change)
        for source, definition in self.removals:
            change = {"url": self.url, "original": definition.span.text, "replacement": ""}
            message = f"definition of {self.url}; remove it with its links"
            yield Finding.at(source, definition.span.start, "self-link", message, **change)

    def refusals(self, reason: str) -> Iterator[Finding]:
        for source, link, _ in self.replacements:
            yield _kept(source, link, self.url, reason)


def rewritten(conversions: Iterable[Conversion]) -> dict[SourceFile, str]:
    """The new text of each file that the conversions change."""
    edits = defaultdict(set)
    for conversion in conversions:
        for source, edit in conversion.edits():
            edits[source].add(edit)
    return {source: source.rewritten(each) for source, each in edits.items()}


class ConversionPlan:
    """The conversions to try, and findings for the links that cannot have one."""

    def __init__(self, project: Project, prefer_doc: bool) -> None:
        self.conversions: list[Conversion] = []
        self.findings: list[Finding] = []
        self._project = project
        self._targets = ReferenceChooser(project, prefer_doc)
        self._dead = DeadLinks(project)
        self._groups: dict[Hashable, _LinkGroup] = {}
        for document, parts in project.documents():
            self._gather(document, parts)
        for group in self._groups.values():
            self._decide(group)
        for source in project.sources:
            if source.is_python and project.site.may_be_in(source.text):
                self._check_comments(source)

    def _gather(self, document: Document, parts: list[tuple[SourceFile, Markup]]) -> None:
        page = self._project.saved(document)
        on_page = document if isinstance(document, str) else None
        links = [(source, link) for source, markup in parts for link in markup.links]
        used = {link.uses for _, link in links}
        definitions = defaultdict(list)
        for source, markup in parts:
            for each in markup.definitions:
                if url := each.url or page.defined_urls.get(each.name or ""):
                    definitions[plain(url)].append((source, each))

        for url, places in definitions.items():
            for source, each in places:
                if each.name is None and url in page.urls and self._is_ours(source, each, on_page):
                    reason = "its anonymous reference cannot be told from the page's others"
                    self.findings.append(_kept(source, each, each.url or url, reason))

        for source, link in links:
            url = link.url or page.defined_urls.get(link.uses or "", "")
            if plain(url) not in (page.bare_urls if link.form is LinkForm.BARE else page.urls):
                continue  # Sphinx sees no link here
            if not (address := self._project.site.address(url, on_page)):
                continue
            key: Hashable = link
            own = []
            if link.anonymous:
                own = [pair for pair in definitions[plain(url)] if pair[1].name == link.uses]
            elif link.uses or (link.defines and link.defines in used):
                own = [pair for pair in definitions[plain(url)] if _is_named(pair[1])]
                key = own[0][1] if own else (document, plain(url))
            group = self._groups.setdefault(key, _LinkGroup(url, address))
            group.links[link] = source
            group.definitions.update({definition: source for source, definition in own})

    def _decide(self, group: _LinkGroup) -> None:
        spared = {
            each.name for each, source in group.definitions.items() if source.opts_out(each.span)
        }
        links = {
            link: source
            for link, source in group.links.items()
            if not (self._is_off_limits(source, link) or link.uses in spared)
        }
        if not links:
            return
        try:
            target = self._targets.find(group.address)
        except Unconvertible as error:
            self._keep(links, list(links), group.url, str(error))
            return
        if target is None:
            self.findings.append(self._dead.finding(*group.url_place(), group.url, group.address))
            return

        substitutions = {
            link: target.written_as_substitution(link, source.backslash(link.span.start))
            for link, source in links.items()
            if link.form is LinkForm.SUBSTITUTION
        }
        unshowable = [link for link, text in substitutions.items() if text is None]
        self._keep(links, unshowable, group.url, "a role cannot show this substitution")
        remnants = [link for link in links if link.is_remnant]
        reason = "markup in its text has broken it, as reST cannot nest"
        self._keep(links, remnants, group.url, reason)
        needed = {link.uses for link in group.links if link not in links} - {None}
        definers = [link for link in links if link.defines in needed]
        self._keep(links, definers, group.url, "a link that stays refers to it by name")
        removals = [
            (source, definition)
            for definition, source in group.definitions.items()
            if not (needed or self._is_off_limits(source, definition))
        ]
        replacements = [
            (source, link, f"|{link.title}|")
            if link.shows
            else (source, link, target.written_for(link, source.backslash(link.span.start)))
            for link, source in links.items()
        ]
        redefinitions = {
            (source, link.shows, substitutions[link] or "")
            for link, source in links.items()
            if link.shows
        }
        if replacements:
            conversion = Conversion(group.url, target, replacements, removals, redefinitions)
            self.conversions.append(conversion)

    def _keep(self, links: dict[Link, SourceFile], kept: list[Link], url: str, reason: str) -> None:
        self.findings += [_kept(links.pop(link), link, url, reason) for link in kept]

    def _is_off_limits(self, source: SourceFile, written: Link | UrlDefinition) -> bool:
        return self._project.excludes(source.path) or source.opts_out(written.span)

    def _is_ours(self, source: SourceFile, definition: UrlDefinition, on_page: str | None) -> bool:
        address = self._project.site.address(definition.url or "", on_page)
        return bool(address) and not self._is_off_limits(source, definition)

    def _check_comments(self, source: SourceFile) -> None:
        """A URL in a comment must stay a URL, but it can still be dead."""
        for comment in source.code_comments:
            for match in _URL_IN_COMMENT.finditer(comment.text):
                address = self._project.site.address(match[0])
                if address and not source.opts_out(comment) and self._is_dead(address):
                    offset = comment.start + match.start()
                    self.findings.append(self._dead.finding(source, offset, match[0], address))

    def _is_dead(self, address: Address) -> bool:
        project = self._project
        if project.objects.at(address):
            return False
        if address.docname not in project.sources_of:
            return not project.site.exists(address.docname)
        return project.saved(address.docname).position(address.anchor) is None


def _is_named(definition: UrlDefinition) -> bool:
    return bool(definition.name) and not str(definition.name).startswith("__")


def _kept(source: SourceFile, link: Link | UrlDefinition, url: str, reason: str) -> Finding:
    message = f"the link to {url} is left as it is: {reason}"
    span = link.span
    return Finding.at(source, span.start, "unconvertible", message, url=url, original=span.text)
