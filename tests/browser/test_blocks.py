"""Opening blocks, and the details of a card."""

import pytest
from selenium.webdriver import Keys

from tests.browser.window import DESKTOP, PHONE, SIDEWAYS, Box, until


def test_a_repeat_opens_at_the_chosen_unit_down_to_its_weights_and_closes(visit):
    page = visit()
    page.click(page.opener("stage3"))
    page.press_in(page.one(".rv-panel select"), Keys.DOWN, Keys.DOWN)
    until(lambda: page.value("it.value", page.one(".rv-panel select")).startswith("3 of 4"))
    while not page.all(".rv-panel [data-op='nn.conv2d']:not([aria-expanded])"):
        page.click(page.one(".rv-panel:last-child .rv-card[aria-expanded]"))
    page.click(page.one(".rv-panel:last-child [data-op='nn.conv2d']"))
    details = page.one(".rv-details[popover]").text
    assert "stage3_unit3_conv1_weight 512×512×3×3" in details
    assert "kernel_size\n(3, 3)" in details
    page.click(page.opener("stage3") if not page.all(".rv-open") else page.one(".rv-open"))
    assert page.all(".rv-panel, .rv-details") == []


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_block_opens_whole_and_its_card_stays_under_the_pointer(visit, size):
    page = visit(size=size)
    card = page.scroll_to(page.opener("stage1"))
    before = page.box(card)
    page.click(before.centre)
    assert page.box(card) == pytest.approx(before, abs=2)
    assert page.sees(page.one(".rv-panel strong"))
    assert page.box(page.one(".rv-viewport")).holds(page.box(page.one(".rv-panel")))
    page.click(before.centre)
    assert page.all(".rv-panel") == []


def test_pointing_lights_inputs_and_users(visit):
    page = visit("fan")
    page.hover(page.one("[data-op=branch_b]"))
    assert page.texts(".rv-card.rv-near .rv-title") == ["x", "branch_b", "stack"]


def test_an_operand_in_the_details_leads_to_its_card(visit):
    page = visit("fan")
    page.click(page.one("[data-op=stack]"))
    assert [text.split()[0] for text in page.texts(".rv-link")] == [f"branch_{c}" for c in "abc"]
    page.click(page.one(".rv-link", "branch_c"))
    assert page.focus == page.one("[data-op=branch_c].rv-lit")


def test_details_link_to_the_operators_documentation(visit):
    page = visit()
    page.click(page.one("[data-op='nn.max_pool2d']"))
    page.follow(page.one(".rv-details a", "Documentation"))
    assert page.driver.current_url.endswith("api.html#tvm.relay.nn.max_pool2d")


@pytest.mark.parametrize("size", [SIDEWAYS, PHONE], ids=["sideways", "phone"])
def test_details_lie_on_the_screen_and_clear_of_their_card(visit, size):
    page = visit("fan", size)
    for op in ("branch_a", "branch_c", "stack"):
        card = page.scroll_to(page.one(f"[data-op={op}]"))
        page.click(card)
        details = page.box(page.one(".rv-details"))
        assert Box(0, 0, *size).holds(details)
        assert not details.meets(page.box(card))
        page.click(page.tool("Close"))


def test_details_move_with_their_card_and_leave_with_it(visit):
    page = visit("wide", PHONE)
    card, viewport = page.one("[data-op=stack]"), page.one(".rv-viewport")
    page.click(card)
    details = page.one(".rv-details")
    before = page.box(card).left, page.box(details).left
    page.value("it.scrollLeft += 20", viewport)
    until(lambda: page.box(details).left == pytest.approx(before[1] - 20, abs=1))
    assert page.box(card).left == pytest.approx(before[0] - 20, abs=1)
    page.value("it.scrollLeft = 0", viewport)
    until(lambda: not page.all(".rv-details"))


def test_entry_functions_are_tabs_and_a_kernel_opens_into_its_loops(visit):
    page = visit("kernels")
    page.click(page.one("[role=tab]", "prefill"))
    page.click(page.opener("exp"))
    assert page.texts(".rv-panel [aria-selected=true]") == ["Dataflow"]
    page.click(page.one("[role=tab]", "split"))
    assert page.texts(".rv-marked") == ["prefill"]
    # Only the loops differ.
    assert page.texts(".rv-panel [aria-selected=true]") == ["Loops"]
    assert page.all(".rv-panel .rv-added")
    page.click(page.one(".rv-panel [role=tab]", "Dataflow"))
    assert page.all(".rv-panel .rv-added") == []
    page.click(page.one("[role=tab]", "decode"))
    assert "tanh" in page.opener("").text


def test_on_a_phone_a_kernels_details_stand_under_it(visit):
    page = visit("kernels", PHONE)
    page.tap(page.opener(""))
    details = page.one(".rv-details")
    assert "32 float32" in page.value("it.textContent", details)
    assert page.box(details).top >= page.box(page.one(".rv-panel .rv-picture")).bottom


def test_a_tables_row_leads_to_its_block_whose_details_have_exact_costs(visit):
    page = visit("costs")
    page.click(page.one(".rv-table a", "stage2"))
    card = page.one(".rv-lit", "stage2")
    until(lambda: page.sees(card))
    page.click(card)
    # A unit has a 3×3 and a 1×1 convolution, from 256 channels to 256.
    unit = (9 + 1) * 256 * 256
    details = page.value("it.textContent", page.one(".rv-details"))
    assert f"{unit:,}" in details
    assert f"{4 * unit * 28 * 28:,}" in details
