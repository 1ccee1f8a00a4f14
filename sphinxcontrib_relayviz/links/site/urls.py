"""Tell which page of the project a URL means."""

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urljoin, urlsplit

from sphinx.environment import BuildEnvironment

from .redirects import redirects

# Pages that Sphinx builds from no source, and their labels.
BUILT_IN_PAGES = {"genindex": "genindex", "py-modindex": "modindex", "search": "search"}

_CURRENT = r"(?:latest|stable)"
_PINNED = re.compile(r"(?:[a-z]{2}(?:[-_]\w+)?/)?(?:v?\d[^/]*|dev|main|master|latest|stable)/")
_VERSIONED = re.compile(rf"(?P<root>.*?)/{_PINNED.pattern}")
_OTHER_TOOLS = re.compile(
    r"(?:^|/)(?:_(?:downloads|images|modules|sources|static)|doxygen|(?:java|js|rust|type)doc)/"
)
_RELATIVE = re.compile(r"(?:[<(]|[\s\]]:|\s)[^\s:<>()]+\.html\b")


class Address(NamedTuple):
    """A page, which may not exist, and an anchor on it or ''."""

    docname: str
    anchor: str = ""


def base_urls(env: BuildEnvironment) -> list[str]:
    """Where the project says that it is published."""
    urls = getattr(env.config, "relayviz_base_urls", None) or env.config.html_baseurl
    return [url for url in ([urls] if isinstance(urls, str) else urls) if url]


