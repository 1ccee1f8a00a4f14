"""Series of steps, and the text beside them."""

import pytest
from selenium.webdriver import Keys

from tests.browser.window import PHONE, until

SELECTED = """getSelection().selectAllChildren(arguments[0]); return getSelection().toString()"""


def test_a_few_steps_are_tabs_and_a_sequence_in_print(visit):
    page = visit("passes")
    assert page.texts("[role=tab]") == ["Input", "FoldConstant", "FuseOps(2)"]
    page.one("[role=tab]").send_keys(Keys.RIGHT)
    assert "2 → 1 operator" in page.one(".rv-summary").text
    assert page.one(".rv-removed").get_attribute("data-op") == "exp"
    printed = page.printed()
    assert printed.index("FoldConstant") < printed.index("FuseOps(2)")
    assert printed.count("multiply") >= 3


def test_many_steps_keep_the_open_block_its_unit_and_the_place(visit):
    page = visit("long", (1100, 480))
    assert page.value("document.querySelectorAll('figure .rv-picture').length") == 1
    page.click(page.scroll_to(page.opener("stage3")))
    page.one(".rv-panel select").send_keys(Keys.DOWN, Keys.DOWN)
    before = page.box(page.scroll_to(page.one(".rv-open"))).centre[1]
    until(lambda: page.sees(page.tool("Next step")))
    for label in ("Use_tanh", "Use_sigmoid", "Use_erf"):
        page.click(page.tool("Next step"))
        page.one(".rv-summary", label)
        assert page.one(".rv-panel select").get_property("value").startswith("3 of 4")
        assert "stage3" in page.one(".rv-open").text
    assert "erf" in page.value("it.textContent", page.one(".rv-panel"))
    assert page.box(page.one(".rv-open")).centre[1] == pytest.approx(before, abs=60)
    page.one("input[type=range]").send_keys(Keys.HOME)
    page.one(".rv-summary", "Input")
    assert page.one(".rv-panel select").get_property("value").startswith("3 of 4")


def test_idle_passes_are_a_line_and_generated_code_is_the_last_step(visit):
    page = visit("long")
    slider = page.one("input[type=range]")
    slider.send_keys(Keys.END)
    assert page.one(".rv-code pre").text == "void first() {}"
    assert page.one(".rv-stepper select").get_property("value") == "11. c"
    page.one(".rv-kernels select").send_keys(Keys.DOWN)
    assert page.one(".rv-code pre").text == "void second() {}"
    slider.send_keys(Keys.LEFT)
    assert page.one(".rv-stepper select").get_property("value") == "8. Use_abs"
    assert page.one(".rv-note").text == "After this, Idle and Lazy changed nothing."


def test_cards_and_lines_light_each_other(visit):
    page = visit("swap")
    assert page.box(page.one(".rv-viewport")).right <= page.box(page.one("pre")).left
    page.hover(page.one("[data-op=tanh]"))
    assert page.texts(".rv-near-line") == ["  %2 = tanh(%1);\n"]
    page.hover(page.one("pre > span", "log("))
    assert page.texts(".rv-pointed .rv-title") == ["log"]
    page.click(page.one("[data-op=exp]"))
    page.hover((5, 5))
    assert page.texts(".rv-chosen-line") == ["  %1 = exp(%x);\n"]
    assert not page.box(page.one(".rv-details")).meets(page.box(page.one("pre")))


def test_a_block_lights_its_range_and_a_line_inside_it_opens_it(visit):
    page = visit("long")
    page.hover(page.opener("stage2"))
    page.one(".rv-near-line")
    assert sum("conv2d" in line for line in page.texts(".rv-near-line")) == 8
    line = page.scroll_to(page.one("pre > span", "stage3_unit2_conv2_weight"))
    page.click((round(page.box(line).left) + 40, page.box(line).centre[1]))
    assert page.one(".rv-panel select").get_property("value").startswith("2 of 4")
    assert "1×1" in page.one(".rv-panel [data-op='nn.conv2d'].rv-lit").text


@pytest.mark.parametrize("stages", [("stage2", "stage3"), ("stage3", "stage1")], ids="-".join)
def test_the_text_jumps_to_a_line_and_stays_there_however_long_its_lines(visit, stages):
    page = visit("wrapped")
    for stage in stages:
        page.hover(page.opener(stage))
        line = page.at_rest(page.one(".rv-near-line", f"{stage}_unit1_conv1"))
        text = page.box(page.one("pre"))
        assert page.sees(line)
        assert page.box(line).top < text.centre[1]


def test_a_signature_scrolls_by_itself_and_other_lines_show_whole(visit):
    page = visit("wrapped")
    hidden = "it.scrollHeight - it.clientHeight"
    signature = page.at_rest(page.one("pre > span", "@main"))
    assert page.value(hidden, signature) > 0
    assert page.value(hidden, page.scroll_to(page.one("pre > span", "stage1_unit1_conv1"))) == 0


def test_a_diff_shows_both_lines_and_copies_only_the_program(visit):
    page = visit("swap")
    page.click(page.one("[role=tab]", "sigmoid"))
    assert (page.texts("del"), page.texts("ins")) == (
        ["  %2 = tanh(%1);\n"],
        ["  %2 = sigmoid(%1);\n"],
    )
    program = "def @main(%data) {\n  %1 = exp(%x);\n  %2 = sigmoid(%1);\n  %3 = log(%2);\n}"
    assert page.run(SELECTED, page.one("pre")).strip() == program
    page.click(page.tool("Copy"))
    page.one(".rv-done")
    page.run("document.querySelector('article').prepend(document.createElement('textarea'))")
    page.click(page.one("textarea"))
    page.press("v", holding=Keys.CONTROL)
    assert until(lambda: page.focus.get_property("value")) == f"{program}\n"


def test_the_text_has_the_sites_own_colours(visit):
    page = visit("swap")
    colour = "getComputedStyle(it).color"
    assert page.value(colour, page.one("pre .k")) != page.value(colour, page.one("pre"))


def test_on_a_phone_the_text_is_a_tab(visit):
    page = visit("swap", PHONE)
    assert page.all("pre") == []
    page.tap(page.one("[data-op=tanh]"))
    page.tap(page.one("[role=tab]", "Text"))
    assert page.one(".rv-chosen-line").text.strip() == "%2 = tanh(%1);"
    assert page.all(".rv-picture") == []
