"""Find a page's links to its own site while Sphinx builds it."""

import re
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from docutils.utils import get_source_line
from sphinx.environment import BuildEnvironment

from ...errors import RelayvizError
from ..scan.catalog import SourceCatalog
from ..scan.markup import Link, LinkForm, Syntax
from ..scan.source import FileKind
from .page import defined_urls, plain
from .spared import Sparing, names_object
from .urls import Address, PublishedSite

_ASK_CHECK = "`relayviz links check{}` shows what to write instead"
_MADE_FOR_US = "a role, a directive or conf.py makes it, so write a cross-reference in its place"


def locate(
    env: BuildEnvironment,
    site: PublishedSite,
    doctree: nodes.document,
    links: list[tuple[nodes.Element, str]],
) -> Iterator[tuple[str, int, str, str]]:
    """The file, line, URL and remedy of each of `links` that has not opted out.

    The remedy is empty for a link that `relayviz links fix` would leave as a URL.
    A node knows only its paragraph's line, and in a gallery only the generated page.
    """
    catalog = SourceCatalog(env)
    sparing = Sparing(env.config, Path(env.srcdir).resolve(), catalog.galleries)
    urls = {plain(url) for _, url in links}
    bare = {plain(url) for node, url in links if "://" in node.astext()}
    defined, found = defined_urls(doctree), set()
    origins = (str(get_source_line(node)[0]).partition(".py:docstring of ") for node, _ in links)
    modules = {Path(f"{path}.py") for path, is_docstring, _ in origins if is_docstring}
    try:
        sources = catalog.sources(env.docname)
        sources += [catalog.source(path, FileKind.MODULE) for path in modules]
        markups = [(source, markup) for source in sources for markup in source.markups]
    except RelayvizError:  # the build has its own complaint about such a file
        markups = []
    spared = {
        definition.name
        for source, markup in markups
        for definition in markup.definitions
        if source.opts_out(definition.span)
    } - {None}
    for source, markup in markups:
        remedy = _ASK_CHECK.format(
            " --docstrings PACKAGE" if source.kind is FileKind.MODULE else ""
        )
        for link in markup.links:
            url = link.url or defined.get(link.uses or "", "")
            if plain(url) in (bare if link.form is LinkForm.BARE else urls):
                found.add(plain(url))
                if not source.opts_out(link.span) and link.uses not in spared:
                    address = site.address(url, env.docname) or Address("")
                    stays = sparing.reason(source, link, url, address) or _is_prose(
                        link, url, address
                    )
                    line = source.position(link.span.start)[0]
                    yield str(source.path), line, url, "" if stays else remedy
    opted_out = {(source.path, row + 1) for source, _ in markups for row in source.opted_out}
    for node, url in links:
        if plain(url) not in found:
            path, line = get_source_line(node)
            path = str(path or env.doc2path(env.docname))
            if (Path(path).resolve(), line) not in opted_out:
                yield path, line or 1, url, _MADE_FOR_US


def _is_prose(link: Link, url: str, address: Address) -> bool:
    """Whether a reST link leads to an object, though its text is not that object's name.

    This goes by the anchor's spelling, since the object's page may not have been read yet.
    """
    is_object = re.fullmatch(r"(?:module|cmdoption|envvar)-.+|\w+(?:\.\w+)+", address.anchor)
    name = re.sub(r"^(?:module|cmdoption|envvar)-", "", address.anchor)
    return bool(is_object) and link.syntax is Syntax.REST and not names_object(link, url, name)
