"""Puts each finished diagram into its page, in the form that the builder needs."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from .build import Absent, build_of
from .directive import diagram
from .drawings import Finished
from .requests import Request, pages

_ASSETS = ("relayviz.css", "relayviz.js")
#: Graphviz's points are a browser's pixels, which are 3/4 of a point. Blocks go smaller still.
_PRINT_SCALE, _PRINT_SCALE_OF_BLOCKS = 0.75, 0.6


class viewer(nodes.General, nodes.Element):
    """Finished HTML. Not a ``raw`` node, whose every word would go into the search index."""


class unfloated(nodes.General, nodes.Element):
    """A figure that LaTeX must keep in its place, because more pictures follow it."""


def _visit_viewer(writer: Any, node: viewer) -> None:
    writer.body.append(node["html"])
    raise nodes.SkipNode


def _visit_unfloated(writer: Any, node: unfloated) -> None:
    writer.no_latex_floats += 1


def _depart_unfloated(writer: Any, node: unfloated) -> None:
    writer.no_latex_floats -= 1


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
            _as_viewer(node, result, known[page].requests[serial], number, build.links[page])
        elif build.target == "text":
            _as_listing(node, result)
        else:
            _as_images(app, node, result, known[page].requests[serial])
        doctree["relayviz_assets"] = True


def _as_viewer(
    node: diagram, finished: Finished, request: Request, number: int, links: dict[str, str]
) -> None:
    from ..render.html import to_html

    sizing = {
        name: request.options[name] for name in ("alt", "width", "scale") if name in request.options
    }
    node.replace_self(viewer(html=to_html(finished.drawing, f"rv{number}", links, **sizing)))


def _as_listing(node: diagram, finished: Finished) -> None:
    from ..render.headings import listing

    text = listing(finished.drawing)
    node.replace_self(nodes.literal_block(text, text, language="text"))


def _as_images(app: Sphinx, node: diagram, finished: Finished, request: Request) -> None:
    """The first picture goes in the figure, and each block and later step after it."""
    from ..render.headings import heading

    figure, options, on_paper = node.parent, request.options, app.builder.format == "latex"

    def image(path: Path, alt: str, is_block: bool) -> nodes.image:
        app.env.images.add_file(request.docname, str(path))
        made = nodes.image(uri=str(path), candidates={"*": str(path)}, alt=alt)
        if "width" in options and not is_block:
            made["width"] = options["width"]
        natural = _PRINT_SCALE_OF_BLOCKS if is_block else _PRINT_SCALE
        scale = options.get("scale", 100) * (natural if on_paper and "width" not in made else 1)
        if on_paper:
            made["scale"] = round(scale)
        elif scale != 100:
            made.setdefault(
                "width", path.read_text("utf-8").partition(' width="')[2].partition('"')[0]
            )
            number = made["width"].rstrip("%abcdefghijklmnopqrstuvwxyz")
            made["width"] = f"{float(number) * scale / 100:g}{made['width'][len(number) :] or 'px'}"
        return made

    def parts() -> Iterator[nodes.Element]:
        for sheet, files in zip(finished.drawing.sheets, finished.files, strict=True):
            if words := heading(sheet):
                yield nodes.paragraph("", "", nodes.strong(words, words))
            yield image(files[0], options.get("alt", finished.drawing.alt), is_block=False)
            row = nodes.paragraph()
            for number, (picture, path) in enumerate(zip(sheet.pictures, files, strict=True)):
                title = f"[{number}] {picture.title}"
                if number and on_paper:
                    row.extend([image(path, title, is_block=True), nodes.Text(" ")])
                elif number:
                    yield nodes.paragraph(title, title)
                    yield image(path, title, is_block=True)
            if row.children:
                yield row

    every = list(parts())
    first = next(index for index, part in enumerate(every) if isinstance(part, nodes.image))
    node.replace_self(every[first])
    before, after = every[:first], every[first + 1 :]
    for part in after:
        if isinstance(part, nodes.image):
            part["align"] = "center"
    if before or after:
        parent, place = figure.parent, figure.parent.index(figure)
        parent[place : place + 1] = [*before, unfloated("", figure) if on_paper else figure, *after]


def _copy_assets(app: Sphinx, env: BuildEnvironment) -> None:
    """Before any page is written, since Sphinx puts their checksums into its links."""
    if build_of(app).target == "html" and any(page.requests for page in pages(env).values()):
        folder = Path(app.outdir, "_static")
        folder.mkdir(parents=True, exist_ok=True)
        for name in _ASSETS:
            data = (Path(__file__).parent.parent / "static" / name).read_bytes()
            if not (folder / name).is_file() or (folder / name).read_bytes() != data:
                (folder / name).write_bytes(data)


def _link_assets(
    app: Sphinx, pagename: str, template: str, context: object, doctree: nodes.document | None
) -> None:
    if doctree is not None and doctree.get("relayviz_assets") and build_of(app).target == "html":
        app.add_css_file(_ASSETS[0])
        app.add_js_file(_ASSETS[1], loading_method="defer")


def setup(app: Sphinx) -> None:
    app.add_node(viewer, html=(_visit_viewer, None))
    app.add_node(unfloated, latex=(_visit_unfloated, _depart_unfloated))
    app.connect("env-updated", _copy_assets)
    app.connect("doctree-resolved", _fill)
    app.connect("html-page-context", _link_assets)
