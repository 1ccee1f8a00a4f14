"""Everything that the manual says of keys."""

import pytest
from selenium.webdriver import Keys

from tests.browser.window import PHONE


def title(page):
    return page.value("it.querySelector('text').firstChild.data", page.focus)


def enter_picture(page):
    page.give_focus(page.tool("Full screen"))
    page.press(Keys.TAB)


def test_the_tools_come_before_the_picture_in_the_tab_order(visit):
    page = visit()
    page.give_focus(page.one("article a", "the pool"))
    labels = []
    for _ in range(6):
        page.press(Keys.TAB)
        labels.append(page.focus.get_attribute("aria-label"))
    assert labels == [
        "Find in the diagram",
        *("Zoom out", "Zoom in", "Fit", "Download as SVG", "Full screen"),
    ]
    page.press(Keys.TAB)
    assert title(page) == "data"


def test_arrows_go_to_the_card_that_lies_that_way(visit):
    page = visit("fan")
    row = sorted(page.all("[data-op^=branch]"), key=page.box)
    enter_picture(page)
    x = page.box(page.focus).centre[0]
    page.press(Keys.DOWN)
    assert page.focus == min(row, key=lambda card: abs(page.box(card).centre[0] - x))
    assert page.texts(".rv-card.rv-near .rv-title") == ["x", title(page), "stack"]
    page.press(Keys.HOME, Keys.RIGHT, Keys.RIGHT, Keys.RIGHT)
    assert page.focus == row[2]
    page.press(Keys.LEFT)
    assert page.focus == row[1]
    page.press(Keys.DOWN)
    assert title(page) == "stack"
    page.press(Keys.HOME)
    assert title(page) == "x"


def test_arrows_with_shift_pan(visit):
    page = visit("wide", PHONE)
    enter_picture(page)
    before = page.box(page.focus)
    page.press(Keys.RIGHT, Keys.DOWN, holding=Keys.SHIFT)
    after = page.box(page.focus)
    assert (before.left - after.left, before.top - after.top) == pytest.approx((80, 80), abs=1)


def test_escape_in_the_details_gives_the_focus_back_to_the_card(visit):
    page = visit("fan")
    enter_picture(page)
    page.press(Keys.DOWN, Keys.ENTER)
    card = page.focus
    page.press(Keys.TAB)
    assert page.focus == page.tool("Close")
    page.press(Keys.ESCAPE)
    assert (page.focus, page.all(".rv-details")) == (card, [])


def test_enter_goes_into_a_block_and_escape_leaves_it_from_its_menu_too(visit):
    page = visit()
    card = page.opener("stage2")
    page.give_focus(card)
    page.press(Keys.ENTER)
    assert page.focus in page.all(".rv-panel .rv-card")
    page.press(Keys.TAB, Keys.TAB, holding=Keys.SHIFT)
    assert page.focus.tag_name == "select"
    page.press(Keys.DOWN)
    assert page.focus.get_property("value").startswith("2 of 4")
    page.press(Keys.ESCAPE)
    assert (page.focus, page.all(".rv-panel")) == (card, [])


def test_the_focused_card_stays_in_sight_through_a_zoom(visit):
    page = visit()
    enter_picture(page)
    page.press(Keys.END)
    natural = page.box(page.focus).width
    page.press("++++++")
    assert page.box(page.focus).width == pytest.approx(natural * 1.25**6, rel=0.03)
    assert page.sees(page.focus)
    page.press("0")
    assert page.box(page.focus).width == pytest.approx(natural, abs=2)
    assert page.sees(page.focus)
