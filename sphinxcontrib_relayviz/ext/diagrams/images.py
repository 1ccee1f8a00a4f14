"""A diagram as image files, for LaTeX and EPUB: the first picture, then each block and step."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from ...render.drawing import StepDrawing
from ...render.svg.markup import scaled_width
from .directive import diagram
from .drawings import Finished
from .requests import DiagramRequest

#: Graphviz's points are a browser's pixels, which are 3/4 of a point. Blocks go smaller still.
_PRINT_SCALE, _PRINT_SCALE_OF_BLOCKS = 0.75, 0.6
#: Sphinx shrinks an image to the page's whole height, whatever else its figure holds.
_ROOM_FOR_CAPTION = r"\csname spx@image@maxheight\endcsname=0.85\textheight\relax"
#: Each line is a row of pictures, so a page may end after any of them.
_START_ROWS = r"\begin{center}\clubpenalty=0 \widowpenalty=0 \lineskip=1.5em "


class unfloated(nodes.General, nodes.Element):
    """Figures that LaTeX must keep in their place, because they are read in order."""


def _visit_unfloated(writer: Any, node: unfloated) -> None:
    writer.no_latex_floats += 1
    # A heading allows no break after it, and would push a tall picture off its page.
    writer.body.append("\n\\par\\penalty0\n")


def _depart_unfloated(writer: Any, node: unfloated) -> None:
    writer.no_latex_floats -= 1


def place(app: Sphinx, node: diagram, finished: Finished, request: DiagramRequest) -> None:
    for path in (path for paths in finished.files for path in paths):
        app.env.images.add_file(request.docname, str(path))
    on_paper = app.builder.format == "latex"
    options: dict[str, Any] = {"alt": finished.drawing.alt, **request.options}
    figure, following = node.parent, list[nodes.Element]()
    steps = zip(finished.drawing.steps, finished.files, strict=True)
    for index, (step, paths) in enumerate(steps):
        # In one figure, so that no page ends between a step's heading and its picture.
        parts = [_together(*_heading(step), _image(paths[0], options, on_paper))]
        if on_paper and options.keys() & {"width", "scale"}:
            parts.insert(0, _latex(_ROOM_FOR_CAPTION))
        if index:
            following.append(nodes.figure("", *parts, align="center"))
        else:
            node.replace_self(parts)
        following += _blocks(step, paths, options.get("scale", 100), on_paper)
    if following:
        parent, at = figure.parent, figure.parent.index(figure)
        whole = [figure, *following]
        parent[at : at + 1] = [unfloated("", *whole)] if on_paper else whole


def _together(*parts: nodes.Element) -> nodes.Element:
    """Docutils takes the second child of a figure for its caption."""
    return nodes.container("", *parts) if len(parts) > 1 else parts[0]


def _heading(step: StepDrawing) -> Iterator[nodes.Element]:
    from ...render.text.headings import heading

    # pdflatex has no minus sign in text.
    if words := heading(step).replace("−", "–"):
        yield nodes.paragraph("", "", nodes.strong(words, words))


def _blocks(
    step: StepDrawing, paths: list[Path], scale: int, on_paper: bool
) -> Iterator[nodes.Element]:
    row: list[nodes.Element] = []
    for number, path in enumerate(paths[1:], 1):
        title = f"[{number}] {step.pictures[number].title}"
        if on_paper:
            # The PDF has its own title, so that several can stand in a row.
            image = _file(path, title, scale=round(scale * _PRINT_SCALE_OF_BLOCKS))
            row += [_latex(r"\raisebox{-\height}{"), image, _latex("}\\quad\n")]
        else:
            image = _image(path, {"alt": title, "scale": scale}, on_paper)
            yield nodes.figure("", _together(nodes.paragraph(title, title), image), align="center")
    if row:
        yield nodes.paragraph("", "", _latex(_START_ROWS), *row, _latex(r"\end{center}"))


def _latex(code: str) -> nodes.raw:
    return nodes.raw("", code, format="latex")


def _image(path: Path, options: dict[str, Any], on_paper: bool) -> nodes.image:
    width, scale = options.get("width", ""), options.get("scale", 100)
    if on_paper and not width:
        return _file(path, options["alt"], scale=round(scale * _PRINT_SCALE))
    if not width and scale == 100:
        return _file(path, options["alt"])
    svg = "" if width else path.read_text("utf-8")
    return _file(path, options["alt"], width=scaled_width(svg, width, scale))


def _file(path: Path, alt: str, **size: Any) -> nodes.image:
    return nodes.image(uri=str(path), candidates={"*": str(path)}, alt=alt, **size)


def setup(app: Sphinx) -> None:
    app.add_node(unfloated, latex=(_visit_unfloated, _depart_unfloated))
