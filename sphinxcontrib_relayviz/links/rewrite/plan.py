"""Decide what to do about each link to the project's own site."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ..lint.dead import DeadLinks
from ..lint.findings import Finding
from ..lint.unwritten import unwritten_links
from ..scan.markup import Link, LinkForm, Markup, Syntax, UrlDefinition
from ..scan.source import SourceFile
from ..scan.text import LinePart, TextRange
from ..site.page import ParsedPage, plain
from ..site.project import Docstring, Document, Project
from ..site.spared import Spared, Sparing, names_object
from ..site.urls import Address
from .conversion import Conversion, refusal
from .references import ReferenceChooser, Unconvertible
from .spelling import CrossReference, stays_markdown

_URL = re.compile(r"https?://[^\s<>`'\"]*[\w/]")


@dataclass(eq=False)
class _LinkGroup:
    """Links that are converted together or not at all: one, or all that share a definition."""

    url: str
    #: Where the URL leads from each document that shows it. A relative one's may differ.
    addresses: dict[Document, Address] = field(default_factory=dict)
    links: dict[Link, SourceFile] = field(default_factory=dict)
    definitions: dict[UrlDefinition, SourceFile] = field(default_factory=dict)

    def url_place(self) -> tuple[SourceFile, int]:
        """Where the URL itself is written."""
        written: list[tuple[UrlDefinition | Link, SourceFile]]
        written = [*self.definitions.items(), *self.links.items()]
        first, source = min(written, key=lambda pair: not pair[0].url)
        return source, first.span.start


class ConversionPlan:
    """The conversions to try, and findings for the links that cannot have one."""

    def __init__(self, project: Project, prefer: str | None, everywhere: bool) -> None:
        """``prefer`` and ``everywhere`` are the command's options of those names."""
        self.conversions: list[Conversion] = []
        self.findings: list[Finding] = []
        #: How many links are left alone for each reason.
        self.spared: Counter[Spared] = Counter()
        self._project, self._everywhere = project, everywhere
        self._sparing = Sparing(project.env.config, project.source_dir, project.catalog.galleries)
        self._references = ReferenceChooser(project, prefer, None if everywhere else self._sparing)
        self._dead = DeadLinks(project)
        self._groups: dict[Hashable, _LinkGroup] = {}
        documents, progress = list(project.documents()), project.reader.progress
        for number, (document, parts) in enumerate(documents, 1):
            progress("finding links", number, len(documents))
            self._gather(document, parts)
        for number, group in enumerate(self._groups.values(), 1):
            progress("finding their targets", number, len(self._groups))
            self._decide(group)
        for source in project.sources:
            if source.is_python and project.site.may_be_in(_after_hashes(source.text)):
                self._check_comments(source)
        self.findings += unwritten_links(project, self._dead)

    def _gather(self, document: Document, parts: list[tuple[SourceFile, Markup]]) -> None:
        page = self._project.saved(self._project.host_of(document))
        on_page = document if isinstance(document, str) else None
        links = [(source, link) for source, markup in parts for link in markup.links]
        used = {link.uses for _, link in links}
        definitions = defaultdict(list)
        for source, markup in parts:
            for each in markup.definitions:
                if url := each.url or page.defined_urls.get(each.name or ""):
                    definitions[plain(url)].append((source, each))
        self._check_anonymous(definitions, page, on_page)

        unscanned = set(page.urls if on_page else ())
        for source, link in links:
            url = link.url or page.defined_urls.get(link.uses or "", "")
            unscanned.discard(plain(url))
            if plain(url) not in (page.bare_urls if link.form is LinkForm.BARE else page.urls):
                # Sphinx sees no link here. Markdown shows a bare URL as text, unless told not to.
                if link.form is LinkForm.BARE and link.syntax is not Syntax.REST:
                    self._check_text(source, link.span, link.span.start, url)
                continue
            if not (address := self._project.site.address(url, on_page)):
                continue
            key: Hashable = link
            own = []
            if link.anonymous:
                own = [pair for pair in definitions[plain(url)] if pair[1].name == link.uses]
            elif link.uses or (link.defines and link.defines in used):
                own = [pair for pair in definitions[plain(url)] if _is_named(pair[1])]
                key = own[0][1] if own else (document, plain(url))
            group = self._groups.setdefault(key, _LinkGroup(url))
            group.addresses[document] = address
            group.links[link] = source
            group.definitions.update({definition: source for source, definition in own})
        self._check_unscanned({source for source, _ in parts}, unscanned)

    def _check_anonymous(
        self,
        definitions: dict[str, list[tuple[SourceFile, UrlDefinition]]],
        page: ParsedPage,
        on_page: str | None,
    ) -> None:
        """Report the anonymous definitions of self-links that no reference could be paired with."""
        for url, places in definitions.items():
            for source, each in places:
                if each.name is None and url in page.urls and self._is_ours(source, each, on_page):
                    reason = "its anonymous reference cannot be told from the page's others"
                    self.findings.append(refusal(source, each, each.url or url, reason))

    def _decide(self, group: _LinkGroup) -> None:
        spared = {
            each.name for each, source in group.definitions.items() if source.opts_out(each.span)
        }
        links = {
            link: source
            for link, source in group.links.items()
            if not (self._is_off_limits(source, link) or link.uses in spared)
        }
        if not links or (address := self._live_address(group)) is None:
            return
        for link, source in list(links.items()):
            if why := self._why_spared(group, address, source, link):
                self.spared[why] += 1
                del links[link]
        try:
            target = self._reference(group, address, links) if links else None
        except Unconvertible as error:
            self._keep(links, list(links), group.url, str(error))
            return
        if target:
            self._convert(group, links, target)

    def _convert(
        self, group: _LinkGroup, links: dict[Link, SourceFile], target: CrossReference
    ) -> None:
        substitutions = {
            link: target.written_as_substitution(link, group.url, source.backslash(link.span.start))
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
            else (
                source,
                link,
                target.written_for(link, group.url, source.backslash(link.span.start)),
            )
            for link, source in links.items()
        ]
        redefinitions = {
            (source, link.shows, substitutions[link] or "")
            for link, source in links.items()
            if link.shows
        }
        if replacements:
            documents = self._altered_by(group)
            conversion = Conversion(
                group.url, target, replacements, removals, redefinitions, documents
            )
            self.conversions.append(conversion)

    def _live_address(self, group: _LinkGroup) -> Address | None:
        """Where the links lead. None if they are reported as dead.

        A relative link in a file that several pages show may work on some only. If those agree on
        its target, a cross-reference mends it on the others.
        """
        addresses = list(dict.fromkeys(group.addresses.values()))
        live = [each for each in addresses if not self._project.is_dead(each)]
        if not live:
            self.findings.append(self._dead.finding(*group.url_place(), group.url, addresses[0]))
            return None
        is_spared = any(
            self._why_spared(group, live[0], s, link) for link, s in group.links.items()
        )
        if len(live) < len(addresses) and (len(live) > 1 or is_spared):
            by_page = {str(page): address for page, address in group.addresses.items()}
            self.findings.append(self._dead.partly_dead(*group.url_place(), group.url, by_page))
            return None
        return live[0]

    def _why_spared(
        self, group: _LinkGroup, address: Address, source: SourceFile, link: Link
    ) -> Spared | None:
        if self._everywhere:
            return None
        first = next(iter(group.addresses))
        if isinstance(first, Docstring) and not self._project.is_shown(first, group.url):
            return Spared.UNSHOWN
        return self._sparing.reason(source, link, group.url, address)

    def _reference(
        self, group: _LinkGroup, address: Address, links: dict[Link, SourceFile]
    ) -> CrossReference | None:
        """The cross-reference for these links. None if they stay URLs to keep their font."""
        if self._project.is_in_raw_html(address):
            raise Unconvertible("its anchor is raw HTML: put a label there, and link to that")
        pages = [each for each in group.addresses if isinstance(each, str)]
        if any(link.syntax is Syntax.PANDOC for link in links):
            return self._references.for_nbsphinx(address, pages[0])
        found = self._references.object_at(address)
        if any(stays_markdown(link, group.url, found is not None) for link in links):
            return self._references.for_myst_link(address, pages)
        if not found or found.role == "term":
            return self._references.for_role(address)
        if all(names_object(link, group.url, found.name) for link in links):
            return self._references.for_role(address)
        with suppress(Unconvertible):
            return self._references.for_prose(address)
        if all(link.syntax is Syntax.MYST for link in links):
            return replace(self._references.for_role(address), is_markdown=True)
        if self._everywhere:
            return self._references.for_role(address)
        self.spared[Spared.PROSE] += len(links)
        return None

    def _altered_by(self, group: _LinkGroup) -> frozenset[Document]:
        first = next(iter(group.addresses))
        if isinstance(first, Docstring):
            return frozenset(self._project.altered_with(first, group.url))
        sources = {*group.links.values(), *group.definitions.values()}
        return frozenset(name for source in sources for name in self._project.readers(source))

    def _keep(self, links: dict[Link, SourceFile], kept: list[Link], url: str, reason: str) -> None:
        self.findings += [refusal(links.pop(link), link, url, reason) for link in kept]

    def _is_off_limits(self, source: SourceFile, written: Link | UrlDefinition) -> bool:
        return self._project.excludes(source.path) or source.opts_out(written.span)

    def _is_ours(self, source: SourceFile, definition: UrlDefinition, on_page: str | None) -> bool:
        address = self._project.site.address(definition.url or "", on_page)
        return bool(address) and not self._is_off_limits(source, definition)

    def _check_unscanned(self, sources: set[SourceFile], urls: set[str]) -> None:
        """Report the dead links that options and substitutions make, which scanning misses."""
        for source in sources if any(map(self._project.site.address, urls)) else ():
            for match in _URL.finditer(source.text):
                if plain(match[0]) in urls:
                    start = match.start()
                    self._check_text(source, LinePart(start, match[0]), start, match[0])

    def _check_comments(self, source: SourceFile) -> None:
        for comment in source.code_comments:
            for match in _URL.finditer(comment.text):
                self._check_text(source, comment, comment.start + match.start(), match[0])

    def _check_text(
        self, source: SourceFile, where: TextRange | LinePart, offset: int, url: str
    ) -> None:
        """Report a URL in plain text, such as a comment, if it is dead. It is never converted."""
        address = self._project.site.address(url)
        is_spared = self._project.excludes(source.path) or source.opts_out(where)
        if address and not is_spared and self._project.is_dead(address):
            self.findings.append(self._dead.finding(source, offset, url, address))


def _after_hashes(text: str) -> str:
    """The text after each `#`: a quick superset of a Python file's comments."""
    return "\n".join(re.findall(r"#.*", text))


def _is_named(definition: UrlDefinition) -> bool:
    return bool(definition.name) and not str(definition.name).startswith("__")
