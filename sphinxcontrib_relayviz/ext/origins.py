"""Finds the line in the author's own file that a warning is about."""

from __future__ import annotations

import re
from pathlib import Path

from sphinx.application import Sphinx

from .requests import Request


def locate(app: Sphinx, request: Request, line: int | None = None, option: str = "") -> str:
    """``file:line`` of a line of the block's code or file, of an option, or of the directive."""
    if line and request.path:
        return f"{request.path}:{line}"
    path, in_docstring, _ = request.source.partition(":docstring of ")
    lines = _lines(path)
    start = _find_directive(lines, request, exact=not in_docstring)
    if start is None:
        return f"{request.source}:{request.body_line + line - 1 if line else request.line}"
    if line:
        return f"{path}:{start + request.body_line - request.line + line}"
    header = enumerate(lines[start : start + max(request.body_line - request.line, 1)], start)
    named = (index for index, text in header if option and re.match(f":?{option}:", text))
    return f"{path}:{next(named, start) + 1}"


def _lines(path: str) -> list[str]:
    try:
        text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    except (OSError, ValueError):
        return []
    return [line.strip() for line in text.split("\n")]


def _find_directive(lines: list[str], request: Request, exact: bool) -> int | None:
    """Docstrings and partial includes count their lines from somewhere else than the top."""
    offset, body = request.body_line - request.line, request.code.split("\n")
    starts = [
        index
        for index, text in enumerate(lines)
        if "relay-graph" in text
        and Path(request.path).name in text
        and (
            not request.code
            or [t.split() for t in lines[index + offset :][: len(body)]]
            == [t.split() for t in body]
        )
    ]
    if not starts or (len(starts) > 1 and not exact):
        return None
    return min(starts, key=lambda index: abs(index + 1 - request.line))
