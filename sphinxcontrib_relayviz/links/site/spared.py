"""The links that stay URLs by default, as a cross-reference would serve their readers worse."""

import re
from enum import Enum
from pathlib import Path

from sphinx.config import Config

from ..scan.gallery import Galleries
from ..scan.labels import labels_in
from ..scan.markup import Link
from ..scan.source import SourceFile
from .addresses import is_given_as_address, sends_to_the_site
from .page import spells_out
from .urls import Address

#: The files that a code host shows by itself, or that people open there.
_FOR_THE_CODE_HOST = re.compile(
    r"(?:read_?me|change(?:s|_?log)|news|history|releases?(?:[-_]?notes)?|whats[-_]?new"
    r"|contributing|code[-_]of[-_]conduct|security|support|governance|authors|install)(?:[-_.].*)?",
    re.IGNORECASE,
)
#: A file or folder of announcements, which are also sent by mail as they are written.
_MAILED = re.compile(r"announce(?:ments?)?(?:[-_.].*)?", re.IGNORECASE)
_COLAB = re.compile(r"colab\.research\.google\.com|githubtocolab\.com")


class Spared(Enum):
    """Why a link is left alone. Each value follows a number of links in the summary."""

    UNSHOWN = "in docstrings that no page shows"
    CODE_HOST = "in files that the code host shows too"
    COLAB = "in notebooks that open in Colab"
    ADDRESS = "stating an address"
    MAILED = "bare in announcements"
    PROSE = "from prose to an object, whose role is set as code"


class Sparing:
    """Tells which links are better left as URLs, because of their file or their text."""

    def __init__(self, config: Config, source_dir: Path, galleries: Galleries) -> None:
        self._root_doc, self._source_dir = config.root_doc, source_dir
        self._examples = [scripts for scripts, _ in galleries.folders]
        settings = (getattr(config, "nbsphinx_prolog", ""), config.html_theme_options)
        self._all_offer_colab = bool(_COLAB.search(str(settings)))

    def reason(self, source: SourceFile, link: Link, url: str, address: Address) -> Spared | None:
        """Why this link to ``address`` stays a URL. None if it is to be converted."""
        if self.is_on_the_code_host(source):
            return Spared.CODE_HOST
        if self._opens_in_colab(source):
            return Spared.COLAB
        if "://" not in url:
            return None
        if self._is_own_page(source, address) and sends_to_the_site(source, link):
            return Spared.CODE_HOST
        if not spells_out(link.title, url):
            return None
        if address == Address(self._root_doc) or is_given_as_address(source, link):
            return Spared.ADDRESS
        return Spared.MAILED if self._is_mailed(source) else None

    def is_on_the_code_host(self, source: SourceFile) -> bool:
        """Whether people also read this file on the code host, where a role is plain text.

        The host shows a README wherever it is. Any other file needs two of three signs: a name such
        as `changelog`, a name in capitals, and a place outside the source folder.
        """
        path = source.path
        if source.is_python or any(map(path.is_relative_to, self._examples)):
            return False
        has_usual_name = bool(_FOR_THE_CODE_HOST.fullmatch(path.stem))
        signs = has_usual_name + path.stem.isupper() + (not path.is_relative_to(self._source_dir))
        return signs >= 2 or path.stem.lower() == "readme"

    def shows_labels_raw(self, source: SourceFile) -> str | None:
        """Where else readers open this Markdown file, and would see a new label as stray text.

        A notebook that has labels already is not made worse by one more.
        """
        if self.is_on_the_code_host(source):
            return "the code host"
        return "Colab" if self._opens_in_colab(source) and not any(labels_in(source.text)) else None

    def _opens_in_colab(self, source: SourceFile) -> bool:
        """Whether this is a notebook that Colab opens, or the text of a jupytext pair with one."""
        if source.is_python or not source.is_notebook:
            return False
        has_button = self._all_offer_colab and source.path.with_suffix(".ipynb").exists()
        return has_button or bool(_COLAB.search(source.text))

    def _is_own_page(self, source: SourceFile, address: Address) -> bool:
        """Whether an address is the top of the page that is made from this very file."""
        return not address.anchor and (
            source.path.with_suffix("") == self._source_dir / address.docname
        )

    def _is_mailed(self, source: SourceFile) -> bool:
        path = source.path
        return not source.is_python and any(map(_MAILED.fullmatch, (path.stem, path.parent.name)))


def names_object(link: Link, url: str, name: str) -> bool:
    """Whether a link's text is the object's name, or code, so that a role's font suits it."""
    title = link.shows.text if link.shows else link.title
    if spells_out(title, url) or re.fullmatch(r"`+[^`]+`+", title):
        return True
    words = re.sub(r"\(.*\)$|\\", "", title).lstrip("@~.")
    last = re.split(r"[.: ]", name)[-1]
    return words == name or (" " not in words and re.split(r"[.:]", words)[-1] == last)
