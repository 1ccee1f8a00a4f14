"""The reader's place, from step to step and from tab to tab."""

import pytest
from selenium.webdriver import Keys

from tests.browser.pages import LINES
from tests.browser.window import PHONE, until

STEPS = ("LegalizeOps", "AnnotateTIROpPattern", "FuseOps", "FuseTIR")


def choose(page, label):
    page.click(page.one("[role=tab]", label))
    page.one("[aria-selected=true]", label)


def scale(page):
    return page.value("it.getScreenCTM().a", page.one(".rv-first svg"))


def test_an_operator_hands_over_to_its_kernel_the_fused_kernel_and_its_code(visit):
    page = visit("lowering")
    page.click(page.one("[data-op='relax.matmul']"))
    page.one(".rv-details[popover]")
    titles = []
    for step in STEPS:
        choose(page, step)
        titles += page.texts(".rv-panel strong")
        assert page.all(".rv-open.rv-removed") == []
        panel = page.box(page.one(".rv-panel"))
        assert not any(panel.holds(page.box(each)) for each in page.all(".rv-first .rv-added"))
    assert titles == ["matmul", "matmul", "matmul", "fused_matmul_relu"]
    page.click(page.all(".rv-head [role=tab]")[-1])
    assert "fused_matmul_relu" in page.one(".rv-code pre").text
    choose(page, "Input")
    assert page.one(".rv-chosen") == page.one("[data-op='relax.matmul']")


def test_keys_follow_the_second_operator_to_its_code_and_back(visit):
    page = visit("lowering")
    page.give_focus(page.all("[data-op='relax.matmul']")[1])
    page.press(Keys.ENTER, "]")
    assert page.focus == page.one(".rv-open", "matmul1")
    page.press("]]]]")
    assert page.focus == page.one(".rv-code pre", "matmul1")
    assert page.one(".rv-kernels .rv-note").text == "matmul ends up in this kernel."
    page.press_in(page.one(".rv-kernels select"), Keys.UP)
    choose(page, "FuseTIR")
    assert page.texts(".rv-panel strong") == ["fused_matmul_relu"]


def test_a_card_links_to_its_generated_code(visit):
    page = visit("lowering")
    page.click(page.all("[data-op='relax.matmul']")[1])
    page.click(page.one(".rv-link", "Generated code"))
    assert page.one(".rv-kernels select").get_property("value") == "matmul1"


def test_the_zoom_and_the_choice_of_loops_stay_and_switching_moves_nothing(visit):
    page = visit("lowering")
    choose(page, "LegalizeOps")
    page.click(page.tool("Zoom out"))
    page.click(page.one(".rv-added[aria-expanded]", "matmul"))
    zoomed, button = scale(page), page.scroll_to(page.one(".rv-panel [role=tab]", "Loops"))
    before = page.box(button)
    page.click(before.centre)
    assert page.box(page.one(".rv-panel [aria-selected=true]", "Loops")) == pytest.approx(
        before, abs=1
    )
    page.press("]]]]")
    page.one(".rv-code")
    page.press("[")
    assert page.texts(".rv-panel [aria-selected=true]") == ["Loops"]
    assert scale(page) == pytest.approx(zoomed, rel=0.01)


def test_open_blocks_stay_from_one_function_to_the_other(visit):
    page = visit("functions")
    choose(page, "prefill")
    page.click(page.opener("stage2"))
    page.press_in(page.one(".rv-panel select"), Keys.DOWN, Keys.DOWN)
    choose(page, "decode")
    assert page.texts(".rv-panel strong") == ["stage2"]
    assert page.one(".rv-panel select").get_property("value").startswith("3 of 4")


def test_full_screen_keeps_the_zoom(visit):
    page = visit()
    page.click(page.tool("Zoom in"))
    zoomed = scale(page)
    for is_full in (True, False):
        page.click(page.at_rest(page.tool("Full screen")))
        until(lambda is_full=is_full: page.value("!!document.fullscreenElement") == is_full)
        page.at_rest(page.one(".rv-first"))
        assert scale(page) == pytest.approx(zoomed, rel=0.01)


def test_a_click_outside_closes_the_details(visit):
    page = visit("fan")
    page.click(page.one("[data-op=stack]"))
    page.click(page.one(".rv-details strong"))
    assert page.all(".rv-details")
    page.click(page.one("h1"))
    assert page.all(".rv-details") == []


def test_a_long_label_is_in_sight_whole_and_the_picture_does_not_jump(visit):
    page = visit("trace", PHONE)
    tops = set()
    for line in LINES:
        page.click(page.tool("Next step"))
        label = page.one(".rv-long-label span span", line)
        assert page.box(page.one(".rv-stepper")).holds(page.box(label))
        assert page.value("it.scrollWidth <= it.clientWidth", label)
        tops.add(page.box(page.one(".rv-sheet")).top)
    assert len(tops) == 1


def test_a_step_that_stands_alone_is_named(visit):
    assert visit("instruction").one(".rv-step").text == LINES[-1]
