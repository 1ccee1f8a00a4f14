import pytest
from playwright.sync_api import sync_playwright

from tests.display.galleries import Gallery
from tests.sites import program


@pytest.fixture
def gallery(tmp_path):
    return Gallery(tmp_path)


@pytest.fixture
def tab():
    """A page in Chromium. An error in a script fails the test."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium", "Chromium"))
        page, errors = browser.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        browser.close()
    assert not errors
