"""Snippets that need neither an interpreter nor the cache: our own saved graphs, and no file."""

from __future__ import annotations

import json
import os
from pathlib import Path

from ..cache.keys import key_of
from ..errors import RelayvizError
from .jobs import Failure, Outcome, Snippet, Success


def answer_directly(snippet: Snippet, *, alone: bool) -> Outcome | None:
    """None if the snippet has to run. In a chain, an earlier snippet may yet write its file."""
    name = os.path.basename(snippet.path)
    if snippet.path and alone and not os.path.isfile(snippet.path):
        return Failure(
            f"there is no file {snippet.path}. A file's name is relative to its page or, with a "
            "leading /, to the source folder."
        )
    if (text := _saved_text(snippet.path)) is None:
        return None
    for option in ("var", "compare", "passes"):
        if getattr(snippet, option):
            message = f"{name} is a saved graph, so there is no code for :{option}: to use."
            return Failure(f"{message} Remove the option.", option=option)
    from .. import saved

    try:
        saved.loads(text)
    except RelayvizError as error:
        cause = error.__context__
        line = cause.lineno if isinstance(cause, json.JSONDecodeError) else None
        return Failure(f"{name}: {error}", line)
    return Success(key_of("saved", text), text if snippet.draw else "")


def is_saved_graph(path: str) -> bool:
    return _saved_text(path) is not None


def _saved_text(path: str) -> str | None:
    """None for any other file, TVM's own JSON included."""
    if not path.lower().endswith(".json"):
        return None
    from ..saved import MARKER

    try:
        data = Path(path).read_bytes()
    except OSError:
        return None
    text = data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n").rstrip()
    # What is cut short is not TVM's either, and it takes no TVM to say so.
    return text if f'"{MARKER}"' in text or not text.endswith("}") else None
