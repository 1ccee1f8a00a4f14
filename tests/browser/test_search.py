"""The diagram's own search."""

from selenium.webdriver import Keys

from tests.browser.window import PHONE, until

TYPE = """const [box, query] = arguments;
box.value = query;
box.dispatchEvent(new Event("input"));
return document.querySelector(".rv-count").textContent"""


def test_what_cards_show_is_found_as_people_write_it(visit):
    page = visit()
    # A stage has a dense layer and four units of five operators. A unit has one 3×3 convolution.
    expected = {
        "1xnx768": 1,
        "(1, n, 768)": 1,
        "(1, 256, 28, 28)": 21,
        "[1,256,28,28]": 21,
        "1 × 256 × 28": 21,
        "conv2d 1x512x14x14": 8,
        "256x256x3x3": 4,
        "3x3": 12,
        "1x1": 12,
        "padding=(1, 1, 1, 1)": 12,
        "1x1000": 1,
        "1x100": 0,
        "STAGE2_unit3_conv1": 1,
        "stage2.unit3.conv1": 1,
        "stage2_unit3": 2,
        "a(b[": 0,
    }
    assert page.find("3x3") == "12 found"
    found = {query: page.run(TYPE, page.focus, query) for query in expected}
    assert found == {query: f"{number} found" for query, number in expected.items()}


def test_the_current_match_stands_out_and_the_counter_stays_in_sight(visit):
    page = visit(size=(1100, 500))
    assert page.find("add 1x512x14x14") == "4 found"
    assert ["stage3" in text for text in page.texts(".rv-found")] == [True]
    page.press(Keys.ENTER, holding=Keys.SHIFT)
    current = page.one(".rv-current")
    assert (current.get_attribute("data-op"), page.sees(current)) == ("add", True)
    assert page.scrolled > 100
    counter = page.one(".rv-count")
    until(lambda: page.sees(counter))
    assert counter.text == "4 of 4"
    outline = "getComputedStyle(it.querySelector('.rv-box')).stroke"
    other = page.one(".rv-card.rv-found:not(.rv-current)")
    assert page.value(outline, current) != page.value(outline, other)


def test_a_finger_goes_from_match_to_match(visit):
    page = visit(size=PHONE)
    page.find("3x3")
    for label, position in ("Next", 1), ("Previous", 12), ("Previous", 11):
        button = page.tool(f"{label} match")
        until(lambda button=button: page.sees(button))
        page.tap(button)
        until(lambda position=position: page.one(".rv-count").text == f"{position} of 12")
        assert page.sees(page.one(".rv-current"))


def test_a_card_in_an_open_repeat_stands_for_every_unit(visit):
    page = visit("layers")
    assert page.find("layers.4.mlp.down") == "1 found"
    assert "×6" in page.one(".rv-heading.rv-found").text
    [card] = page.all(".rv-card.rv-found")
    page.press(Keys.ENTER)
    assert page.one(".rv-open") == card
    assert page.one(".rv-panel select").get_property("value").startswith("5 of 6")
    page.click(page.one(".rv-current"))
    assert "layers.4.mlp.down" in page.one(".rv-details[popover]").text


def test_the_next_arrow_stays_under_the_pointer_while_the_page_scrolls(visit):
    page = visit(size=(1100, 560))
    page.find("add")
    arrow, scrolled = page.tool("Next match"), set()
    point = page.box(arrow).centre
    for position in range(1, 11):
        page.click(point)
        page.one(".rv-count", f"{position} of 12")
        assert (page.box(arrow).centre, page.sees(arrow)) == (point, True)
        assert page.sees(page.one(".rv-current"))
        scrolled.add(page.scrolled)
    assert len(scrolled) > 1


def test_a_match_has_a_path_a_key_goes_to_it_and_escape_closes_what_was_opened(visit):
    page = visit()
    page.click(page.opener("stage1"))
    page.find("stage3.unit2.conv2")
    page.press(Keys.ENTER)
    path = page.one(".rv-path", "›").text
    assert path.startswith("stage3 (2 of 4") and path.endswith("conv2d")
    page.press(Keys.DOWN)
    assert page.focus == page.one(".rv-current")
    page.press(Keys.ESCAPE)
    assert page.texts(".rv-panel strong") == ["stage1"]
    assert page.all(".rv-searching") == []
    assert "stage3" in page.focus.text


def test_numbers_are_whole_and_the_words_of_a_blocks_card_are_found(visit):
    page = visit("layers")
    assert page.find("layers_4_mlp") == "2 found"
    # Each layer's two blocks say "4 → 4 → 4", and none has a 44.
    queries = {"4 → 4 → 4": "12 found", "layers.44": "0 found", "ayers.4": "4 found"}
    assert {query: page.run(TYPE, page.focus, query) for query in queries} == queries


def test_a_number_stays_with_what_it_counts(visit):
    page = visit("heads")
    assert page.find("12 heads") == "1 found"
    assert ["12 heads" in text for text in page.texts(".rv-card.rv-found")] == [True]
    assert page.run(TYPE, page.focus, "2 heads") == "1 found"
