"""The image files of a drawing, for the builders that take those."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...cache.atomic import write_atomically
from ...cache.keys import key_of
from ...errors import RelayvizError
from ...render.dot.source import titled_graph
from ...render.layout.engine import Engine
from ...render.paper.grids import legend_grid
from ...render.paper.pages import LARGEST_BLOCK, LARGEST_PICTURE
from ...render.paper.sections import Section

#: A point is a pixel, as in a browser. The size, in inches, is one that any reader of PNG can hold.
_PNG = {"dpi": "72", "size": "100,200"}


class SectionImages(NamedTuple):
    picture: Path | None
    legend: Path | None
    blocks: list[Path]

    def paths(self) -> Iterator[Path]:
        return filter(None, (self.picture, self.legend, *self.blocks))


class ImageFolder(NamedTuple):
    path: Path
    #: ``svg``, of a drawing for that target; ``pdf`` or ``png``, of one for ``dot``.
    format: str
    engine: Engine
    #: Changes with the code that draws.
    version: str

    def write(self, section: Section) -> SectionImages:
        """Raises RelayvizError."""
        picture = self._file(section.picture) if section.picture else None
        has_legend = picture and section.costs.legend
        legend = self._file(legend_grid(section.costs).body(self.format)) if has_legend else None
        blocks = [self._file(body, title) for title, body in section.blocks]
        return SectionImages(picture, legend, blocks)

    def _file(self, body: str, title: str = "") -> Path:
        name = key_of(body, title * (self.format == "pdf"), self.engine.version, self.version)[:16]
        path = self.path / f"relayviz-{name}.{self.format}"
        if not path.is_file():
            try:
                write_atomically(path, self._data(body, title))
            except OSError as error:
                raise RelayvizError(f"cannot write {path}: {error.strerror}") from None
        return path

    def _data(self, body: str, title: str) -> bytes:
        if self.format == "svg":
            return body.encode()
        if self.format == "png":
            return self.engine.run(titled_graph(body, [], **_PNG), "png")
        size = ",".join(
            f"{each / 72:.2f}" for each in (LARGEST_BLOCK if title else LARGEST_PICTURE)
        )
        return self.engine.run(titled_graph(body, [title], margin="0", size=size), "pdf")
