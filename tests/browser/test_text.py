"""The program's text, beside its picture or under it."""

import pytest
from selenium.webdriver import Keys

from tests.browser.window import PHONE, WIDE, until

SELECTED = """getSelection().selectAllChildren(arguments[0]); return getSelection().toString()"""
#: The first line that is in sight in a text.
TOP_LINE = """[...it.children].find((line) =>
  line.getBoundingClientRect().top >= it.getBoundingClientRect().top).textContent"""
#: How many characters of a line fit into a text's width.
COLUMNS = """const [pre] = arguments, line = pre.firstElementChild, range = new Range();
pre.scrollTop = 0;
line.style.contentVisibility = "visible";
range.selectNodeContents(line);
const { left, width } = range.getBoundingClientRect();
const room = pre.getBoundingClientRect().left + pre.clientWidth - left;
return room / (width / line.textContent.trimEnd().length)"""
#: The button has its tick only for a moment, which a busy machine may miss.
NOTE_THE_TICK = """const [button] = arguments;
new MutationObserver(() => (window.wasTicked ||= button.matches(".rv-done")))
  .observe(button, { attributes: true })"""


def is_beside(page):
    picture, text = page.box(page.one(".rv-viewport")), page.box(page.one("pre"))
    assert picture.right <= text.left or picture.bottom <= text.top + 1
    return picture.right <= text.left


def test_the_text_is_beside_the_picture_only_with_80_columns_and_in_every_step(visit):
    places = set()
    for width in (800, 1000, 1150, 1500):
        page = visit("module", (width, 800))
        first = is_beside(page)
        assert page.run(COLUMNS, page.one("pre")) >= 80
        # This step's picture is much the wider.
        page.click(page.one("[role=tab]", "Widen"))
        page.one(".rv-added")
        assert is_beside(page) == first
        places.add(first)
    assert places == {True, False}


def test_the_text_opens_on_the_entry_function_and_has_a_menu_of_the_others(visit):
    page = visit("module", WIDE)
    text, menu = page.one("pre"), page.tool("Go to a function")
    assert page.value(TOP_LINE, text).startswith("def @main")
    until(lambda: menu.get_property("value") == "main")
    page.press_in(menu, Keys.UP)
    assert page.value(TOP_LINE, text).startswith("def @helper")


def test_the_place_in_the_text_stays_from_step_to_step(visit):
    page = visit("module", WIDE)
    page.value("it.scrollTop = 18 * 30", page.one("pre"))
    line = page.value(TOP_LINE, page.one("pre"))
    assert "filler" in line
    for step in ("Widen", "Input"):  # The first adds lines above that one.
        page.click(page.one("[role=tab]", step))
        page.one("[aria-selected=true]", step)
        assert page.value(TOP_LINE, page.one("pre")) == line


def test_no_line_wraps_so_each_keeps_its_indentation(visit):
    page = visit("wrapped")
    text = page.one("pre")
    assert page.value("new Set([...it.children].map((e) => e.offsetHeight)).size", text) == 1
    assert page.value("it.scrollWidth > 2 * it.clientWidth", text)
    assert page.value("document.documentElement.scrollWidth <= innerWidth")


def test_cards_and_lines_light_each_other(visit):
    page = visit("swap")
    page.hover(page.one("[data-op=tanh]"))
    assert page.texts(".rv-near-line") == ["  %2 = tanh(%1);\n"]
    page.hover(page.one(".rv-output"))
    assert page.texts(".rv-near-line") == ["  %3 = log(%2);\n"]
    page.hover(page.one("pre > span", "log("))
    assert page.texts(".rv-pointed .rv-title") == ["log", "output"]
    page.click(page.one("[data-op=exp]"))
    page.hover((5, 5))
    assert page.texts(".rv-chosen-line") == ["  %1 = exp(%x);\n"]


def test_keys_go_from_a_card_to_its_line_along_the_text_and_back_to_a_card(visit):
    page = visit("swap")
    page.give_focus(page.one("[data-op=exp]"))
    page.press(Keys.ENTER, Keys.TAB)
    assert page.focus.text == "Text"
    page.press(Keys.ENTER, Keys.DOWN)
    assert page.focus.text.strip() == "%2 = tanh(%1);"
    assert page.texts(".rv-pointed .rv-title") == ["tanh"]
    page.press(Keys.ENTER)
    assert page.focus == page.one("[data-op=tanh]")
    page.press(Keys.TAB, Keys.TAB, Keys.END, Keys.UP)  # Past the button that copies.
    assert page.focus.text.strip() == "%3 = log(%2);"


def test_a_block_lights_its_range_and_a_line_inside_it_opens_it_and_stays_put(visit):
    page = visit("long")
    page.hover(page.opener("stage2"))
    page.one(".rv-near-line")
    assert sum("conv2d" in line for line in page.texts(".rv-near-line")) == 8
    line = page.scroll_to(page.one("pre > span", "stage3_unit2_conv2_weight"))
    before = page.box(line)
    page.click((round(before.left) + 40, before.centre[1]))
    assert page.one(".rv-panel select").get_property("value").startswith("2 of 4")
    assert "1×1" in page.one(".rv-panel [data-op='nn.conv2d'].rv-lit").text
    assert page.box(line).top == pytest.approx(before.top, abs=2)


def test_pointing_at_a_card_scrolls_the_text_to_its_line(visit):
    page = visit("wrapped")
    for stage in ("stage3", "stage1"):
        page.hover(page.opener(stage))
        line = page.box(page.one(".rv-near-line", f"{stage}_unit1_conv1"))
        text = page.box(page.one("pre"))
        assert text.top <= line.top < line.bottom <= text.bottom


def test_a_diff_shows_both_lines_and_copies_only_the_program(visit):
    page = visit("swap")
    page.click(page.one("[role=tab]", "sigmoid"))
    assert (page.texts("del"), page.texts("ins")) == (
        ["  %2 = tanh(%1);\n"],
        ["  %2 = sigmoid(%1);\n"],
    )
    program = "def @main(%data) {\n  %1 = exp(%x);\n  %2 = sigmoid(%1);\n  %3 = log(%2);\n}"
    assert page.run(SELECTED, page.one("pre")).strip() == program
    page.run(NOTE_THE_TICK, page.tool("Copy"))
    page.click(page.tool("Copy"))
    until(lambda: page.value("window.wasTicked"))
    page.run("document.querySelector('article').prepend(document.createElement('textarea'))")
    page.click(page.one("textarea"))
    page.press("v", holding=Keys.CONTROL)
    assert until(lambda: page.focus.get_property("value")) == f"{program}\n"


def test_the_text_has_the_sites_own_colours(visit):
    page = visit("swap")
    colour = "getComputedStyle(it).color"
    assert page.value(colour, page.one("pre .k")) != page.value(colour, page.one("pre"))


def test_on_a_phone_the_text_is_under_the_picture(visit):
    page = visit("swap", PHONE)
    assert not is_beside(page)
    page.tap(page.one("[data-op=tanh]"))
    assert page.one(".rv-chosen-line").text.strip() == "%2 = tanh(%1);"
