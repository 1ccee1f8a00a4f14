"""Series of steps."""

import pytest
from selenium.webdriver import Keys

from tests.browser.window import until


def test_a_few_steps_are_tabs_and_a_sequence_in_print(visit):
    page = visit("passes")
    assert page.texts("[role=tab]") == ["Input", "FoldConstant", "FuseOps(2)"]
    page.press_in(page.one("[role=tab]"), Keys.RIGHT)
    assert "2 → 1 operator" in page.one(".rv-summary").text
    assert page.one(".rv-removed").get_attribute("data-op") == "exp"
    printed = page.printed()
    assert printed.index("FoldConstant") < printed.index("FuseOps(2)")
    assert printed.count("multiply") >= 3


def test_many_steps_keep_the_open_block_its_unit_and_the_place(visit):
    page = visit("long", (1100, 480))
    assert page.value("document.querySelectorAll('figure .rv-picture').length") == 1
    page.click(page.scroll_to(page.opener("stage3")))
    page.press_in(page.one(".rv-panel select"), Keys.DOWN, Keys.DOWN)
    before = page.box(page.scroll_to(page.one(".rv-open"))).centre[1]
    until(lambda: page.sees(page.tool("Next step")))
    for label in ("Use_tanh", "Use_sigmoid", "Use_erf"):
        page.click(page.tool("Next step"))
        page.one(".rv-summary", label)
        assert page.one(".rv-panel select").get_property("value").startswith("3 of 4")
        assert "stage3" in page.one(".rv-open").text
    assert "erf" in page.value("it.textContent", page.one(".rv-panel"))
    assert page.box(page.one(".rv-open")).centre[1] == pytest.approx(before, abs=60)
    page.press_in(page.one("input[type=range]"), Keys.HOME)
    page.one(".rv-summary", "Input")
    assert page.one(".rv-panel select").get_property("value").startswith("3 of 4")


def test_idle_passes_are_a_line_and_generated_code_is_the_last_step(visit):
    page = visit("long")
    slider = page.one("input[type=range]")
    page.press_in(slider, Keys.END)
    assert page.one(".rv-code pre").text == "void first() {}"
    assert page.one(".rv-stepper select").get_property("value") == "11. c"
    page.press_in(page.one(".rv-kernels select"), Keys.DOWN)
    assert page.one(".rv-code pre").text == "void second() {}"
    page.press_in(slider, Keys.LEFT)
    assert page.one(".rv-stepper select").get_property("value") == "8. Use_abs"
    assert page.one(".rv-note").text == "After this, Idle and Lazy changed nothing."
