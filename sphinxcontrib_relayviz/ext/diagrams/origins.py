"""Finds the line in the author's own file that a warning is about."""

import os
import re
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from .requests import DiagramRequest

_DIRECTIVE = re.compile(r"relay-graph ?::|\{relay-graph\}")


def locate(app: Sphinx, request: DiagramRequest, line: int | None = None, option: str = "") -> str:
    """The ``file:line`` for a warning about a directive.

    It is that of ``line`` in the block's code or file if that is given, else that of the
    ``option``, else that of the directive's first line.
    """
    path, in_docstring, _ = request.source.partition(":docstring of ")
    script = script_of(app, path)
    if script and (call := shown_at(request)):
        return f"{script}:{call}"
    if line and request.path:
        return f"{request.path}:{line}"
    lines = _lines(path)
    starts = _directives_like(request, lines)
    # Docstrings and partial includes count their lines from somewhere else than the top.
    if not starts or (len(starts) > 1 and in_docstring):
        return f"{request.source}:{request.body_line + line - 1 if line else request.line}"
    start = min(starts, key=lambda index: abs(index + 1 - request.line))
    if script:
        text = [each.lstrip("# \t") for each in _lines(script)]
        if len(originals := _directives_like(request, text)) == len(starts):
            path, lines, start = script, text, originals[starts.index(start)]
    if line:
        return f"{path}:{start + request.body_line - request.line + line}"
    header = enumerate(lines[start : start + max(request.body_line - request.line, 1)], start)
    named = (index for index, text in header if option and re.match(f":?{option}:", text))
    return f"{path}:{next(named, start) + 1}"


def script_of(app: Sphinx | BuildEnvironment, page: str | Path) -> str:
    """The file from which sphinx-gallery makes this page, if it does."""
    if "sphinx_gallery_conf" not in app.config:
        return ""
    from ...links.scan.gallery import Galleries

    galleries = Galleries(app.config, Path(app.srcdir), lambda path: Path(os.path.normpath(path)))
    return next(map(str, galleries.origins(Path(os.path.abspath(page)))), "")


def shown_at(request: DiagramRequest) -> int | None:
    """The line of the call, if ``show()`` wrote this directive."""
    from ...display.scraper import CALL

    above = _lines(request.source)[max(request.line - 3, 0) : request.line]
    return next((int(match[1]) for match in map(CALL.fullmatch, above) if match), None)


def _lines(path: str) -> list[str]:
    try:
        text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    except (OSError, ValueError):
        return []
    return [line.strip() for line in text.split("\n")]


def _directives_like(request: DiagramRequest, lines: list[str]) -> list[int]:
    """The index in ``lines`` of each directive that has the request's file and body."""
    offset, body = request.body_line - request.line, list(map(_words, request.code.split("\n")))
    return [
        index
        for index, text in enumerate(lines)
        if _DIRECTIVE.search(text)
        and (not request.path or Path(request.path).name in text)
        and (not request.code or list(map(_words, lines[index + offset :][: len(body)])) == body)
    ]


def _words(line: str) -> list[str]:
    """The words of a line without any leading ``#``, since a tutorial's text stands in comments."""
    return line.lstrip("# \t").split()
