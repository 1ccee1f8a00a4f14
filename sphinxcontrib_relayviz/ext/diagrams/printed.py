"""A diagram as ordinary nodes, where there is no viewer: images or listings, tables and code."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from ...render.paper.pages import BLOCK_SCALE, PICTURE_SCALE
from ...render.paper.sections import PrintedBlock, Section, sections
from ...render.svg.markup import scaled_width
from ...render.text.whole import described, section_listing
from . import latex
from .directive import diagram
from .drawings import Finished
from .images import SectionImages
from .requests import DiagramRequest
from .tables import table_nodes


def place_listing(node: diagram, finished: Finished, request: DiagramRequest) -> None:
    parts: list[nodes.Element] = []
    found = sections(finished.drawing, request.options.get("blocks", "auto"))
    for section in described(finished.drawing, found):
        if section.costs.rows:
            parts += [*_headings(section), *_table(section)]
        else:
            parts.append(_literal(section_listing(section), "text"))
        parts += _code(section, on_paper=False)
    node.replace_self(_together(*parts))


def place_tables(node: diagram, finished: Finished, prefixes: Mapping[int, str]) -> None:
    """For ``view: table`` in HTML. ``prefixes`` are from ``link_rows``."""
    parts: list[nodes.Element] = []
    for index, section in enumerate(sections(finished.drawing, "all")):
        table = _table(section, prefixes.get(index, ""))
        parts += [*_headings(section), *table, *_code(section, on_paper=False)]
    node.replace_self(_together(*parts))


def place_images(app: Sphinx, node: diagram, finished: Finished, request: DiagramRequest) -> None:
    """The first picture goes in the diagram's own figure, and all else follows that."""
    for path in (path for _, images in finished.sections for path in images.paths()):
        app.env.images.add_file(request.docname, str(path))
    on_paper = app.builder.format == "latex"
    options: dict[str, Any] = {"alt": finished.drawing.alt, **request.options}
    figure, whole = node.parent, list[nodes.Element]()
    for index, (section, images) in enumerate(finished.sections):
        top = list(_top(section, images, options, on_paper))
        if index:
            is_figure = images.picture is not None
            whole += [nodes.figure("", _together(*top), align="center")] if is_figure else top
        elif on_paper and section.costs.rows:
            # No page can end inside a figure, and a table may be long.
            figure.remove(node)
            whole += [*top, figure]
        else:
            node.replace_self(_together(*top))
            whole.append(figure)
        whole += _blocks(section.blocks, images.blocks, options.get("scale", 100), on_paper)
        whole += [*_remark(section.note), *_code(section, on_paper)]
    caption = figure.next_node(nodes.caption)
    for part in (*whole, *figure.children):
        if part is not figure and part is not caption and isinstance(part, nodes.Element):
            latex.spell_out(app, part)
    parent, at = figure.parent, figure.parent.index(figure)
    parent[at : at + 1] = [latex.unfloated("", *whole)] if on_paper else whole


def _together(*parts: nodes.Element) -> nodes.Element:
    """Docutils takes the second child of a figure for its caption."""
    return nodes.container("", *parts) if len(parts) > 1 else parts[0]


def _top(
    section: Section, images: SectionImages, options: Mapping[str, Any], on_paper: bool
) -> Iterator[nodes.Element]:
    """What stays on one page: the headings, the picture, and what stands under it."""
    if on_paper and images.picture:
        yield latex.raw(latex.ROOM_FOR_CAPTION)
    elif on_paper and (section.code or section.costs.rows):
        yield latex.raw(latex.KEEP_WITH_NEXT)
    yield from _headings(section)
    if images.picture is None:
        yield from _table(section)
        return
    scale = options.get("scale", 100)
    yield _image(images.picture, options["alt"], options.get("width", ""), scale, on_paper)
    if images.legend:
        words = ", ".join(words for _, words in section.costs.legend)
        yield nodes.paragraph("", "", _image(images.legend, words, "", 100, on_paper))
    yield from _words(section.costs.totals)


def _headings(section: Section) -> Iterator[nodes.Element]:
    for words in section.headings:
        yield nodes.paragraph("", "", nodes.strong(words, words))
    yield from _words(section.moved)


def _words(text: str) -> Iterator[nodes.Element]:
    if text:
        yield nodes.paragraph(text, text)


def _remark(text: str) -> Iterator[nodes.Element]:
    if text:
        yield nodes.paragraph("", "", nodes.emphasis(text, text))


def _table(section: Section, prefix: str = "") -> Iterator[nodes.Element]:
    if section.costs.rows:
        yield from table_nodes(section.costs, prefix)
        yield from _words(section.costs.totals)


def _blocks(
    blocks: tuple[PrintedBlock, ...], paths: list[Path], scale: int, on_paper: bool
) -> Iterator[nodes.Element]:
    titled = [(block.title, path) for block, path in zip(blocks, paths, strict=True)]
    if on_paper and titled:
        # The PDF has its own title, so that several can stand in a row.
        scale = round(scale * BLOCK_SCALE)
        yield latex.in_rows(_file(path, title, scale=scale) for title, path in titled)
    elif titled:
        for title, path in titled:
            parts = *_words(title), _image(path, title, "", scale, on_paper)
            yield nodes.figure("", _together(*parts), align="center")


def _code(section: Section, on_paper: bool) -> Iterator[nodes.Element]:
    for index, (title, language, text, note) in enumerate(section.code):
        if title:
            yield from [latex.raw(latex.KEEP_WITH_NEXT)] * (on_paper and index > 0)
            yield nodes.paragraph("", "", nodes.literal(title, title))
        yield from latex.in_small_type(_literal(text, language))
        yield from _remark(note)


def _literal(text: str, language: str) -> nodes.literal_block:
    # Forced: an excerpt need not be well formed, and Sphinx would warn of it.
    return nodes.literal_block(text, text, language=language, force=True)


def _image(path: Path, alt: str, width: str, scale: int, on_paper: bool) -> nodes.image:
    if on_paper and not width:
        return _file(path, alt, scale=round(scale * PICTURE_SCALE))
    if not width and (scale == 100 or path.suffix != ".svg"):
        return _file(path, alt, **({} if scale == 100 else {"scale": scale}))
    svg = "" if width else path.read_text("utf-8")
    return _file(path, alt, width=scaled_width(svg, width, scale))


def _file(path: Path, alt: str, **size: Any) -> nodes.image:
    return nodes.image(uri=str(path), candidates={"*": str(path)}, alt=alt, **size)
