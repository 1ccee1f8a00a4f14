"""The redirects that sphinxext-rediraffe and sphinx-reredirects will write."""

from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from importlib import import_module
from pathlib import Path, PureWindowsPath
from string import Template
from urllib.parse import quote

from sphinx.environment import BuildEnvironment
from sphinx.errors import ExtensionError

from ...errors import RelayvizError


def redirects(env: BuildEnvironment) -> dict[str, str]:
    """For each page that redirects, the URL that is written into it. It may be relative."""
    return {**dict(_rediraffe(env)), **dict(_reredirects(env))}


def _rediraffe(env: BuildEnvironment) -> Iterator[tuple[str, str]]:
    def docname(file: str) -> str:
        name = PureWindowsPath(file).as_posix()
        return name.removesuffix(next(filter(name.endswith, env.config.source_suffix), ""))

    moves = getattr(env.config, "rediraffe_redirects", None)
    if isinstance(moves, str):
        with suppress(ImportError, OSError, ExtensionError):  # then it writes no redirect either
            rediraffe = import_module("sphinxext.rediraffe")
            moves = rediraffe.create_graph(Path(env.srcdir, moves))
    for old, new in moves.items() if isinstance(moves, dict) else ():
        if docname(old) not in env.found_docs:  # it does not overwrite a page
            yield docname(old), f"/{quote(docname(new))}.html"


def _reredirects(env: BuildEnvironment) -> Iterator[tuple[str, str]]:
    if "sphinx_reredirects" not in env.config.extensions:
        return
    for pattern, target in env.config.redirects.items():
        if not (isinstance(pattern, str) and isinstance(target, str)):
            raise RelayvizError(f"conf.py: redirects has {pattern!r}: {target!r}, not two strings")
        if set(pattern).isdisjoint("*?[]"):
            targets = {pattern.removesuffix(".html").rstrip("/"): target}
        else:
            pages = (name for name in env.found_docs if fnmatch(name, pattern))
            targets = {name: Template(target).safe_substitute(source=name) for name in pages}
        yield from targets.items()
