"""A page as its reader sees it: its text, its links and its anchors.

A position is the number of visible characters before something. Two anchors at one position are
the same destination, whichever nodes carry them.
"""

import html
from collections import Counter
from typing import NamedTuple
from urllib.parse import unquote

from docutils import nodes
from sphinx import addnodes

# Roles that show code leave quotes straight.
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_UNSEEN = (nodes.system_message, nodes.substitution_definition, nodes.pending)


class PageSection(NamedTuple):
    position: int
    anchor: str
    title: str
    written: str


class ResolvedLink(NamedTuple):
    start: int
    end: int
    uri: str


def plain(url: str) -> str:
    """The URL without its escapes, so that the source's and the parser's spellings are equal."""
    return unquote(html.unescape(url) if "&amp;" in url else url)


def defined_urls(doctree: nodes.document) -> dict[str, str]:
    """The URL for which each reference name stands."""
    return {
        name: target["refuri"]
        for target in doctree.findall(nodes.target)
        if "refuri" in target
        for name in (*target["names"], *target["dupnames"])
    }


def is_html_link(node: addnodes.pending_xref) -> bool:
    """MyST takes `[text](page.html)` for a cross-reference, which it will fail to resolve."""
    return node["reftype"] == "myst" and ".html" in node["reftarget"]


class ParsedPage:
    """The text, links and anchors of a doctree whose cross-references are resolved."""

    def __init__(self, doctree: nodes.document, unresolved: set[str], logged: int) -> None:
        #: The targets of the cross-references that lead nowhere.
        self.unresolved = unresolved
        self.defined_urls = defined_urls(doctree)
        self.names = set(doctree.nameids) | set(doctree.ids)
        self.labels = {name for name, explicit in doctree.nametypes.items() if explicit}
        #: What other Markdown pages may call the headings.
        self.slugs = list(getattr(doctree, "myst_slugs", ()))
        messages = (*doctree.parse_messages, *doctree.transform_messages)
        self.warnings = logged + sum(message["level"] > 1 for message in messages)
        #: The text, and the tags of the blocks around it.
        self.content: list[str] = []
        self.links: list[ResolvedLink] = []
        self.anchors: dict[str, int] = {}
        self.sections: list[PageSection] = []
        #: The hard-coded URLs, and those of them that are their own text.
        self.urls: Counter[str] = Counter()
        self.bare_urls: set[str] = set()
        self._position = 0
        self._text: list[str] = []
        self._has_preamble = False
        self._visit(doctree)

    @property
    def title(self) -> PageSection | None:
        """The section with which the page opens."""
        return self.sections[0] if self.sections and not self._has_preamble else None

    def position(self, anchor: str) -> int | None:
        """0 for the top of the page and for its title; None if there is no such anchor."""
        position = self.anchors.get(anchor) if anchor else 0
        return 0 if self.title and position == self.title.position else position

    def _visit(self, node: nodes.Node, conditional: bool = False) -> None:
        if isinstance(node, nodes.Text):
            self._text.append(node.astext())
            self._position += len("".join(self._text[-1].split()))
            # A gallery page opens with a note for HTML only.
            self._has_preamble |= not (self.sections or conditional)
        elif isinstance(node, nodes.comment | nodes.raw):
            self.content.append(node.astext())
            if isinstance(node, nodes.raw):
                self.anchors.update(dict.fromkeys(node["ids"], self._position))
                self._position += 1
        elif isinstance(node, nodes.Element) and not isinstance(node, _UNSEEN):
            self._visit_element(node, conditional or isinstance(node, addnodes.only))

    def _visit_element(self, node: nodes.Element, conditional: bool) -> None:
        start = self._position
        if _publishes_ids(node):
            self.anchors.update(dict.fromkeys(node["ids"], start))
        if isinstance(node, nodes.section) and node["ids"] and node.children:
            written = getattr(node[0], "rawsource", "")
            self.sections.append(PageSection(start, node["ids"][0], node[0].astext(), written))
        is_block = not isinstance(node, nodes.Inline)
        if is_block:
            self._end_text(f"<{node.tagname}>")
        # An image, a toctree or a diagram takes room, though it has no text yet.
        self._position += not (node.children or isinstance(node, nodes.Invisible))
        for child in node.children:
            self._visit(child, conditional)
        if is_block:
            self._end_text(f"</{node.tagname}>")
        if isinstance(node, nodes.reference):
            self._add_link(node, start)

    def _add_link(self, node: nodes.reference, start: int) -> None:
        uri = node.get("refuri") or f"#{node.get('refid', '')}"
        self.links.append(ResolvedLink(start, self._position, uri))
        if "refuri" in node and not node.get("internal"):
            self.urls[plain(uri)] += 1
            if "://" in node.astext():
                self.bare_urls.add(plain(uri))

    def _end_text(self, tag: str) -> None:
        if self._text:
            self.content.append(" ".join("".join(self._text).translate(_STRAIGHT_QUOTES).split()))
            self._text.clear()
        self.content.append(tag)


def _publishes_ids(node: nodes.Element) -> bool:
    """A URL's definition is not written out, and nobody links to a back-link."""
    if isinstance(node, nodes.target):
        return "refuri" not in node
    return not isinstance(node, nodes.Referential | nodes.problematic)
