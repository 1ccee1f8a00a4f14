"""Warn of hard-coded links to the project's own published site.

They are found while reading and kept in the environment, so that every build warns until they
are mended. The scanners are imported only once a page has such a link.
"""

from collections.abc import Iterable

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from ..links.site.urls import PublishedSite, base_urls

logger = logging.getLogger(__name__)


class _SelfLinks:
    """Each page's self-links, as (file, line, URL, remedy), and the base URLs behind them."""

    def __init__(self, bases: list[str]) -> None:
        self.bases = bases
        self.by_page: dict[str, list[tuple[str, int, str, str]]] = {}


def setup(app: Sphinx) -> None:
    app.connect("env-get-outdated", _reread_for_new_bases)
    app.connect("env-before-read-docs", _note_site)
    app.connect("env-purge-doc", _purge)
    app.connect("doctree-read", _collect, priority=900)  # once its includes are on record
    app.connect("env-merge-info", _merge)
    app.connect("env-updated", _warn)


def _found(env: BuildEnvironment) -> _SelfLinks:
    found: _SelfLinks = vars(env).setdefault("relayviz_selflinks", _SelfLinks([]))
    return found


def _reread_for_new_bases(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> Iterable[str]:
    found, bases = _found(env), base_urls(env)
    if found.bases == bases:
        return ()
    found.bases, found.by_page = bases, {}
    return env.found_docs


def _note_site(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    """Work out the site's addresses once for all pages.

    They are kept on the app, since Sphinx would pickle them with the environment.
    """
    vars(app)["relayviz_site"] = PublishedSite(env, _found(env).bases)


def _site(app: Sphinx) -> PublishedSite:
    site: PublishedSite = vars(app)["relayviz_site"]
    return site


def _purge(app: Sphinx, env: BuildEnvironment, docname: str) -> None:
    _found(env).by_page.pop(docname, None)


def _merge(app: Sphinx, env: BuildEnvironment, docnames: set[str], other: BuildEnvironment) -> None:
    theirs = _found(other).by_page
    _found(env).by_page.update({name: theirs[name] for name in docnames if name in theirs})


def _collect(app: Sphinx, doctree: nodes.document) -> None:
    env, found = app.env, _found(app.env)
    if not found.bases or "relayviz_site" not in vars(app):
        return
    site = _site(app)
    links = [(node, url) for node, url in _urls(doctree) if site.address(url, env.docname)]
    if links:
        from ..links.site.locate import locate

        found.by_page[env.docname] = list(locate(env, site, doctree, links))


def _urls(doctree: nodes.document) -> Iterable[tuple[nodes.Element, str]]:
    unseen = (nodes.literal_block, nodes.substitution_definition)
    for node in doctree.findall(nodes.Element):
        if isinstance(node, nodes.reference) and "refuri" in node:
            # No cross-reference can stand for an image's `:target:`.
            if not isinstance(node.parent, unseen) and not node.next_node(nodes.image):
                yield node, node["refuri"]
        elif isinstance(node, addnodes.pending_xref) and node.get("reftype") == "myst":
            yield node, node["reftarget"]


def _warn(app: Sphinx, env: BuildEnvironment) -> None:
    found = _found(env)
    if not found.by_page:
        return
    site, advice = _site(app), {}
    for docname, links in found.by_page.items():
        for path, line, url, remedy in links:
            address = site.address(url, docname)
            if address and site.exists(address.docname):
                if remedy:
                    advice[path, line, url] = remedy
            elif address and site.has_folder_of(address.docname):
                advice[path, line, url] = f"there is no page {address.docname}"
    for (path, line, url), text in sorted(advice.items()):
        logger.warning(
            "hard-coded link to this project's own site: %s; %s",
            url,
            text,
            location=f"{path}:{line}",
            type="relayviz",
            subtype="selflink",
        )
