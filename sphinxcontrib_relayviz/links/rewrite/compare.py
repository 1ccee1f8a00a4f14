"""Says how a page with trial changes would differ, for its reader, from the page as saved."""

import posixpath
from collections import Counter
from collections.abc import Callable, Set
from typing import NamedTuple

from ...project.builder import PAGE_SCHEME
from ..site.page import ParsedPage, plain
from ..site.project import Document, Project
from ..site.urls import Address


class Difference(NamedTuple):
    reason: str
    #: The URL of the link that is to blame, where that is plain to see.
    url: str | None = None
    #: Whether the edits explain it, so that the page need not be read without them.
    is_explained: bool = False
    #: Whether the page would have more links, or fewer.
    changes_count: bool = False


def moved_anchor(docname: str, anchor: str) -> str:
    return f"the published anchor {docname}#{anchor} would move"


def difference(
    project: Project, document: Document, altered: Callable[[Document], ParsedPage]
) -> Difference | None:
    """The first way in which a reader would find a document changed, or None.

    `altered` gives any document as it is with the trial changes.
    """
    before, after = project.saved(document), altered(document)
    if len(before.links) != len(after.links):
        return Difference(_lost_or_gained(before, after), changes_count=True)
    return (
        _within_page(document, before, after)
        or _redirected_link(project, document, before, after, altered)
        or _doubled_label(project, document, after.labels - before.labels, altered)
    )


def _within_page(document: Document, before: ParsedPage, after: ParsedPage) -> Difference | None:
    """A change to the page's own text, anchors or warnings."""
    if before.fingerprint != after.fingerprint:
        return Difference("the text of a page would change")
    for old, new in zip(before.links, after.links, strict=True):
        if old.text not in (None, new.text):
            return Difference("the text of a page would change", plain(old.uri))
    for anchor, position in before.anchors.items():
        if after.anchors.get(anchor) != position and isinstance(document, str):
            url = _url_in_heading(before, position)
            return Difference(moved_anchor(document, anchor), url, is_explained=bool(url))
    if before.slugs != after.slugs:
        return Difference("the slug of a Markdown heading would change")
    if after.warnings > before.warnings:
        return Difference("Sphinx would give a new warning")
    return None


def _redirected_link(
    project: Project,
    document: Document,
    before: ParsedPage,
    after: ParsedPage,
    altered: Callable[[Document], ParsedPage],
) -> Difference | None:
    """The first working link that would lead to another place."""
    for old, new in zip(before.links, after.links, strict=True):
        # Links within a page are to anchors, which have not moved, or are back-links.
        if old.uri == new.uri or old.uri.startswith("#"):
            continue
        was, now = (_address(project, document, link.uri) for link in (old, new))
        # A relative link in a shared file may be dead here, and right on another page.
        was_dead = project.is_dead(was) if was else _climbs_out_of_site(document, old.uri)
        if not (was_dead and now) and not _is_one_place(project, was, now, altered):
            return Difference("a link would lead elsewhere", plain(old.uri))
    return None


def _climbs_out_of_site(document: Document, uri: str) -> bool:
    """Whether a relative link has more `../` than its page has folders."""
    if not isinstance(document, str):
        return False
    return posixpath.normpath(posixpath.join(document, "..", uri)).startswith("../")


def _doubled_label(
    project: Project, document: Document, added: Set[str], altered: Callable[[Document], ParsedPage]
) -> Difference | None:
    """A new label that another page would have too, since both include one file."""
    if isinstance(document, str) and added:
        sharers = {
            name for source in project.sources_of[document] for name in project.readers(source)
        }
        for name in sharers - {document}:
            for label in added & altered(name).labels:
                return Difference(f"the label {label} would be on two pages")
    return None


def _lost_or_gained(before: ParsedPage, after: ParsedPage) -> str:
    """Names a link that only one of the two pages has."""
    is_lost = len(after.links) < len(before.links)
    more, fewer = (before, after) if is_lost else (after, before)
    extra = Counter(link.text for link in more.links) - Counter(link.text for link in fewer.links)
    link = next(link for link in more.links if link.text in extra)
    name = link.text or link.uri
    return (
        f'the link "{name}" would become plain text' if is_lost else f'"{name}" would become a link'
    )


def _url_in_heading(page: ParsedPage, position: int) -> str | None:
    """The bare URL in the heading at this position, if any.

    A heading's anchor is made of its text, so converting that URL moves the anchor.
    """
    title = next((plain(each.title) for each in page.sections if each.position == position), "")
    return max((url for url in page.bare_urls if url in title), key=len, default=None)


def _address(project: Project, document: Document, uri: str) -> Address | None:
    """The page and anchor that a link leads to. None if it leads out of the project."""
    on_page = document if isinstance(document, str) else None
    if uri.startswith((PAGE_SCHEME, "#")):
        docname, _, anchor = uri.removeprefix(PAGE_SCHEME).partition("#")
        return Address(docname or on_page or "", anchor)
    return project.site.address(uri, on_page)


def _is_one_place(
    project: Project,
    was: Address | None,
    now: Address | None,
    altered: Callable[[Document], ParsedPage],
) -> bool:
    if not (was and now and was.docname == now.docname):
        return False
    # A page that is generated for one object stands for that object.
    subject = project.stub_subject(was.docname)
    is_subject = subject is not None and subject.address == now
    is_its_page = subject is not None and subject.address == was and not now.anchor
    if was == now or is_its_page or (is_subject and not was.anchor):
        return True
    if was.docname not in project.sources_of:
        return False
    page = altered(was.docname)
    position = page.position(was.anchor)
    return position is not None and (
        position == page.position(now.anchor) or (is_subject and position == 0)
    )
