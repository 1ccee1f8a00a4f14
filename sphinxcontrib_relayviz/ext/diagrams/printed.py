"""A diagram as ordinary nodes, where there is no viewer: images or listings, tables and code."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from ...render.paper.pages import BLOCK_SCALE, PICTURE_SCALE
from ...render.paper.sections import PrintedBlock, Section, sections
from ...render.parts import Chart, Code, Legend, Note, Picture, Table
from ...render.svg.markup import scaled_width
from ...render.text.whole import described, section_listing
from . import latex, markdown
from .directive import diagram
from .drawings import Finished
from .images import SectionImages
from .requests import DiagramRequest
from .tables import latex_columns, table_node

_NO_IMAGES = SectionImages({}, [])


def place_listing(node: diagram, finished: Finished, request: DiagramRequest) -> None:
    """Puts a diagram in its page as listings, for a builder that takes no images."""
    writer, parts = _Writer({}), list[nodes.Element]()
    found = sections(finished.drawing, request.options.get("blocks", "auto"))
    for section in described(finished.drawing, found):
        if all(isinstance(part, Table | Note) for part in section.top) and not section.blocks:
            parts += [*writer.top(section), *_remark(section.note)]
        else:
            parts.append(_literal(section_listing(section), "text"))
        parts += writer.code(section.code)
    node.replace_self(_together(*parts))


def place_tables_and_code(node: diagram, finished: Finished, prefixes: Mapping[int, str]) -> None:
    """Puts a diagram that has no pictures in its web page. ``prefixes`` are from ``link_rows``."""
    writer, parts = _Writer({}), list[nodes.Element]()
    for index, section in enumerate(sections(finished.drawing, "all")):
        parts += [*writer.top(section, prefix=prefixes.get(index, "")), *writer.code(section.code)]
    node.replace_self(_together(*parts))


def place_code(app: Sphinx, docname: str, node: diagram, finished: Finished) -> None:
    """Puts ``view: text`` in its page as ordinary code blocks, in any builder."""
    writer, parts = _Writer({}, app.builder.format == "latex"), list[nodes.Element]()
    # A builder that takes images has its sections already, with their code cut to fit a book.
    in_book = [section for section, _ in finished.sections]
    for section in in_book or sections(finished.drawing, "all"):
        parts += [*writer.top(section), *writer.code(section.code)]
    fill_code_wrapper(app, docname, node, parts)


def fill_code_wrapper(app: Sphinx, docname: str, node: diagram, parts: list[nodes.Element]) -> None:
    """Puts the parts where ``view: text`` stands. Without a caption, no wrapper is left."""
    wrapper = node.parent
    for part in parts:
        latex.spell_out(app, part)
    if wrapper.next_node(nodes.caption):
        wrapper[1:] = parts
        markdown.adapt(app, docname, [wrapper])
        return
    named = next((each for each in parts if isinstance(each, nodes.literal_block)), parts[0])
    named.update_basic_atts(wrapper)
    wrapper.parent.replace(wrapper, parts)


def place_images(
    app: Sphinx, docname: str, node: diagram, finished: Finished, request: DiagramRequest
) -> None:
    """Put a diagram in its page as images: the first in its own figure, and the rest after it."""
    for path in (path for _, images in finished.sections for path in images.paths()):
        app.env.images.add_file(request.docname, str(path))
    is_latex = app.builder.format == "latex"
    writer = _Writer({"alt": finished.drawing.alt, **request.options}, is_latex)
    figure, whole = node.parent, list[nodes.Element]()
    for index, (section, images) in enumerate(finished.sections):
        top = list(writer.top(section, images))
        rest = [*writer.blocks(section.blocks, images.blocks), *_remark(section.note)]
        rest += writer.code(section.code)
        # No page can end inside a figure.
        fits_a_figure = bool(images.top) and not (is_latex and _may_be_long(section))
        if index:
            whole += [nodes.figure("", _together(*top), align="center")] if fits_a_figure else top
        elif fits_a_figure or not is_latex:
            node.replace_self(_together(*top) if top else _together(*rest))
            whole, rest = [figure], rest if top else []
        else:
            figure.remove(node)
            whole, rest = [*top, *rest, figure], []
        whole += rest
    caption = figure.next_node(nodes.caption)
    for part in (*whole, *figure.children):
        if part is not figure and part is not caption and isinstance(part, nodes.Element):
            latex.spell_out(app, part)
    parent, at = figure.parent, figure.parent.index(figure)
    parent[at : at + 1] = [latex.unfloated("", *whole)] if is_latex else whole
    markdown.adapt(app, docname, whole)


def _may_be_long(section: Section) -> bool:
    """Whether the parts above a section's blocks may be longer than a page."""
    charts = [part for part in section.top if isinstance(part, Chart)]
    return len(charts) > 1 or any(isinstance(part, Table) for part in section.top)


