"""Links into a diagram, Sphinx's search, strict policies, and pages without the script."""

import shutil

import pytest
from selenium.webdriver import Keys

from tests.browser.window import until


def test_a_link_opens_the_blocks_round_a_card_and_lights_it(visit):
    page = visit("prose")
    page.follow(page.one("article a", "that one"))
    until(lambda: page.sees(page.one(".rv-lit")))
    page.click(page.one(".rv-lit"))
    assert "stage2_unit3_conv1_weight" in page.one(".rv-details[popover]").text


def test_a_link_reaches_a_step_that_is_not_in_the_page(visit):
    page = visit("far")
    page.follow(page.one("article a", "late"))
    assert page.one(".rv-lit").get_attribute("data-op") == "cos"
    assert page.one(".rv-stepper select").get_property("value") == "7. Use_cos"


def test_a_linked_card_is_no_highlight_ends_a_search_and_goes_out_after_back(visit):
    page = visit()
    page.find("conv2d")
    page.click(page.one("article a", "the pool"))
    card = page.one("[data-op='nn.max_pool2d'].rv-lit")
    assert page.tool("Find in the diagram").get_property("value") == ""
    assert page.all(".rv-searching") == []
    outline = "getComputedStyle(it.querySelector('.rv-box')).stroke"
    lit = page.value(outline, card)
    assert lit != page.value(outline, page.one(".rv-highlight"))
    page.driver.back()
    until(lambda: page.value(outline, card) != lit)


def test_arriving_from_sphinxs_search_spoils_no_card(visit, site):
    page = visit(query="&highlight=quokka+stage1+conv2d")
    page.one("p .highlighted")
    assert page.value("document.querySelector('.rv-picture .highlighted')") is None
    page.click(page.opener("stage1"))
    assert "stage1" in page.one(".rv-panel strong").text


def test_sphinxs_summaries_hold_no_card_text(visit, site):
    html = (site.folder / "out/html/index.html").read_text("utf-8")
    summary = visit("search").run("return window.eval('Search').htmlToText(arguments[0])", html)
    assert "Quokka" in summary
    assert "softmax" in html and "softmax" not in summary


@pytest.mark.parametrize("script", [True, False])
def test_a_strict_policy_keeps_the_width(visit_copy, script):
    page = visit_copy("narrow", strict=True, script=script)
    assert len(page.all(".rv-live")) == script
    assert page.box(page.one("figure svg")).width == pytest.approx(120, abs=1)


def test_a_strict_policy_keeps_a_floats_width_and_lets_the_rest_load(visit_copy):
    page = visit_copy("floated", strict=True)
    until(lambda: page.box(page.one("figure")).width == pytest.approx(300))
    page = visit_copy("long", strict=True)
    page.click(page.tool("Next step"))
    assert page.one(".rv-summary", "Use_tanh")


@pytest.mark.parametrize("name", ["index", "long"])
def test_without_the_script_the_picture_stands_and_blocks_open(visit_copy, name):
    page = visit_copy(name, script=False)
    assert page.all(".rv-live") == []
    assert len(page.all(".rv-picture")) == 1
    page.click(page.one(".rv-card", "stage2"))
    assert "256×28×28" in page.value("it.textContent", page.one(".rv-canvas:target"))


def test_a_missing_file_is_said_so_and_tried_again(visit, site):
    folder = site.folder / "out/html/_static/relayviz"
    hidden = shutil.move(folder, folder.with_name("hidden"))
    try:
        page = visit("long")
        page.click(page.tool("Next step"))
        assert page.one(".rv-count", "could not be loaded")
        assert "could not be loaded" in page.find("softmax")
    finally:
        shutil.move(hidden, folder)
    page.press(Keys.ENTER)
    assert page.one(".rv-current").get_attribute("data-op") == "nn.softmax"
    page.click(page.tool("Next step"))
    assert page.one(".rv-summary", "Use_tanh")
