"""Sphinx's side of ``show()``: it announces the gallery's run, and looks after the pages."""

import ast
import os
import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from ...display import run
from ...errors import Diagnostic, RelayvizError
from ...options import parse
from ..config import Settings
from ..diagrams.origins import script_of, shown_at
from ..diagrams.requests import DiagramRequest, pages
from .capture import has_scraper

#: Stands for the saved graph of a tutorial that was not run. There is no such file.
_NOT_RUN = "sphx_glr_not_run.json"
_CELL = re.compile(
    r"^\.\. GENERATED FROM PYTHON SOURCE LINES.*\n\s*\.\. code-block:: Python\n"
    r"(?: +:.*\n)*(?P<code>(?:(?:[ \t].*)?\n)+)",
    re.MULTILINE,
)


def was_not_run(request: DiagramRequest) -> bool:
    """Whether the request is a placeholder for a diagram of a tutorial that was not run."""
    return os.path.basename(request.path) == _NOT_RUN


def explain(app: Sphinx, request: DiagramRequest, fault: Diagnostic) -> Diagnostic:
    """The fault, with advice to run the tutorial again if ``show()`` saved the request's file."""
    if not request.path or shown_at(request) is None:
        return fault
    # The gallery hashes the script alone, so it will not notice by itself.
    checksum = Path(app.env.doc2path(request.docname)).with_suffix(".py.md5")
    if not os.path.exists(request.path):
        fault = fault._replace(message=f"the graph that show() saved as {request.path} is missing")
    again = "build where the gallery can run this tutorial"
    return fault._replace(remedy=f"To make it again, delete {checksum} and {again}.")


def _announce(app: Sphinx) -> None:
    if gallery := getattr(app.config, "sphinx_gallery_conf", None):
        settings = Settings.of(app)
        defaults, _ = parse(app.config.relayviz_options, "show")
        timeout, captures = settings.layout_timeout, settings.capture_show
        run.begin(run.GalleryRun(has_scraper(gallery), settings.dot, timeout, defaults, captures))


def _drop_defaults_for_code(app: Sphinx, doctree: nodes.document) -> None:
    """Remove from ``show()``'s directives the project's defaults that only apply to code.

    Those directives draw a saved graph, and would refuse an option such as ``passes``.
    """
    page = pages(app.env).get(app.env.docname)
    for request in page.requests if page else ():
        if os.path.basename(request.path).startswith("sphx_glr_") and shown_at(request):
            from ...display.scraper import OPTIONS_FOR_CODE

            for name in OPTIONS_FOR_CODE:
                request.options.pop(name, None)


def _keep_names(app: Sphinx, docname: str, source: list[str]) -> None:
    """Add a placeholder for each named ``show()`` of a tutorial that was not run.

    References to those names then still resolve.
    """
    if "show(" not in source[0] or not script_of(app, app.env.doc2path(docname)):
        return
    from ...display.scraper import CALL, directive

    def with_stand_ins(cell: re.Match[str]) -> str:
        named = (each for each in _named_calls(cell["code"]) if each["name"] not in seen)
        stand_ins = {each["name"]: directive(_NOT_RUN, each) for each in named}
        seen.update(stand_ins)
        return cell[0] + "".join(stand_ins.values())

    seen: set[str] = set()
    if not CALL.search(source[0]):
        source[0] = _CELL.sub(with_stand_ins, source[0])


def _named_calls(code: str) -> Iterator[dict[str, Any]]:
    """The name and caption of each ``show(name="...")`` in the code, where they are literals."""
    from ...display.figure import parse_options

    try:
        calls = [node for node in ast.walk(ast.parse(dedent(code))) if isinstance(node, ast.Call)]
        for call in sorted(calls, key=lambda call: call.lineno):
            given = {each.arg: each.value for each in call.keywords}
            if ast.unparse(call.func).rpartition(".")[2] != "show":
                continue
            written = {
                name: value.value
                for name in ("name", "caption")
                if isinstance(value := given.get(name), ast.Constant) and value.value
            }
            if "name" in written:
                # `:ref:` and `:numref:` need a caption, even where the real one is computed.
                caption = {"caption": written["name"]} if "caption" in given else {}
                yield parse_options(caption | written)
    except (SyntaxError, ValueError, RelayvizError):
        return  # Running the tutorial is what reports these.


def setup(app: Sphinx) -> None:
    # The gallery runs its scripts at this event, with the default priority of 500.
    app.connect("builder-inited", _announce, priority=400)
    app.connect("builder-inited", lambda app: run.end(), priority=600)
    app.connect("source-read", _keep_names)
    app.connect("doctree-read", _drop_defaults_for_code, priority=400)  # before its jobs start