class _Writer:
    """Makes the nodes of a section's parts. Only LaTeX's have raw code among them."""

    def __init__(self, options: Mapping[str, Any], is_latex: bool = False) -> None:
        self._is_latex = is_latex
        self._alt, self._width = options.get("alt", ""), options.get("width", "")
        self._scale: int = options.get("scale", 100)

    def top(
        self, section: Section, images: SectionImages = _NO_IMAGES, prefix: str = ""
    ) -> Iterator[nodes.Element]:
        """The headings, and the parts that stand above the blocks and the code."""
        if self._is_latex and images.top and not _may_be_long(section):
            yield latex.raw(latex.ROOM_FOR_CAPTION)
        elif self._is_latex and section.headings and (section.top or section.code):
            yield latex.raw(latex.KEEP_WITH_NEXT)
        for words in section.headings:
            yield nodes.paragraph("", "", nodes.strong(words, words))
        for are_charts, run in groupby(enumerate(section.top), lambda at: type(at[1]) is Chart):
            parts = list(run)
            if are_charts:
                charts = [(part, images.top[at]) for at, part in parts if isinstance(part, Chart)]
                yield self._charts(charts)
                continue
            for at, part in parts:
                match part:
                    case Picture():
                        yield _image(images.top[at], self._alt, self._width, self._scale)
                    case Legend():
                        words = ", ".join(words for _, words in part.keys)
                        yield nodes.paragraph("", "", _image(images.top[at], words, "", 100))
                    case Table():
                        yield from self._table(part, prefix)
                    case Note():
                        yield nodes.paragraph(part.text, part.text)

    def _charts(self, charts: Sequence[tuple[Chart, Path]]) -> nodes.Element:
        if len(charts) == 1:
            return _image(charts[0][1], self._alt, self._width, self._scale)
        images = [_image(path, chart.alt, "", self._scale) for chart, path in charts]
        if self._is_latex:
            return latex.in_rows(images)
        return nodes.paragraph("", "", *(n for image in images for n in (image, nodes.Text(" "))))

    def _table(self, table: Table, prefix: str) -> list[nodes.Element]:
        node = table_node(table, prefix)
        return latex.in_small_type(latex_columns(table), node) if self._is_latex else [node]

    def blocks(self, blocks: Sequence[PrintedBlock], paths: list[Path]) -> Iterator[nodes.Element]:
        titled = [(block.title, path) for block, path in zip(blocks, paths, strict=True)]
        on_paper = round(self._scale * BLOCK_SCALE)
        if self._is_latex and titled:
            yield latex.in_rows(_file(path, title, scale=on_paper) for title, path in titled)
            return
        for title, path in titled:
            if path.suffix == ".pdf":  # It has its own title, so that several can stand in a row.
                yield nodes.figure("", _file(path, title, scale=on_paper), align="center")
            else:
                parts = nodes.paragraph(title, title), _image(path, title, "", self._scale)
                yield nodes.figure("", _together(*parts), align="center")

    def code(self, blocks: Sequence[Code]) -> Iterator[nodes.Element]:
        for index, code in enumerate(blocks):
            if code.title and self._is_latex and index:
                yield latex.raw(latex.KEEP_WITH_NEXT)
            if code.title:
                yield nodes.paragraph("", "", nodes.literal(code.title, code.title))
            block = _literal(code.text, code.language)
            yield from latex.in_small_type(block) if self._is_latex else [block]
            yield from _remark(code.note)


def _together(*parts: nodes.Element) -> nodes.Element:
    """One node that holds all the parts. Docutils takes a figure's second child for its caption."""
    return parts[0] if len(parts) == 1 else nodes.container("", *parts)


def _remark(text: str) -> Iterator[nodes.Element]:
    if text:
        yield nodes.paragraph("", "", nodes.emphasis(text, text))


def _literal(text: str, language: str) -> nodes.literal_block:
    # Without `force`, Sphinx would warn of an excerpt that its lexer cannot parse.
    return nodes.literal_block(text, text, language=language, force=True)


def _image(path: Path, alt: str, width: str, scale: int) -> nodes.image:
    if path.suffix == ".pdf" and not width:
        return _file(path, alt, scale=round(scale * PICTURE_SCALE))
    if not width and (scale == 100 or path.suffix != ".svg"):
        return _file(path, alt, **({} if scale == 100 else {"scale": scale}))
    svg = "" if width else path.read_text("utf-8")
    return _file(path, alt, width=scaled_width(svg, width, scale))


def _file(path: Path, alt: str, **size: Any) -> nodes.image:
    return nodes.image(uri=str(path), candidates={"*": str(path)}, alt=alt, **size)
