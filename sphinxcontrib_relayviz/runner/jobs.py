"""What the runner is asked to do, and what it answers."""

from dataclasses import dataclass, fields, replace
from typing import TypeAlias

from ..errors import Diagnostic
from ..limits import BLOCK_SECONDS


@dataclass(frozen=True)
class Snippet:
    """One piece of model code, and what to take from it."""

    #: Python source. Empty when ``path`` is given.
    code: str = ""
    #: The absolute path of a ``.py``, ``.relay``, ``.onnx`` or ``.json`` file.
    path: str = ""
    #: Python expressions, as written in the options of the same names.
    var: str = ""
    compare: str = ""
    passes: str = ""
    match: str = ""
    metrics: str = ""
    #: The values of the options of the same names.
    shapes: str = ""
    ir: bool = False
    inner_passes: bool = False
    codegen: str = ""
    #: True if the layouts and accesses of its kernels are to be read too.
    indexing: bool = False
    #: True if what the code prints is to be kept.
    output: bool = False
    #: False for ``no-graph``.
    draw: bool = True
    #: Seconds allowed. No part of the cache key.
    timeout: float = BLOCK_SECONDS
    #: True if all of it will be drawn, so that one too large need not be read. No part of the key.
    whole: bool = False

    def shared_part(self) -> "Snippet":
        """Equal for snippets that can all be answered by one run of their code and passes."""
        own = (each for each in fields(self) if each.name in _READ_AFTER_THE_RUN)
        return replace(self, **{each.name: each.default for each in own})  # type: ignore[arg-type]


#: The fields of a snippet that change neither what its code does nor what its passes give.
_READ_AFTER_THE_RUN = (
    "ir",
    "codegen",
    "indexing",
    "match",
    "metrics",
    "output",
    "draw",
    "timeout",
    "whole",
)


@dataclass(frozen=True)
class Job:
    """One snippet, or a chain of snippets that share a namespace."""

    snippets: tuple[Snippet, ...]
    #: The absolute path of the folder that the snippets run in.
    folder: str
    #: The interpreter, and the name that the project knows it by.
    python: str
    environment: str = "default"
    setup: str = ""
    #: For a job of one snippet: others that differ only in what they take from its run.
    variants: tuple[Snippet, ...] = ()


@dataclass(frozen=True)
class Success:
    #: The key of the graph cache's entry.
    key: str
    #: The saved graph's JSON, not yet parsed. Empty for a snippet that draws nothing.
    saved: str
    #: A hash of all that it was made from, our own readers aside. Empty if that is not known.
    origin: str = ""
    #: Why its inputs cannot all be known, if they cannot: "it starts a child process".
    unseen: str = ""
    #: What the snippet printed, if it asked for ``output``.
    output: str = ""


@dataclass(frozen=True)
class Miss:
    """The cache cannot answer, and running is not allowed."""

    #: Such as "is not in the cache" or "is stale: helper.py has changed".
    reason: str


Outcome: TypeAlias = Success | Diagnostic | Miss
