"""Blocks that need neither an interpreter nor the cache: our own saved graphs, and no file."""

from __future__ import annotations

import json
import os
from pathlib import Path

from ..errors import RelayvizError
from .jobs import Block, Failure, Outcome, Success
from .store import key_of


def answer_directly(block: Block, *, alone: bool) -> Outcome | None:
    """None if the block has to run. In a chain, an earlier block may yet write its file."""
    name = os.path.basename(block.path)
    if block.path and alone and not os.path.isfile(block.path):
        return Failure(
            f"there is no file {block.path}. A file's name is relative to its page or, with a "
            "leading /, to the source folder."
        )
    if (text := _saved_text(block.path)) is None:
        return None
    for option in ("var", "compare", "passes"):
        if getattr(block, option):
            message = f"{name} is a saved graph, so there is no code for :{option}: to use."
            return Failure(f"{message} Remove the option.", option=option)
    from .. import saved

    try:
        saved.loads(text)
    except RelayvizError as error:
        cause = error.__context__
        line = cause.lineno if isinstance(cause, json.JSONDecodeError) else None
        return Failure(f"{name}: {error}", line)
    return Success(key_of("saved", text), text if block.draw else "")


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
