"""The sphinx-gallery scraper. It saves each graph, and writes a directive that names that file.

The generated page therefore holds no picture, and each builder draws its own from the graph.
"""

import atexit
import linecache
import logging
import os
import re
import sys
import traceback
from collections.abc import Iterator, Mapping, MutableMapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from .. import saved
from ..cache.atomic import write_atomically
from ..errors import RelayvizError
from ..options import READ_OPTIONS, VIEW_OPTIONS
from ..render.layout.engine import Engine
from ..render.text.terminal import printable_lines
from .figure import Figure
from .run import CAPTURING, GalleryRun, current_run
from .sequence import Shown, content

#: The comment above each directive, from which warnings get the line of the call.
CALL = re.compile(r"\.\. DRAWN BY (?:TVM's )?show\(\) AT LINE (\d+)")
#: The same for a call of TVM's own ``show``, with its directive.
CAPTURED = re.compile(r"^\.\. DRAWN BY TVM's show\(\) .*\n\n.*\n(?: +:.*\n)*", re.MULTILINE)
#: The options that are used up once the graph is saved. A directive that draws the saved graph
#: would refuse them.
OPTIONS_FOR_CODE = READ_OPTIONS.keys() - VIEW_OPTIONS.keys()

# Sphinx shows what is logged under its name.
_logger = logging.getLogger(f"sphinx.{__name__}")


class _Held(NamedTuple):
    #: The figure, or the reason why a captured call could not be drawn.
    figure: Figure | RelayvizError
    is_captured: bool
    #: The globals of the script that was running, and the line that it was at.
    script: dict[str, Any]
    line: int | None


_held: list[_Held] = []


def hold(figure: Figure | RelayvizError, is_captured: bool = False) -> None:
    """Keep a figure for ``scrape``, which runs when the cell ends."""
    script = vars(sys.modules["__main__"])
    lines = (
        line for frame, line in traceback.walk_stack(sys._getframe()) if frame.f_globals is script
    )
    _held.append(_Held(figure, is_captured, script, next(lines, None)))


def scrape(
    block: Any, block_vars: MutableMapping[str, Any], gallery_conf: Mapping[str, Any]
) -> str:
    """The reST for the diagrams of the cell that has just run."""
    if (run := current_run()) is None:
        raise RelayvizError(
            "'sphinxcontrib_relayviz' is among the image_scrapers in conf.py, so it must be among "
            "the extensions too"
        )
    # A script that deferred its figures to the very end has left them behind.
    ours = [each for each in _held if each.script is block_vars["example_globals"]]
    _held.clear()
    parts = [f"\n{CAPTURING}\n\n"] if run.captures else []
    if ours:
        parts.append(f"\n{run.reading_comment()}\n")
    for figure, is_captured, line in _figures(ours, block_vars["src_file"], block[2]):
        figure = _in_sequence(figure, is_captured, block_vars, run)
        graph = (_name_captured if is_captured else _name)(figure, block_vars, run)
        write_atomically(graph, saved.dumps(figure.series).encode())
        path = Path(os.path.relpath(graph, gallery_conf["src_dir"])).as_posix()
        whose = "TVM's " if is_captured else ""
        parts.append(f"\n.. DRAWN BY {whose}show() AT LINE {line}\n")
        options = {k: v for k, v in figure.options.items() if k not in OPTIONS_FOR_CODE}
        parts.append(directive(f"/{path}", options))
    return "".join(parts)


def _figures(held: list[_Held], script: str, start: int) -> Iterator[tuple[Figure, bool, int]]:
    """Each figure to draw, with whether it was captured, and its line in the script.

    ``start`` is the cell's first line. A captured program is left out if ``show()`` drew it too.
    """
    asked = [e.figure for e in held if isinstance(e.figure, Figure) and not e.is_captured]
    drawn = [content(step.graph) for figure in asked for step in figure.series]
    for figure, is_captured, _, line in held:
        line = line or start
        if isinstance(figure, RelayvizError):
            message = printable_lines(f"relayviz_capture_show: {figure}")
            about = {"type": "relayviz", "subtype": "exec", "location": f"{script}:{line}"}
            _logger.warning("%s", message, extra=about)
        elif not is_captured:
            yield figure, False, line
        elif content(figure.series[0].graph) not in drawn:
            # The cell has printed the text. Its diagrams stand together, and need telling apart.
            call = linecache.getline(os.fspath(script), line).partition("#")[0].strip()
            is_named = len(held) > 1 and call and "`" not in call
            options = {"ir": False} | ({"caption": f"``{call}``"} if is_named else {})
            yield figure._replace(options=options), True, line


def _in_sequence(
    figure: Figure, is_captured: bool, block_vars: MutableMapping[str, Any], run: GalleryRun
) -> Figure:
    """The figure as it should be drawn after those that the tutorial has shown so far."""
    shown: Shown = block_vars.setdefault("relayviz_shown", Shown())
    figure, suggested = shown.add(figure, is_captured)
    if "view" in {**run.defaults, **figure.options}:
        return figure
    return figure._replace(options={**suggested, **figure.options})


def _name(figure: Figure, block_vars: MutableMapping[str, Any], run: GalleryRun) -> Path:
    """The file for the graph of a ``show()``. Also saves its thumbnail.

    It takes an image number, so ``sphinx_gallery_thumbnail_number`` counts it like a plot.
    """
    image = Path(next(block_vars["image_path_iterator"]))
    _save_thumbnail(image, figure, run)
    return image.with_suffix(".json")


def _name_captured(figure: Figure, block_vars: MutableMapping[str, Any], run: GalleryRun) -> Path:
    """The file for a captured graph.

    It takes no image number, so the tutorial's plots keep theirs. The first such graph is the
    thumbnail, unless there is a plot.
    """
    images = block_vars["image_path_iterator"]
    first = Path(images.image_path.format(1))
    count = block_vars["relayviz_captured"] = block_vars.get("relayviz_captured", 0) + 1
    if count == 1 and not len(images):
        _save_thumbnail(first, figure, run)
    return first.with_name(f"{first.stem.rpartition('_')[0]}.shown{count}.json")


def directive(path: str, options: Mapping[str, Any]) -> str:
    fields = "".join(f"   :{name}: {value}\n" for name, value in options.items())
    return f"\n.. relay-graph:: {path}\n{fields}\n"


def _save_thumbnail(png: Path, figure: Figure, run: GalleryRun) -> None:
    from .thumbnail import thumbnail

    svg = thumbnail(figure, _engine(run.dot, run.layout_timeout))
    # The gallery prefers a PNG, such as the blank that a build with execution off has left.
    png.unlink(missing_ok=True)
    (png.parent / "thumb" / f"{png.stem.rpartition('_')[0]}_thumb.png").unlink(missing_ok=True)
    write_atomically(png.with_suffix(".svg"), svg.encode())


@cache
def _engine(dot: str | None, timeout: float) -> Engine:
    engine = Engine(dot, timeout)
    atexit.register(engine.close)
    return engine
