"""Puts each finished diagram into its page, in the form that the builder needs."""

from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from ...options import html_options
from ...render.html.assets import assets
from ...render.svg.markup import scaled_width
from . import images
from .build import Absent, build_of
from .directive import diagram
from .drawings import Finished
from .requests import DiagramRequest, pages


class viewer(nodes.General, nodes.Element):
    """Finished HTML. Not a ``raw`` node, whose every word would go into the search index."""


def _visit_viewer(writer: Any, node: viewer) -> None:
    writer.body.append(node["html"])
    raise nodes.SkipNode


def _fill(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if not (known := pages(app.env)):
        return
    build = build_of(app)
    for number, node in enumerate(list(doctree.findall(diagram)), 1):
        page, serial = node["key"]
        result = build.results.get((page, serial), Absent("This diagram was not drawn."))
        if isinstance(result, Absent):
            node.replace_self(nodes.paragraph(result.text, result.text, classes=["rv-placeholder"]))
        elif build.target == "html":
            request = _floated(node, known[page].requests[serial])
            _as_viewer(node, result, request, number, build.links[page])
        elif build.target == "text":
            _as_listing(node, result)
        else:
            images.place(app, node, result, _floated(node, known[page].requests[serial]))
        doctree["relayviz_assets"] = True


def _floated(node: diagram, request: DiagramRequest) -> DiagramRequest:
    """A figure that text flows round takes the width itself, and its picture fills it."""
    options = request.options
    if "width" not in options or options.get("align") not in ("left", "right"):
        return request
    node.parent["width"] = scaled_width("", options["width"], options.get("scale", 100))
    return request._replace(options=options | {"width": "100%", "scale": 100})


def _as_viewer(
    node: diagram, finished: Finished, request: DiagramRequest, number: int, links: dict[str, str]
) -> None:
    from ...render.html.viewer import to_html

    html = to_html(finished.drawing, f"rv{number}", links, **html_options(request.options))
    node.replace_self(viewer(html=html))


def _as_listing(node: diagram, finished: Finished) -> None:
    from ...render.text.headings import listing

    text = listing(finished.drawing)
    node.replace_self(nodes.literal_block(text, text, language="text"))


def _copy_assets(app: Sphinx, env: BuildEnvironment) -> None:
    """Before any page is written, since Sphinx puts their checksums into its links."""
    if build_of(app).target == "html" and any(page.requests for page in pages(env).values()):
        folder = Path(app.outdir, "_static")
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in assets().items():
            data = text.encode()
            if not (folder / name).is_file() or (folder / name).read_bytes() != data:
                (folder / name).write_bytes(data)


def _link_assets(
    app: Sphinx, pagename: str, template: str, context: object, doctree: nodes.document | None
) -> None:
    if doctree is not None and doctree.get("relayviz_assets") and build_of(app).target == "html":
        app.add_css_file("relayviz.css")
        app.add_js_file("relayviz.js", loading_method="defer")


def setup(app: Sphinx) -> None:
    app.add_node(viewer, html=(_visit_viewer, None))
    images.setup(app)
    app.connect("env-updated", _copy_assets)
    app.connect("doctree-resolved", _fill)
    app.connect("html-page-context", _link_assets)
