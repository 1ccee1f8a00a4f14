"""Where a page's files are. Some projects build from a folder of links to their pages."""

import os

from sphinx.environment import BuildEnvironment

from .origins import script_of


def model_path(env: BuildEnvironment, docname: str, argument: str) -> str:
    """The file that a directive names. If it is not by the page, it may be by the page's origin."""
    if not argument:
        return ""
    folder, name = os.path.split(argument)
    named = os.path.join(env.relfn2path(folder or ".", docname)[1], name)
    if not os.path.lexists(named):
        page = env.doc2path(docname)
        is_from_top = argument.startswith(("/", os.sep))
        origin = _conf_file(env) if is_from_top else script_of(env, page) or page
        beside = os.path.join(_real_folder(origin), argument.lstrip(f"/{os.sep}"))
        named = beside if os.path.exists(beside) else named
    # Not every Sphinx resolves links, and a cache must serve them all.
    real = os.path.realpath(named)
    is_renamed = os.path.islink(named) and _suffix(real) != _suffix(named)
    return _last_link_with_suffix(named) if is_renamed else real


def _last_link_with_suffix(link: str) -> str:
    """Hugging Face's cache links to files that are named by a hash.

    Only the link tells the format, and a model's external data lie beside it.
    """
    while True:
        link = os.path.join(os.path.realpath(os.path.dirname(link)), os.path.basename(link))
        target = os.path.join(os.path.dirname(link), os.readlink(link))
        if _suffix(target) != _suffix(link) or not os.path.exists(target):
            return link
        link = target


def _suffix(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def working_folder(env: BuildEnvironment, docname: str) -> str:
    """Where the page's code runs. A link among ordinary pages has its files beside the link."""
    page = env.doc2path(docname)
    is_staged = os.path.islink(page) and os.path.islink(_conf_file(env))
    return _real_folder(page) if is_staged else os.path.dirname(page)


def _conf_file(env: BuildEnvironment) -> str:
    return os.path.join(env.srcdir, "conf.py")


def _real_folder(file: str | os.PathLike[str]) -> str:
    return os.path.dirname(os.path.realpath(file))
