"""Snippets that need neither an interpreter nor the cache: our own saved graphs, and no file."""

import json
import os
from pathlib import Path

from ..cache.keys import key_of
from ..errors import Diagnostic, RelayvizError
from ..options import READ_OPTIONS, VIEW_OPTIONS, keyword
from .jobs import Outcome, Snippet, Success


def answer_directly(snippet: Snippet, *, alone: bool) -> Outcome | None:
    """None if the snippet has to run. In a chain, an earlier snippet may yet write its file."""
    name = os.path.basename(snippet.path)
    if snippet.path and alone and not os.path.isfile(snippet.path):
        remedy = "A file's name is relative to its page or, with a leading /, to the source folder."
        message = f"there is no file {snippet.path}"
        return Diagnostic("exec", message, remedy, public="its file is missing")
    try:
        text = _saved_text(snippet.path)
    except (ValueError, RecursionError) as error:  # It takes no TVM to say so.
        line = getattr(error, "lineno", None)
        return Diagnostic("exec", f"{name}: not valid JSON: {error}", line=line)
    if text is None:
        return None
    for option in READ_OPTIONS:
        if option not in VIEW_OPTIONS and getattr(snippet, keyword(option)):
            message = f"{name}: a saved graph has no code for the option {option} to use"
            return Diagnostic("exec", message, "Remove the option.", option=option)
    from .. import saved

    try:
        saved.loads(text)
    except RelayvizError as error:
        return Diagnostic("exec", f"{name}: {error}")
    return Success(key_of("saved", text), text if snippet.draw else "")


def _saved_text(path: str) -> str | None:
    """None for any other file, TVM's own JSON included."""
    if not path.lower().endswith(".json"):
        return None
    from ..saved import MARKER

    try:
        document = json.loads(Path(path).read_bytes())
    except OSError:
        return None
    is_ours = isinstance(document, dict) and MARKER in document
    return json.dumps(document, separators=(",", ":")) if is_ours else None
