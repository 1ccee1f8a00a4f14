"""Puts each finished diagram into its page, in the form that the builder needs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.osutil import relative_uri

from ...cache.atomic import write_atomically
from ...display.envelope import opened
from ...options import html_options
from ...render.html.assets import assets
from ...render.svg.markup import scaled_width, with_xlinks
from . import latex
from .build import Absent, build_of
from .directive import diagram
from .drawings import Finished
from .requests import DiagramRequest, pages
from .unused import delete_unused

#: The folder of the output that holds the parts of large diagrams that load later.
_FILES = "_static/relayviz"


class viewer(nodes.General, nodes.Element):
    """Finished HTML. Not a ``raw`` node, whose every word would go into the search index."""


def _visit_viewer(writer: Any, node: viewer) -> None:
    features = getattr(writer.builder, "globalcontext", {}).get("theme_features") or ()
    html = with_xlinks(node["html"]) if "navigation.instant" in features else node["html"]
    writer.body.append(html)
    raise nodes.SkipNode


def _fill(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    # `todolist` resolves each copy in a document of its own. We wait for the page that gets it.
    if not doctree.get("source") or app.builder.name == "gettext" or not (known := pages(app.env)):
        return
    build, drawn = build_of(app), []
    for node in list(doctree.findall(diagram)):
        page, serial = node["key"]
        result = build.results.get((page, serial), Absent("This diagram was not drawn."))
        doctree["relayviz_assets"] = True
        if isinstance(result, Absent):
            _place_words(app, docname, node, result.text)
        else:
            request = known[page].requests[serial]
            translated = request.options | ({"alt": node["alt"]} if node["alt"] else {})
            drawn.append(_Drawn(node, result, _floated(node, request._replace(options=translated))))
    if drawn:
        _place(app, docname, drawn)


def _place_words(app: Sphinx, docname: str, node: diagram, text: str) -> None:
    """Put a message in place of a diagram that could not be drawn."""
    from . import markdown, printed

    if isinstance(holder := node.parent, nodes.figure):
        words = nodes.paragraph(text, text, classes=["rv-placeholder"])
        latex.spell_out(app, words)
        node.replace_self(words)
        markdown.adapt(app, docname, [holder])
    else:
        # In LaTeX, a listing's caption goes to the next code block, whichever that is.
        block = nodes.literal_block(text, text, language="text", classes=["rv-placeholder"])
        printed.fill_code_wrapper(app, docname, node, [block])


class _Drawn(NamedTuple):
    node: diagram
    finished: Finished
    #: With the options as this build has them.
    request: DiagramRequest


def _place(app: Sphinx, docname: str, drawn: list[_Drawn]) -> None:
    from .tables import link_rows

    is_html = build_of(app).target == "html"
    page = [(each.finished, each.request.options.get("step", "")) for each in drawn]
    rows, anchors = link_rows(page if is_html else [])
    for index, each in enumerate(drawn):
        is_figure = isinstance(each.node.parent, nodes.figure)
        if is_html and is_figure and each.finished.drawing.has_pictures:
            _place_viewer(app, docname, each, f"rv{index + 1}", anchors[index])
            continue
        # It is slow to import, and a site with viewers alone never needs it.
        from . import printed

        if not is_figure:
            printed.place_code(app, docname, each.node, each.finished)
        elif is_html:
            printed.place_tables_and_code(each.node, each.finished, rows[index])
        elif build_of(app).target == "text":
            printed.place_listing(*each)
        else:
            printed.place_images(app, docname, *each)


def _floated(node: diagram, request: DiagramRequest) -> DiagramRequest:
    """The request, with its width moved to the figure if text flows round that figure."""
    options = request.options
    if "width" not in options or options.get("align") not in ("left", "right"):
        return request
    node.parent["width"] = scaled_width("", options["width"], options.get("scale", 100))
    return request._replace(options=options | {"width": "100%", "scale": 100})


def _place_viewer(
    app: Sphinx, docname: str, drawn: _Drawn, prefix: str, anchors: Mapping[str, Sequence[int]]
) -> None:
    from ...render.html.viewer import to_html_and_files

    node, finished, request = drawn
    # One page of all has the diagrams of every page, and their links start from it already.
    linked_from = request.docname if app.builder.name == "singlehtml" else docname
    page = "" if app.builder.name == "singlehtml" else app.builder.get_target_uri(docname)
    html, files = to_html_and_files(
        finished.drawing,
        prefix,
        build_of(app).links.get(linked_from, {}),
        folder=relative_uri(page, _FILES),
        targets=anchors,
        figure_width=node.parent.get("width", ""),
        **html_options(request.options),
    )
    _write(Path(app.outdir, _FILES), files)
    build_of(app).files.update(files)
    node.replace_self(viewer(html=html))


def _write(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        path, data = folder / name, text.encode()
        if not path.is_file() or path.read_bytes() != data:
            write_atomically(path, data)


def _delete_unused_files(app: Sphinx, error: Exception | None) -> None:
    if error is None and (build := build_of(app)).written and build.written.has_pages:
        suffix = getattr(app.builder, "out_suffix", ".html")
        delete_unused(Path(app.outdir, _FILES), Path(app.outdir), suffix, build.files)


def _open_notebook_outputs(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Replace each output of ``show()`` in a notebook page, as of myst-nb, with its viewer.

    The page then needs no script to open the output.
    """
    if app.builder.format != "html":
        return
    for node in list(doctree.findall(nodes.raw)):
        if node.get("format") == "html" and (contents := opened(node.astext())):
            live, image = contents
            node.replace_self(viewer(html=live if build_of(app).target == "html" else image))


def _copy_assets(app: Sphinx, env: BuildEnvironment) -> None:
    """Writes the script and style sheet. Sphinx needs their checksums before it writes a page."""
    if build_of(app).target == "html" and any(page.requests for page in pages(env).values()):
        _write(Path(app.outdir, "_static"), assets())


def _link_assets(
    app: Sphinx, pagename: str, template: str, context: object, doctree: nodes.document | None
) -> None:
    if doctree is not None and doctree.get("relayviz_assets") and build_of(app).target == "html":
        app.add_css_file("relayviz.css")
        app.add_js_file("relayviz.js", loading_method="defer")


def setup(app: Sphinx) -> None:
    app.add_node(viewer, html=(_visit_viewer, None))
    latex.setup(app)
    app.connect("env-updated", _copy_assets)
    app.connect("doctree-resolved", _fill, priority=700)  # after todolist and ifconfig
    app.connect("doctree-resolved", _open_notebook_outputs)
    app.connect("html-page-context", _link_assets)
    app.connect("build-finished", _delete_unused_files)
