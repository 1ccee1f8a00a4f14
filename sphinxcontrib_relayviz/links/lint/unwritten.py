"""The links that a page shows, though none of the files that were scanned holds them.

They come from a string in code, from conf.py, or from a file that another directive has read.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ...project.wanted import PAGE_SUFFIXES
from ..site.page import plain
from ..site.project import Project
from ..site.urls import Address
from .dead import DeadLinks
from .findings import BY_HAND, Finding, shown


def unwritten_links(project: Project, dead: DeadLinks) -> Iterator[Finding]:
    """A finding for each such link that is dead, and a notice for each that works."""
    home = Address(project.env.config.root_doc)
    for docname, sources in project.sources_of.items():
        if not project.reader.may_show(docname, project.site.hosts):
            continue
        for url in project.saved(docname).urls:
            address = project.site.address(url)
            states_address = url in project.saved(docname).bare_urls and address == home
            if not address or states_address or any(_is_in(url, source.text) for source in sources):
                continue
            if project.is_dead(address):
                originals = _originals(project, docname, url)
                yield from (dead.finding_at(each, url, address) for each in originals)
            if place := _place(project, docname, url):
                if project.is_dead(address):
                    yield dead.finding_at(place, url, address)
                else:
                    message = f"a page shows a link to {url}, which relayviz cannot edit. {BY_HAND}"
                    yield replace(place, message=message, url=url, level="notice")


def _place(project: Project, docname: str, url: str) -> Finding | None:
    """Where the URL is written, or else its page. None if it is not to be reported here."""
    page = project.catalog.path(docname)
    conf = project.app.mirror.real(project.app.confdir / "conf.py")
    for path in (page, *sorted(project.catalog.dependencies(docname)), conf):
        text = path.read_text("utf-8", "replace") if os.path.isfile(path) else ""
        if not _is_in(url, text):
            continue
        # The summary names generated files, and nobody can mend a link in one.
        is_off_limits = project.excludes(path) or path in project.catalog.generated
        if is_off_limits or _is_in_docstring(project, path, text, url):
            return None
        return _place_in(path, text, url)
    if project.excludes(page) or not project.sources_of[docname]:
        return None
    return _place_in_code(project, docname, url)


def _place_in_code(project: Project, docname: str, url: str) -> Finding | None:
    """As `_place`, for a URL in a module that the page does not depend on.

    A page depends on the module that exports an object, which may not be the one that defines it.
    """
    tracked = project.app.generated.repository.files_with(url)
    texts = {path: path.read_text("utf-8", "replace") for path in tracked if path.suffix == ".py"}
    texts |= {source.path: source.text for source in project.modules if url in source.text}
    in_strings = []
    for path in (path for path, text in texts.items() if _is_in(url, text)):
        if not (docstrings := _docstrings_with(project, texts[path], url)):
            in_strings.append(path)
        elif path in project.package_files:
            pages = {name for each in docstrings for name in project.reader.pages_with(each)}
            if docname in pages or not project.reader.has_read(docname):
                return None
    if len(in_strings) == 1 and not project.excludes(path := in_strings[0]):
        return _place_in(path, texts[path], url)
    return Finding(shown(project.catalog.path(docname)), 1, 1, "unconvertible", "")


def _place_in(path: Path, text: str, url: str) -> Finding | None:
    """The first line of a file that has the URL. None if a comment there opts out."""
    lines = plain(text).splitlines()
    row = next((row for row, line in enumerate(lines) if _is_in(url, line)), 0)
    if "relayviz: ignore" in lines[row]:
        return None
    return Finding(shown(path), row + 1, lines[row].find(url) + 1, "unconvertible", "")


def _originals(project: Project, docname: str, url: str) -> Iterator[Finding]:
    """Where a generated page's URL is written, in committed files that are not pages themselves.

    Many a conf.py copies notebooks, or converts the README, into the source folder.
    """
    if project.sources_of[docname] or not _is_in(url, project.catalog.text_as_read(docname)):
        return
    scanned = {source.path for source in project.docnames_of}
    for path in project.app.generated.repository.files_with(url):
        is_prose = path.suffix in PAGE_SUFFIXES and path not in project.catalog.generated
        if is_prose and path not in scanned and not project.excludes(path):
            text = path.read_text("utf-8", "replace")
            if _is_in(url, text) and (place := _place_in(path, text, url)):
                yield place


def _is_in(url: str, text: str) -> bool:
    """Whether the text has this URL, and not only a longer one. reST may break one over lines."""
    whole = re.compile(rf"{re.escape(url)}(?![\w#/]|\.\w)")
    return bool(whole.search(plain(text))) or url + ">" in "".join(plain(text).split())


def _is_in_docstring(project: Project, path: Path, text: str, url: str) -> bool:
    """Whether the URL is in a docstring, which `--docstrings` scans and reports by itself."""
    is_module = path.suffix == ".py" and path.name != "conf.py"
    return is_module and bool(_docstrings_with(project, text, url))


def _docstrings_with(project: Project, module_text: str, url: str) -> list[str]:
    try:
        return [value for value in project.docstring_values(module_text) if _is_in(url, value)]
    except (SyntaxError, ValueError):
        return []
