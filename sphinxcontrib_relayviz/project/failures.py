"""Turns whatever conf.py or an extension raises into a few lines, with the remedy."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import RelayvizError
from .mirror import Mirror

_INSTALL = "Install what is missing, or run relayviz in the environment that builds your docs."
_OTHER_RELEASE = "If your docs build, install the releases of Sphinx and its extensions that do so."
_MOST_LINES = 3


class _UnreadablePage(Exception):
    """Reading a page has failed. The message is the page's file, and the cause is the failure."""


@contextmanager
def naming_page(file: object) -> Iterator[None]:
    """Have `explaining_failures` name this page, if reading it fails."""
    try:
        yield
    except RelayvizError:
        raise
    except Exception as error:
        raise _UnreadablePage(file) from error


@contextmanager
def explaining_failures(mirror: Mirror, source_dir: Path) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, RelayvizError):
        raise
    except BaseException as error:  # conf.py and extensions can raise anything
        causes = _causes(error)
        subject = causes.pop(0) if isinstance(error, _UnreadablePage) else source_dir
        place = _place(causes, mirror)
        lines = [f"Sphinx cannot read {subject}:", *place, *_said(causes)]
        if any(isinstance(each, ImportError) for each in causes):
            lines.append(_INSTALL)
        elif isinstance(error, _UnreadablePage) and not place:
            lines.append(_OTHER_RELEASE)
        raise RelayvizError("\n  ".join(lines).replace(str(mirror.root), "")) from error


def _causes(error: BaseException) -> list[BaseException]:
    """`error`, and then each exception that it wraps. The last is where the trouble began."""
    causes = [error]
    while True:
        # autosummary tries several ways to import a name, and raises all their errors as a group.
        group = sorted(getattr(error, "exceptions", ()), key=lambda e: isinstance(e, ImportError))
        inner = group[-1] if group else error.__cause__ or getattr(error, "orig_exc", None)
        if not isinstance(inner, BaseException) or inner in causes:
            return causes
        causes.append(error := inner)


def _frames(causes: list[BaseException]) -> list[traceback.FrameSummary]:
    return [frame for each in causes for frame in traceback.extract_tb(each.__traceback__)]


def _place(causes: list[BaseException], mirror: Mirror) -> list[str]:
    """The file and line of the innermost frame in the project's own code, if there is one."""
    places = [(frame.filename, frame.lineno) for frame in _frames(causes)]
    places += [
        (str(each.filename), each.lineno) for each in causes if isinstance(each, SyntaxError)
    ]
    own = [place for place in places if place[0].startswith(str(mirror.root))]
    return [f'File "{file}", line {line}' for file, line in own[-1:]]


def _said(causes: list[BaseException]) -> Iterator[str]:
    """The lines that tell the user what failed and why."""
    last = causes[-1]
    if any("autosummary" in Path(frame.filename).parts for frame in _frames(causes)):
        yield "autosummary cannot import what it lists:"
    elif extension := re.match(r"Could not import extension [\w.]+", str(causes[0])):
        yield f"{extension[0]}:"
    message = last.msg if isinstance(last, SyntaxError) else str(last)
    yield from f"{type(last).__name__}: {message}".strip().splitlines()[:_MOST_LINES]
