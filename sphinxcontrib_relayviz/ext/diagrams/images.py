"""The image files of a drawing, for the builders that take those."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...cache.atomic import write_atomically
from ...cache.keys import key_of
from ...errors import RelayvizError
from ...render.paper.pages import LARGEST_BLOCK, LARGEST_PICTURE, Size, shrinkage
from ...render.paper.sections import Section
from ...render.parts import Chart, Legend, Picture
from ...render.single_page.panels import body_of
from ...render.single_page.svg import titled_svg
from ...render.svg.markup import size_of


class SectionImages(NamedTuple):
    #: By their position in ``Section.top``, the parts that are images.
    top: dict[int, Path]
    blocks: list[Path]

    def paths(self) -> Iterator[Path]:
        return iter((*self.top.values(), *self.blocks))


class ImageFolder(NamedTuple):
    path: Path
    #: ``svg``, ``pdf`` or ``png``. Each is made from a drawing for the target ``svg``.
    format: str
    #: Changes with the code that draws.
    version: str

    def write(self, section: Section) -> SectionImages:
        """Write the image files of a section, and return their paths. Raises RelayvizError.

        A chart's title is part of its image. A block's title is too, in a PDF.
        """
        top = {
            at: self._file(body_of(part, "svg"), part.title if isinstance(part, Chart) else "")
            for at, part in enumerate(section.top)
            if isinstance(part, Picture | Chart | Legend)
        }
        blocks = [
            self._file(body, title if self.format == "pdf" else "", LARGEST_BLOCK)
            for title, body in section.blocks
        ]
        return SectionImages(top, blocks)

    def _file(self, body: str, title: str, largest: Size = LARGEST_PICTURE) -> Path:
        path = self.path / f"relayviz-{key_of(body, title, self.version)[:16]}.{self.format}"
        if not path.is_file():
            data = self._data(titled_svg(body, title), largest)
            try:
                write_atomically(path, data)
            except OSError as error:
                raise RelayvizError(f"cannot write {path}: {error.strerror}") from None
        return path

    def _data(self, svg: str, largest: Size) -> bytes:
        if self.format == "svg":
            return svg.encode()
        # These load a large library, which an HTML or EPUB build does without.
        from ...render.single_page.printed import png_page
        from ...render.svg.convert import to_pdf

        if self.format == "png":
            return png_page(svg, sharpness=1)[0]  # A help viewer shows an image at its own size.
        return to_pdf(svg, shrinkage(size_of(svg), largest))
