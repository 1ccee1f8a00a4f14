import re
from pathlib import Path

import pytest

from tests.browser import window as browsers
from tests.browser.pages import write_pages, write_single_pages
from tests.browser.window import DESKTOP
from tests.sites import Site


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker runs them all, so that the site is built and each browser started once."""
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.xdist_group("browser"))


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("viewer"), "html_theme = 'furo'")
    write_pages(site)
    write_single_pages(site.clean_build().folder)
    return site


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def window(request, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    window = getattr(browsers, request.param)(downloads)
    with window.driver:
        yield window


@pytest.fixture
def visit(window, site):
    """Opens a page of the site, or any file, from `file://`. A script's error fails the test."""

    def visit(name="index", size=DESKTOP, query=""):
        path = site.folder / "out/html" / f"{name}.html" if isinstance(name, str) else name
        return window.visit(path.as_uri(), size, query)

    yield visit
    assert window.take_errors() == []


@pytest.fixture
def visit_copy(visit, site):
    """Opens a copy of a page under a strict Content-Security-Policy, or without our script."""

    def visit_copy(name, strict=False, script=True):
        path = site.folder / "out/html" / f"{name}.html"
        html = path.read_text("utf-8")
        if strict:
            policy = """<meta http-equiv="Content-Security-Policy" content="default-src 'self'">"""
            html = html.replace("<head>", f"<head>{policy}", 1)
        if not script:
            html = re.sub(r"<script[^>]*relayviz\.js[^>]*></script>", "", html)
        copy = path.with_stem(f"{name}-{strict}-{script}")
        copy.write_text(html, "utf-8")
        return visit(copy)

    return visit_copy
