"""The sphinx-gallery scraper. It saves each graph and writes our directive on that file.

So the page holds no picture, and whichever builder reads it later draws its own.
"""

import atexit
import os
import re
import sys
import traceback
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from .. import saved
from ..cache.atomic import write_atomically
from ..errors import RelayvizError
from ..render.layout.engine import Engine
from .figure import Figure
from .run import current_run

#: The comment above each directive, from which warnings get the line of the call.
CALL = re.compile(r"\.\. DRAWN BY show\(\) AT LINE (\d+)")


class _Held(NamedTuple):
    figure: Figure
    #: The globals of the script that was running, and the line that it was at.
    script: dict[str, Any]
    line: int | None


_held: list[_Held] = []


def hold(figure: Figure) -> None:
    """Keep it until the cell ends."""
    script = vars(sys.modules["__main__"])
    lines = (
        line for frame, line in traceback.walk_stack(sys._getframe()) if frame.f_globals is script
    )
    _held.append(_Held(figure, script, next(lines, None)))


def scrape(block: Any, block_vars: Mapping[str, Any], gallery_conf: Mapping[str, Any]) -> str:
    """The reST for the diagrams of the cell that has just run."""
    if (run := current_run()) is None:
        raise RelayvizError(
            "'sphinxcontrib_relayviz' is among the image_scrapers in conf.py, so it must be among "
            "the extensions too"
        )
    # A script that deferred its figures to the very end has left them behind.
    ours = [each for each in _held if each.script is block_vars["example_globals"]]
    _held.clear()
    parts = []
    for figure, _, line in ours:
        from .thumbnail import thumbnail

        # Each takes a number, so that sphinx_gallery_thumbnail_number counts it like a plot.
        image = Path(next(block_vars["image_path_iterator"]))
        _save_image(image, thumbnail(figure, _engine(run.dot, run.layout_timeout)))
        graph = image.with_suffix(".json")
        write_atomically(graph, saved.dumps(figure.series).encode())
        path = Path(os.path.relpath(graph, gallery_conf["src_dir"])).as_posix()
        parts.append(f"\n.. DRAWN BY show() AT LINE {line or block[2]}\n")
        parts.append(directive(f"/{path}", figure.options))
    return "".join(parts)


def directive(path: str, options: Mapping[str, Any]) -> str:
    fields = "".join(f"   :{name}: {value}\n" for name, value in options.items())
    return f"\n.. relay-graph:: {path}\n{fields}\n"


def _save_image(png: Path, svg: str) -> None:
    # The gallery prefers a PNG, such as the blank that a build with execution off has left.
    png.unlink(missing_ok=True)
    (png.parent / "thumb" / f"{png.stem.rpartition('_')[0]}_thumb.png").unlink(missing_ok=True)
    write_atomically(png.with_suffix(".svg"), svg.encode())


@cache
def _engine(dot: str | None, timeout: float) -> Engine:
    engine = Engine(dot, timeout)
    atexit.register(engine.close)
    return engine
