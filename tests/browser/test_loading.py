"""What a reader does before the rest of a diagram has loaded.

Each test acts within one script, so the loading that it starts cannot end before it has finished.
"""

PRESS = """const [element, keys] = arguments;
for (const key of keys)
  element.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));"""
CLICK = """for (const element of arguments)
  element.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));"""


def step(page):
    page.settle()
    return page.one(".rv-stepper select").get_property("value")


def test_each_click_on_next_counts(visit):
    page = visit("long")
    page.run(CLICK, *[page.tool("Next step")] * 3)
    assert step(page) == "3. Use_erf"


def test_keys_stop_at_the_last_step(visit):
    page = visit("long")
    page.run(PRESS, page.one(".rv-card"), "]" * 20 + "[")
    assert step(page) == "8. Use_abs"


def test_a_click_on_a_line_opens_its_block(visit):
    page = visit("long")
    page.run(CLICK, page.one("pre > span", "stage1_unit2_conv2_weight"))
    assert page.one(".rv-panel select").get_property("value").startswith("2 of 4")


def test_a_click_on_a_card_is_dropped_once_its_step_is_left(visit):
    page = visit("long")
    page.run(CLICK, page.tool("Next step"), page.one("[data-op='nn.softmax']"))
    assert step(page) == "1. Use_tanh"
    assert page.value("document.querySelector('.rv-details')") is None
