from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}


def card(scope, text):
    return scope.locator(".rv-board .rv-card, .rv-panel .rv-card", has_text=text).first


def width(page):
    return page.locator("figure svg").first.bounding_box()["width"]


def test_blocks_open_down_to_an_operator_and_close(visit):
    page = visit()
    card(page, "stage3").click()
    page.locator(".rv-panel .rv-heading text").first.click()
    panel = page.locator(".rv-panel").last
    panel.locator("select").select_option(index=2)
    panel.locator("[data-op='nn.conv2d']").nth(1).click()
    details = page.locator(".rv-details")
    expect(details).to_contain_text("stage3_unit4_conv2_weight 256×256×3×3")
    expect(details).to_contain_text("data_layoutNCHW")
    card(page, "stage3").click()
    expect(page.locator(".rv-panel, .rv-details")).to_have_count(0)


def test_hovering_lights_inputs_and_users(visit):
    page = visit()
    card(page, "max_pool2d").hover()
    near = page.locator(".rv-card.rv-near .rv-title")
    expect(near).to_contain_text(["conv0", "max_pool2d", "stage1"])
    expect(near).to_have_count(3)


@pytest.mark.parametrize(
    ("query", "count", "holder"),
    [("stage2_unit3_conv1", 1, "stage2"), ("conv2d 1x512x7x7", 6, "stage4")],
)
def test_search_finds_what_closed_blocks_hold(visit, query, count, holder):
    page = visit()
    page.locator("figure input").fill(query)
    expect(page.locator(".rv-count")).to_have_text(f"{count} found")
    expect(page.locator(".rv-found")).to_contain_text([holder])
    page.keyboard.press("Enter")
    expect(page.locator(".rv-panel .rv-lit")).to_have_attribute("data-op", "nn.conv2d")
    expect(page.locator(".rv-lit")).to_be_in_viewport()


def test_the_wheel_scrolls_the_page_and_zooms_only_with_control(visit):
    page = visit()
    natural = width(page)
    page.mouse.move(700, 400)
    page.mouse.wheel(0, 200)
    page.wait_for_function("scrollY > 100")
    assert width(page) == natural
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.wait_for_function(f"document.querySelector('figure svg').clientWidth > {natural * 1.1}")
    page.keyboard.up("Control")
    page.get_by_label("Fit").click()
    assert width(page) == natural


def test_dragging_pans_and_opens_nothing(visit):
    page = visit()
    for _ in range(6):
        page.get_by_label("Zoom in").click()
    viewport = page.locator(".rv-viewport")
    before = viewport.evaluate("e => [e.scrollLeft, e.scrollTop]")
    page.mouse.move(700, 600)
    page.mouse.down()
    page.mouse.move(650, 400, steps=4)
    page.mouse.up()
    assert viewport.evaluate("e => [e.scrollLeft, e.scrollTop]") == [
        before[0] + 50,
        before[1] + 200,
    ]
    expect(page.locator(".rv-panel, .rv-details")).to_have_count(0)


def test_full_screen(visit):
    page = visit()
    page.get_by_label("Full screen").click()
    page.wait_for_function("document.querySelector('.rv-viewer').clientWidth == innerWidth")
    page.get_by_label("Full screen").click()
    page.wait_for_function("document.querySelector('.rv-viewer').clientWidth < innerWidth")


def test_a_download_is_what_is_on_show_with_its_colours(visit):
    page = visit()
    card(page, "conv0").click()
    with page.expect_download() as download:
        page.get_by_label("Download as SVG").click()
    assert download.value.suggested_filename == "net.svg"
    svg = ElementTree.parse(download.value.path())
    assert len(svg.findall("{*}svg")) == 2
    assert "fill: rgb(220, 237, 251)" in svg.find(".//*[@data-op='nn.conv2d']//{*}rect").get(
        "style"
    )


def test_the_keyboard_does_it_all(visit):
    page = visit()
    page.locator("figure input").focus()
    page.keyboard.press("Shift+Tab")
    expect(card(page, "data")).to_be_focused()
    for key in ("ArrowDown", "ArrowDown", "Enter", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".rv-details strong")).to_have_text("nn.conv2d")
    page.keyboard.press("Escape")
    expect(page.locator(".rv-panel")).to_have_count(1)
    page.keyboard.press("Escape")
    expect(card(page, "conv0")).to_be_focused()
    natural = width(page)
    page.keyboard.press("+")
    assert width(page) == pytest.approx(natural * 1.25, abs=1)


def test_on_a_phone_a_tap_opens_a_pinch_zooms_and_the_page_stays_narrow(visit):
    page = visit(**PHONE)
    card(page, "conv0").tap()
    expect(page.locator(".rv-panel [data-op='nn.conv2d']")).to_be_in_viewport(ratio=0.9)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    natural, touch = width(page), page.context.new_cdp_session(page)
    for kind, spread in (
        ("touchStart", 20),
        ("touchMove", 40),
        ("touchMove", 60),
        ("touchMove", 80),
    ):
        points = [{"x": 195 + side * spread, "y": 400, "id": side + 1} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.wait_for_function(f"document.querySelector('figure svg').clientWidth > {natural * 1.2}")


def test_steps_are_tabs_and_a_sequence_in_print(visit):
    page = visit("passes")
    expect(page.get_by_role("tab")).to_have_text(["Input", "FoldConstant", "FuseOps(2)"])
    page.get_by_role("tab").first.press("ArrowRight")
    expect(page.locator(".rv-summary:visible")).to_contain_text(["2 → 1 operator"])
    expect(page.locator(".rv-removed:visible")).to_have_attribute("data-op", "exp")
    page.emulate_media(media="print")
    expect(page.locator(".rv-picture:visible")).to_have_count(3)


def test_prose_opens_the_blocks_round_a_card_and_lights_it(visit):
    page = visit("prose")
    page.get_by_text("that one").click()
    expect(page.locator(".rv-lit")).to_be_in_viewport()
    page.locator(".rv-lit").click()
    expect(page.locator(".rv-details")).to_contain_text("stage3_unit4_conv2_weight")


def test_details_link_to_the_operators_documentation(visit):
    page = visit()
    card(page, "max_pool2d").click()
    page.get_by_role("link", name="Documentation", exact=True).click()
    page.wait_for_url("**/api.html#tvm.relay.nn.max_pool2d")


def test_without_javascript_the_picture_stands_and_blocks_open(visit):
    page = visit(java_script_enabled=False)
    convolutions = page.locator("[data-op='nn.conv2d']:visible")
    expect(convolutions).to_have_count(0)
    page.locator(".rv-card", has_text="conv0").first.click()
    expect(convolutions).to_have_count(1)
