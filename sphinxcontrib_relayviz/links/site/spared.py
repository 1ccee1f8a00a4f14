"""The links that stay URLs by default, as a cross-reference would serve their readers worse."""

import re
from enum import Enum
from pathlib import Path

from sphinx.config import Config

from ..scan.gallery import Galleries
from ..scan.markup import Link
from ..scan.notebook import NotebookFile
from ..scan.source import SourceFile
from .page import spells_out
from .urls import Address

#: The files that a code host shows by itself, or that people open there.
_FOR_THE_CODE_HOST = re.compile(
    r"(?:read_?me|change(?:s|_?log)|news|history|releases?(?:[-_]?notes)?|whats[-_]?new"
    r"|contributing|code[-_]of[-_]conduct|security|support|governance|authors|install)(?:[-_.].*)?",
    re.IGNORECASE,
)
_COLAB = "colab.research.google.com"


class Spared(Enum):
    """Why a link is left alone. Each value follows a number of links in the summary."""

    UNSHOWN = "in docstrings that no page shows"
    CODE_HOST = "in files that the code host shows too"
    COLAB = "in notebooks that open in Colab"
    ADDRESS = "stating the site's address"
    PROSE = "from prose to an object, whose role is set as code"


class Sparing:
    """Tells which links are better left as URLs, because of their file or their text."""

    def __init__(self, config: Config, source_dir: Path, galleries: Galleries) -> None:
        self._root_doc, self._source_dir = config.root_doc, source_dir
        self._examples = [scripts for scripts, _ in galleries.folders]
        settings = (getattr(config, "nbsphinx_prolog", ""), config.html_theme_options)
        self._all_offer_colab = _COLAB in str(settings)

    def reason(self, source: SourceFile, link: Link, url: str, address: Address) -> Spared | None:
        if self.is_on_the_code_host(source):
            return Spared.CODE_HOST
        if isinstance(source, NotebookFile) and (self._all_offer_colab or _COLAB in source.text):
            return Spared.COLAB
        if address == Address(self._root_doc) and "://" in url and spells_out(link.title, url):
            return Spared.ADDRESS
        return None

    def is_on_the_code_host(self, source: SourceFile) -> bool:
        """Whether people also read this file on the code host, where a role is plain text.

        Among the pages, `CHANGELOG.rst` counts as such a file, and `changelog.rst` does not.
        """
        path = source.path
        if source.is_python or not _FOR_THE_CODE_HOST.fullmatch(path.stem):
            return False
        if any(map(path.is_relative_to, self._examples)):
            return False
        return path.stem.isupper() or not path.is_relative_to(self._source_dir)


def names_object(link: Link, url: str, name: str) -> bool:
    """Whether a link's text is the object's name, or code, so that a role's font suits it."""
    title = link.shows.text if link.shows else link.title
    if spells_out(title, url) or re.fullmatch(r"`+[^`]+`+", title):
        return True
    words = re.sub(r"\(.*\)$|\\", "", title).lstrip("@~.")
    last = re.split(r"[.: ]", name)[-1]
    return words == name or (" " not in words and re.split(r"[.:]", words)[-1] == last)
