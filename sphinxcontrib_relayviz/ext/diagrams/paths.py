"""Where a page's files are. Some projects build from a folder of links to their pages."""

import os

from sphinx.environment import BuildEnvironment

from .origins import script_of


def model_path(env: BuildEnvironment, docname: str, argument: str) -> str:
    """The absolute path of the file that a directive names, or "" if it names none.

    A file that is not beside the page is looked for beside the page's origin: the target of a
    symbolic link, or a gallery's script.
    """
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
    # Only some versions of Sphinx resolve links. We always do, so that one cache serves them all.
    real = os.path.realpath(named)
    is_renamed = os.path.islink(named) and _suffix(real) != _suffix(named)
    return _last_link_with_suffix(named) if is_renamed else real


def _last_link_with_suffix(link: str) -> str:
    """Follow a chain of symbolic links for as long as they keep the file's suffix.

    Hugging Face's cache links to files that are named by a hash. Only the link tells the format,
    and a model's external data lie beside the link.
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
    """The folder in which a page's code runs.

    That is the page's own folder, unless the page and conf.py are both symbolic links. The project
    is then a staged copy, and the code runs beside the real page.
    """
    page = env.doc2path(docname)
    is_staged = os.path.islink(page) and os.path.islink(_conf_file(env))
    return _real_folder(page) if is_staged else os.path.dirname(page)


def _conf_file(env: BuildEnvironment) -> str:
    return os.path.join(env.srcdir, "conf.py")


def _real_folder(file: str | os.PathLike[str]) -> str:
    return os.path.dirname(os.path.realpath(file))