class PublishedSite:
    """The project's pages under its base URLs."""

    def __init__(self, env: BuildEnvironment, urls: Iterable[str]) -> None:
        self._env = env
        self._docnames = env.found_docs
        bases = [urlsplit(url if "//" in url else f"//{url}") for url in urls]
        bases.sort(key=lambda base: len(base.path), reverse=True)
        self.hosts = {_host(base.netloc) for base in bases}
        self._bases = [(_host(base.netloc), _prefix(base.path)) for base in bases]
        # The root of a site with several versions leads to the current one.
        versioned = ((base, _VERSIONED.fullmatch(base.path.rstrip("/") + "/")) for base in bases)
        self._roots = {(_host(base.netloc), match["root"]) for base, match in versioned if match}
        language = re.escape(env.config.language or "en").replace("_", "[-_]")
        self._version = re.compile(rf"(?:{language}/)?{_CURRENT}(?:/|$)", re.IGNORECASE)

    def may_be_in(self, text: str) -> bool:
        """A quick test that spares most files from being scanned."""
        lowered = text.lower()
        if any(host in lowered for host in self.hosts):
            return True
        return ".html" in text and bool(_RELATIVE.search(text))

    def address(self, url: str, on_page: str | None = None) -> Address | None:
        """Where a URL ends up. None for another site or version, or what Sphinx does not build.

        A redirect's relative target depends on the builder, which only the URL's form tells.
        If the form fits both, and they would lead to different pages, that is None too.
        """
        if (first := self._first_address(url, on_page)) is None:
            return None
        path = urlsplit(url).path
        is_html = path.endswith(".html") and not path.endswith("/index.html")
        forms = [False] if is_html else [True] if path.endswith(("/", ".html")) else [False, True]
        ends = {self._redirected(first, is_dirhtml) for is_dirhtml in forms}
        return ends.pop() if len(ends) == 1 else None

    def _redirected(self, start: Address, is_dirhtml: bool) -> Address | None:
        address: Address | None = start
        passed = set()
        while address and address.docname in self._redirects and address.docname not in passed:
            passed.add(docname := address.docname)
            is_folder = is_dirhtml and posixpath.basename(docname) != "index"
            written_at = f"/{docname}/" if is_folder else f"/{docname}.html"
            target = urlsplit(urljoin(written_at, self._redirects[docname]))
            if target.netloc:
                after = self._first_address(target.geturl(), None)
            else:
                found = self._docname(unquote(target.path).lstrip("/"))
                after = Address(found, unquote(target.fragment)) if found else None
            address = after and Address(after.docname, after.anchor or address.anchor)
        return address

    def _first_address(self, url: str, on_page: str | None) -> Address | None:
        try:
            parts = urlsplit(url)
        except ValueError:
            return None
        if parse_qs(parts.query).keys() - {"highlight"} or ":~:" in parts.fragment:
            return None
        path = unquote(parts.path)
        if parts.netloc and parts.scheme in ("http", "https", ""):
            inside = self._inside(_host(parts.netloc), path or "/")
        elif on_page and not parts.scheme and path.endswith(".html") and path[0] != "/":
            inside = posixpath.join(posixpath.dirname(on_page), path)
        else:
            return None
        docname = None if inside is None else self._docname(inside)
        return None if docname is None else Address(docname, unquote(parts.fragment))

    def exists(self, docname: str) -> bool:
        return docname in self._docnames or docname in BUILT_IN_PAGES

    def has_folder_of(self, docname: str) -> bool:
        """Whether Sphinx builds pages beside this one."""
        return posixpath.dirname(docname) in self._folders

    def has_pages_under(self, folder: str) -> bool:
        """Whether Sphinx builds pages in this folder, or in any inside it."""
        return any(f"{each}/".startswith(f"{folder}/") for each in self._folders)

    @cached_property
    def _folders(self) -> set[str]:
        return {posixpath.dirname(docname) for docname in self._docnames}

    @cached_property
    def _top_folders(self) -> set[str]:
        return {
            name.partition("/")[0] for name in (*self._docnames, *self._redirects) if "/" in name
        }

    @cached_property
    def _redirects(self) -> dict[str, str]:
        return redirects(self._env)

    def _inside(self, host: str, path: str) -> str | None:
        if (host, path.removesuffix("index.html").rstrip("/")) in self._roots:
            return ""
        for base_host, prefix in self._bases:
            if host == base_host and (match := prefix.match(path)):
                inside = path[match.end() :]
                if inside.partition("/")[0] in self._top_folders:
                    return inside
                if version := self._version.match(inside):
                    return inside[version.end() :]
                if not _PINNED.match(inside if inside.endswith(".html") else f"{inside}/"):
                    return inside
        return None

    def _docname(self, path: str) -> str | None:
        stem = posixpath.normpath(path.lstrip("/").removesuffix(".html") or ".")
        if path.endswith(".html"):  # dirhtml writes the page `a` to a/index.html
            candidates = [stem, stem.removesuffix("/index")]
        else:
            candidates = [stem, posixpath.normpath(f"{stem}/index")]
            candidates = candidates[::-1] if path.endswith("/") else candidates
        for docname in candidates:
            if self.exists(docname) or docname in self._redirects:
                return docname
        is_file = not path.endswith((".html", "/")) and "." in posixpath.basename(path)
        # A path with no file's name may be the folder itself.
        inside = stem if path.endswith(".html") else f"{stem}/index"
        is_foreign = _OTHER_TOOLS.search(inside) and not self.has_folder_of(inside)
        if is_file or is_foreign or stem.startswith(".") or self._is_extra(path):
            return None
        return stem

    def _is_extra(self, path: str) -> bool:
        config = self._env.config
        if path.removesuffix(".html") in config.html_additional_pages:
            return True
        extras = [Path(self._env.srcdir, extra) for extra in config.html_extra_path]
        return any((extra / path).exists() or extra.name == path for extra in extras)


def _host(netloc: str) -> str:
    return re.sub(r":(80|443)$", "", netloc.lower())


def _prefix(path: str) -> re.Pattern[str]:
    segments = [each for each in unquote(path).split("/") if each not in ("", "index.html")]
    patterns = (_CURRENT if re.fullmatch(_CURRENT, each) else re.escape(each) for each in segments)
    return re.compile("".join(f"/{pattern}" for pattern in patterns) + "(?:/|$)")
