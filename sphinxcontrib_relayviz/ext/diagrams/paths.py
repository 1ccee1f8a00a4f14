"""Where a page's files are. Some projects build from a folder of links to their pages."""

import os

from sphinx.environment import BuildEnvironment

from .origins import script_of


def model_path(env: BuildEnvironment, docname: str, argument: str) -> str:
    """The file that a directive names. If it is not by the page, it may be by the page's origin."""
    if not argument:
        return ""
    named = env.relfn2path(argument, docname)[1]
    if not os.path.lexists(named):
        page = env.doc2path(docname)
        is_from_top = argument.startswith(("/", os.sep))
        origin = _conf_file(env) if is_from_top else script_of(env, page) or page
        beside = os.path.join(_real_folder(origin), argument.lstrip(f"/{os.sep}"))
        named = beside if os.path.exists(beside) else named
    # Not every Sphinx resolves links, and a cache must serve them all.
    return os.path.realpath(named)


def working_folder(env: BuildEnvironment, docname: str) -> str:
    """Where the page's code runs. A link among ordinary pages has its files beside the link."""
    page = env.doc2path(docname)
    is_staged = os.path.islink(page) and os.path.islink(_conf_file(env))
    return _real_folder(page) if is_staged else os.path.dirname(page)


def _conf_file(env: BuildEnvironment) -> str:
    return os.path.join(env.srcdir, "conf.py")


def _real_folder(file: str | os.PathLike[str]) -> str:
    return os.path.dirname(os.path.realpath(file))
