"""``relayviz_manifest``: an HTML build also writes what ``relayviz diff`` needs."""

from collections.abc import Iterator
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.util import logging

from ..cache.atomic import write_atomically
from ..cache.keys import key_of
from ..options import VIEW_OPTIONS
from ..review.manifest import FILE_NAME, Diagram, Manifest, line_hashes
from ..runner.installs import readers_stamp
from ..runner.jobs import Success
from .diagrams.build import Build, build_of
from .diagrams.conditions import excluding
from .diagrams.origins import shown_at
from .diagrams.requests import DiagramRequest, pages

logger = logging.getLogger(__name__)


def _write(app: Sphinx, error: Exception | None) -> None:
    if error or (build := build_of(app)).target != "html":
        return
    path = Path(app.outdir, FILE_NAME)
    try:
        if build.settings.manifest:
            write_atomically(path, _manifest(app, build).dumps().encode())
        else:
            path.unlink(missing_ok=True)  # It would describe an earlier build.
    except OSError as fault:
        logger.warning("cannot write %s: %s", path, fault.strerror, type="relayviz", subtype="exec")


def _manifest(app: Sphinx, build: Build) -> Manifest:
    diagrams, graphs = [], {}
    for docname, page in sorted(pages(app.env).items()):
        shown = (
            request
            for request in page.requests
            if not request.options.get("no-graph") and not excluding(app, request.conditions)
        )
        for number, request in enumerate(shown, 1):
            outcome, failure = build.outcomes.get(request.key), build.failures.get(request.key, "")
            graph = origin = ""
            if isinstance(outcome, Success) and not failure:
                graph, origin = key_of(outcome.saved), outcome.origin
                graphs[graph] = outcome.saved
            options = {k: v for k, v in request.options.items() if k in VIEW_OPTIONS}
            name, code = request.options.get("name", ""), line_hashes(_code(request))
            diagrams.append(Diagram(docname, number, name, code, options, graph, origin, failure))
    return Manifest(readers_stamp(), diagrams, graphs)


def _code(request: DiagramRequest) -> Iterator[str]:
    # A gallery numbers the files that show() saves, so inserting a diagram renames those below it.
    if request.argument and shown_at(request) is None:
        yield request.argument
    yield from request.code.splitlines()
    for option in ("var", "compare", "passes"):
        if option in request.options:
            yield f"{option} {request.options[option]}"


def setup(app: Sphinx) -> None:
    app.connect("build-finished", _write)
