"""The form in which each builder takes a diagram."""

from typing import NamedTuple

from sphinx.builders import Builder

from ...render.drawing import Target

_IMAGE_FORMATS = {"image/svg+xml": "svg", "application/pdf": "pdf", "image/png": "png"}


class Output(NamedTuple):
    target: Target
    #: The format of its image files: ``svg``, ``pdf`` or ``png``. Empty if it takes none.
    image_format: str = ""


def output_of(builder: Builder) -> Output:
    """What a builder gets: the viewer for web pages, else images if it takes any, else text."""
    formats = [_IMAGE_FORMATS[t] for t in builder.supported_image_types if t in _IMAGE_FORMATS]
    if builder.format == "html" and "svg" in formats and not builder.name.startswith("epub"):
        return Output("html")
    # sphinx-markdown-builder links to any image, and lists no types.
    if builder.format == "markdown":
        return Output("svg", "svg")
    # Texinfo takes images, but its Info files are read in a terminal.
    if not formats or builder.format == "texinfo":
        return Output("text")
    return Output("svg", formats[0])
