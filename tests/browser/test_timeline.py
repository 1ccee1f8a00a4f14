"""A timeline's bars lead to their cards."""

import pytest
from selenium.webdriver import Keys

from sphinxcontrib_relayviz import saved
from sphinxcontrib_relayviz.graph import Step
from tests.graphs import chain
from tests.sites import Site, directive


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("timeline"))
    site.write("chain.json", saved.dumps((Step(chain("exp", "tanh", "log")),)))
    site.page("index", directive(argument="chain.json", view="memory"))
    return site.clean_build().folder / "index.html"


def test_a_click_on_a_bar_lights_its_card(visit, page):
    window = visit(page)
    window.one(".rv-live")
    window.click(window.one('[data-from="1"]'))
    assert window.sees(window.one(".rv-card.rv-lit", "tanh"))


def test_so_does_enter(visit, page):
    window = visit(page)
    window.one(".rv-live")
    window.give_focus(window.one('[data-from="2"]'))
    window.press(Keys.ENTER)
    assert window.sees(window.one(".rv-card.rv-lit", "log"))
