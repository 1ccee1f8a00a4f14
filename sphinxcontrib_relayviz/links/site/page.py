"""A page as its reader sees it: its text, its links and its anchors.

A position counts the visible characters before something, with each link as one. Two anchors at
one position are the same destination, whichever nodes carry them.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from docutils import nodes
from sphinx import addnodes

from ..scan.markup import MARKDOWN_OPENING

# A page is compared with an earlier build's reading of it, which may have had smart quotes.
_SMART_PUNCTUATION = re.compile("['\"‘’‚“”„«»‹›「」『』–—…]")
_DASHES_AND_DOTS = {"–": "--", "—": "---", "…": "..."}
_UNSEEN = (nodes.system_message, nodes.substitution_definition, nodes.pending)
_VERBATIM = (nodes.comment, nodes.raw)
_BACK_LINKS = (nodes.Referential, nodes.problematic)
_NUMBERED_ID = re.compile(r"id(\d+)")
_ID_IN_HTML = re.compile(r"""<(?:a\b[^<>]*\sname|\w[^<>]*\sid)\s*=\s*["']?([^\s"'<>]+)""", re.I)
_LINK_IN_TEXT = "\ufffc"


class PageSection(NamedTuple):
    position: int
    anchor: str
    title: str
    #: The heading's own markup.
    written: str


class ResolvedLink(NamedTuple):
    uri: str
    #: None where the text is the URL, which a conversion replaces with the target's title.
    text: str | None


def plain(url: str) -> str:
    """The URL without its escapes, so that the source's and the parser's spellings are equal."""
    return unquote(html.unescape(url) if "&amp;" in url else url)


def plain_punctuation(text: str) -> str:
    return " ".join(_without_smart_punctuation(text).split())


def _without_smart_punctuation(text: str) -> str:
    return _SMART_PUNCTUATION.sub(lambda match: _DASHES_AND_DOTS.get(match[0], ""), text)


def spells_out(text: str, url: str) -> bool:
    """Whether a link's text is a URL, and not words."""
    text = re.sub(r"[`\\]", "", text).strip()
    ends = [plain(each).split("://")[-1].rstrip("/") for each in (text, url)]
    return ends[0] == ends[1] or bool(re.fullmatch(r"https?://\S+", text))


def defined_urls(doctree: nodes.document) -> dict[str, str]:
    """The URL for which each reference name stands."""
    return dict(pair for target in doctree.findall(nodes.target) for pair in _definitions(target))


def is_html_link(node: addnodes.pending_xref) -> bool:
    """Whether this is MyST's `[text](page.html)`, which it takes for a cross-reference."""
    return node["reftype"] == "myst" and ".html" in node["reftarget"]


class ParsedPage:
    """The text, links and anchors of a doctree whose cross-references are resolved."""

    def __init__(self, doctree: nodes.document, unresolved: set[str], logged: int) -> None:
        #: The targets of the cross-references that lead nowhere.
        self.unresolved = unresolved
        targets = list(doctree.findall(nodes.target))
        self.defined_urls = dict(pair for target in targets for pair in _definitions(target))
        self.names = set(doctree.nameids) | set(doctree.ids)
        self.labels = {name for name, explicit in doctree.nametypes.items() if explicit}
        #: What other Markdown pages may call the headings.
        self.slugs = list(getattr(doctree, "myst_slugs", ()))
        messages = (*doctree.parse_messages, *doctree.transform_messages)
        self.warnings = logged + sum(message["level"] > 1 for message in messages)
        self.links: list[ResolvedLink] = []
        self.anchors: dict[str, int] = {}
        #: The anchors in raw HTML, which work in a browser though Sphinx knows nothing of them.
        self.html_anchors: set[str] = set()
        self.sections: list[PageSection] = []
        #: The hard-coded URLs, and those of them that are their own text.
        self.urls: Counter[str] = Counter()
        self.bare_urls: set[str] = set()
        self._position = 0
        self._text: list[str] = []
        self._has_preamble = False
        self._visit(doctree)
        #: Equal for pages with the same text in the same blocks, whatever their links say.
        self.fingerprint = hash(plain_punctuation("".join(self._text)))
        self._text.clear()
        #: The reference names whose removal would move an anchor, and that anchor.
        self.held_anchors = dict(self._held_anchors(doctree, targets))

    @property
    def title(self) -> PageSection | None:
        """The section with which the page opens."""
        return self.sections[0] if self.sections and not self._has_preamble else None

    def position(self, anchor: str) -> int | None:
        """An anchor's position: 0 for the top and the title, and None if the page lacks it."""
        position = self.anchors.get(anchor) if anchor else 0
        return 0 if self.title and position == self.title.position else position

    def _visit(self, node: nodes.Node, conditional: bool = False) -> None:
        if isinstance(node, nodes.Text):
            self._text.append(text := _without_smart_punctuation(node.astext()))
            self._position += len("".join(text.split()))
            # A gallery page opens with a note for HTML only.
            self._has_preamble |= not (self.sections or conditional)
        elif isinstance(node, _VERBATIM):
            self._text.append(f" {node.astext()} ")
            if isinstance(node, nodes.raw):
                self.anchors.update(dict.fromkeys(node["ids"], self._position))
                self.html_anchors.update(_ID_IN_HTML.findall(node.astext()))
                self._position += 1
        elif isinstance(node, nodes.Element) and not _is_unseen(node):
            self._visit_element(node, conditional or isinstance(node, addnodes.only))

    def _visit_element(self, node: nodes.Element, conditional: bool) -> None:
        if node["ids"] and _publishes_ids(node):
            self.anchors.update(dict.fromkeys(node["ids"], self._position))
        if isinstance(node, nodes.section) and node["ids"] and node.children:
            title, written = node[0].astext(), getattr(node[0], "rawsource", "")
            self.sections.append(PageSection(self._position, node["ids"][0], title, written))
        if isinstance(node, nodes.reference):
            self._visit_link(node, conditional)
            return
        tag = "" if isinstance(node, nodes.Inline) else f" <{node.tagname}> "
        self._text.append(tag)
        # An image, a toctree or a diagram takes room, though it has no text yet.
        self._position += not (node.children or isinstance(node, nodes.Invisible))
        for child in _without_stray_markdown(node.children):
            self._visit(child, conditional)
        self._text.append(tag.replace("<", "</"))

    def _visit_link(self, node: nodes.reference, conditional: bool) -> None:
        start, around, self._text = self._position, self._text, []
        for child in node.children:
            self._visit(child, conditional)
        text: str | None = plain_punctuation("".join(self._text))
        self._position, self._text = start + 1, around
        around.append(_LINK_IN_TEXT)
        uri = node.get("refuri") or f"#{node.get('refid', '')}"
        if "refuri" in node and not node.get("internal"):
            self.urls[plain(uri)] += 1
            if spells_out(node.astext(), uri):
                self.bare_urls.add(plain(uri))
                text = None
        self.links.append(ResolvedLink(uri, text))

    def _held_anchors(
        self, doctree: nodes.document, targets: list[nodes.target]
    ) -> Iterator[tuple[str, str]]:
        """Each link name whose removal would renumber a published anchor, with that anchor.

        A named link takes an id. A section that wants the same id gets the next of `id1`, `id2` and
        so on, so removing the link would change the section's anchor.
        """
        numbered = {
            int(match[1]): doctree.ids[anchor]
            for anchor in self.anchors
            if (match := _NUMBERED_ID.fullmatch(anchor)) and anchor in doctree.ids
        }
        wanted = {
            nodes.make_id(name): number
            for number, node in numbered.items()
            for name in (*node["names"], *node["dupnames"])
        }
        for target in targets if numbered else ():
            for taken in target["ids"]:
                match = _NUMBERED_ID.fullmatch(taken)
                later = [number for number in numbered if match and number > int(match[1])]
                if moved := min(later, default=wanted.get(taken)):
                    yield from ((name, f"id{moved}") for name, _ in _definitions(target))


def _definitions(target: nodes.target) -> list[tuple[str, str]]:
    names = (*target["names"], *target["dupnames"]) if "refuri" in target else ()
    return [(name, target["refuri"]) for name in names]


def _without_stray_markdown(children: list[nodes.Node]) -> list[nodes.Node]:
    """The nodes without the brackets and text of a `[text](url)` that was written in reST.

    There only the URL is a link. A conversion makes one link of it all, which must compare equal.
    """
    kept: list[nodes.Node] = []
    for child in children:
        if isinstance(child, nodes.Text) and child.startswith(")") and _ends_with_url(kept):
            for start in reversed(range(len(kept) - 1)):
                if "[" in kept[start].astext():
                    before = "".join(each.astext() for each in kept[start:-1])
                    if opening := MARKDOWN_OPENING.search(before):
                        kept[start:-1] = [nodes.Text(before[: opening.start()])]
                        child = nodes.Text(child.astext()[1:])
                    break
        kept.append(child)
    return kept


def _ends_with_url(siblings: list[nodes.Node]) -> bool:
    last = siblings[-1] if siblings else None
    return isinstance(last, nodes.reference) and last.astext() == last.get("refuri")


def _is_unseen(node: nodes.Element) -> bool:
    """Whether to leave a node out of comparisons, as the reader does not see it.

    linkcode's `[source]` is left out too: its line numbers move with any edit of a docstring.
    """
    if isinstance(node, addnodes.only) and isinstance(node.parent, addnodes.desc_signature):
        return any("viewcode-link" in each["classes"] for each in node.findall(nodes.inline))
    return isinstance(node, _UNSEEN)


def _publishes_ids(node: nodes.Element) -> bool:
    """Whether others may link to a node's ids. Those of URL targets and back-links are private."""
    if isinstance(node, nodes.target):
        return "refuri" not in node
    return not isinstance(node, _BACK_LINKS)
