"""Gives the gallery's downloadable notebooks real links in place of cross-reference roles.

Only the copies in the output folder change. The gallery's own stay as they are, so each build
starts from the roles, and a label that has moved is followed even if the tutorial is cached.
"""

import io
import json
import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from urllib.parse import quote, urljoin
from zipfile import BadZipFile, ZipFile

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.errors import NoUri
from sphinx.util import logging

from ...cache.atomic import write_atomically
from ...links.site.urls import base_urls
from ..diagrams.origins import script_of

logger = logging.getLogger(__name__)

_CODE = r"(?s:^```.*?^```)|``[^`]+``"


def _link_downloads(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html" or "sphinx_gallery_conf" not in app.config:
        return
    if not (base := _base_url(app)):
        return

    @cache
    def links_of(docname: str) -> dict[str, str]:
        is_tutorial = docname in app.env.found_docs and script_of(app, app.env.doc2path(docname))
        return dict(_links(app, docname, base)) if is_tutorial else {}

    def linked(name: str, notebook: bytes) -> bytes:
        links = links_of(posixpath.normpath(name).removesuffix(".ipynb"))
        return _with_links(notebook, links) if links else notebook

    for file, (docnames, copy) in app.env.dlfiles.items():
        name, download = Path(file).as_posix(), Path(app.outdir, "_downloads", copy)
        if not name.endswith((".ipynb", ".zip")) or not download.is_file():
            continue
        if not any(script_of(app, app.env.doc2path(docname)) for docname in docnames):
            continue
        try:
            data = Path(app.srcdir, name).read_bytes()
            data = linked(name, data) if name.endswith(".ipynb") else _rezipped(name, data, linked)
            if data != download.read_bytes():
                write_atomically(download, data)
        except (OSError, ValueError, BadZipFile) as cause:
            message = "cannot put links into the download %s: %s"
            logger.warning(message, name, cause, type="relayviz", subtype="ref")


def _base_url(app: Sphinx) -> str:
    if not (url := app.config.html_baseurl or next(iter(base_urls(app.env)), "")):
        return ""
    url = url if "//" in url else f"https://{url}"
    return url.removesuffix("index.html").rstrip("/") + "/"


def _links(app: Sphinx, docname: str, base: str) -> Iterator[tuple[str, str]]:
    """Each role that leads somewhere, as the gallery leaves it in a notebook, and its Markdown."""
    page = urljoin(base, app.builder.get_target_uri(docname))
    for node in app.env.get_doctree(docname).findall(pending_xref):
        found = _resolve(app, docname, node) if node.rawsource.endswith("`") else None
        if not isinstance(found, nodes.reference):
            continue
        target = found["refuri"] if "refuri" in found else f"#{found['refid']}"
        url = quote(urljoin(page, target), safe="%/:?#[]@!$&'*+,;=")
        text = " ".join(found.astext().split())
        is_code = found.next_node(nodes.literal) and "`" not in text
        text = f"`{text}`" if is_code else re.sub(r"[\\`*_\[\]<>$]", r"\\\g<0>", text)
        for spelling in _spellings(" ".join(node.rawsource.split())):
            yield spelling, f"[{text}]({url})"


def _spellings(role: str) -> tuple[str, str]:
    """The two ways that a role appears in a notebook: by the gallery's converter, and by pandoc."""
    name, _, body = role.partition("`")
    return role.replace(":ref:`", "`"), f'`{body}{{.interpreted-text role="{name.strip(":")}"}}'


def _resolve(app: Sphinx, docname: str, node: pending_xref) -> nodes.Element | None:
    env, text = app.env, node[0].deepcopy()
    if not isinstance(text, nodes.TextElement):
        return None
    # The page itself has had the warnings.
    with logging.suppress_logging():
        try:
            found = None
            if node["reftype"] == "any":
                found = next(_any(app, docname, node, text), None)
            elif node.get("refdomain") and not node.get("intersphinx"):
                found = env.get_domain(node["refdomain"]).resolve_xref(
                    env, docname, app.builder, node["reftype"], node["reftarget"], node, text
                )
            return found or app.emit_firstresult(
                "missing-reference", env, node, text, allowed_exceptions=(NoUri,)
            )
        except NoUri:
            return None


def _any(
    app: Sphinx, docname: str, node: pending_xref, text: nodes.TextElement
) -> Iterator[nodes.Element]:
    """What ``:any:`` may mean, in Sphinx's order: a page, a label, a Python object."""
    env, builder, target = app.env, app.builder, node["reftarget"]
    standard = env.get_domain("std")
    if page := standard.resolve_xref(env, docname, builder, "doc", target, node, text):
        yield page
    for domain in (standard, env.get_domain("py")):
        for _, found in domain.resolve_any_xref(env, docname, builder, target, node, text):
            yield found


def _with_links(notebook: bytes, links: dict[str, str]) -> bytes:
    roles = "|".join(r"\s+".join(map(re.escape, role.split())) for role in links)
    # What follows a colon is the text of another role.
    pattern = re.compile(rf"{_CODE}|(?<![`\w:])(?P<role>{roles})(?![`_{{])", re.MULTILINE)

    def link(match: re.Match[str]) -> str:
        return links[" ".join(match["role"].split())] if match["role"] else match[0]

    document = json.loads(notebook)
    for cell in document["cells"]:
        if cell["cell_type"] == "markdown":
            cell["source"] = [pattern.sub(link, "".join(cell["source"]))]
    return json.dumps(document, indent=2).encode()


def _rezipped(name: str, archive: bytes, linked: Callable[[str, bytes], bytes]) -> bytes:
    """The zip file with ``linked`` applied to each notebook in it.

    The gallery names the members relative to the folder that holds the zip file.
    """
    written, changed = io.BytesIO(), False
    with ZipFile(io.BytesIO(archive)) as old, ZipFile(written, "w") as new:
        for member in old.infolist():
            before = after = old.read(member)
            if member.filename.endswith(".ipynb"):
                after = linked(posixpath.join(posixpath.dirname(name), member.filename), before)
            changed |= after != before
            new.writestr(member, after)
    return written.getvalue() if changed else archive


def setup(app: Sphinx) -> None:
    app.connect("build-finished", _link_downloads)
