"""Zooming, panning, fitting, full screen and the download."""

from xml.etree import ElementTree

import pytest
from selenium.webdriver import Keys

from tests.browser.window import PHONE, until

SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll(".rv-board text")]
  .filter((text) => text.checkVisibility())
  .map((text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a))"""


def width(page):
    return page.box(page.one("figure svg")).width


def test_the_wheel_zooms_with_control_and_still_scrolls_the_page_afterwards(visit):
    page = visit()
    natural = width(page)
    for _ in range(4):
        page.wheel((500, 400), -100, holding=Keys.CONTROL)
    until(lambda: width(page) > natural * 1.5)
    zoomed, before = width(page), page.scrolled
    page.wheel((500, 400), 200)
    until(lambda: page.scrolled > before + 100)
    assert width(page) == zoomed
    page.click(page.tool("Fit"))
    assert width(page) == natural


def test_dragging_pans_and_opens_nothing(visit):
    page = visit()
    for _ in range(7):
        page.click(page.tool("Zoom in"))
    before = page.box(page.one("figure svg"))
    page.drag((700, 600), (650, 400))
    after = page.box(page.one("figure svg"))
    assert (before.left - after.left, before.top - after.top) == pytest.approx((50, 200), abs=1)
    assert page.all(".rv-panel, .rv-details") == []


def test_a_pinch_zooms_and_leaves_nothing_to_catch_a_swipe(visit):
    page = visit(size=PHONE)
    natural = width(page)
    page.pinch(195, 450, 20, 40, 60, 80)
    until(lambda: width(page) > natural * 1.5)
    viewport = page.one(".rv-viewport")
    assert page.value("it.scrollHeight - it.clientHeight", viewport) == 0
    assert page.value("getComputedStyle(it).touchAction", viewport) == "pan-x pan-y"


def test_fit_brings_open_blocks_in_too(visit):
    page = visit()
    page.click(page.opener("stage1"))
    for _ in range(4):
        page.click(page.tool("Zoom in"))
    viewport, panel = page.one(".rv-viewport"), page.one(".rv-panel")
    assert not page.box(viewport).holds(page.box(panel))
    page.click(page.tool("Fit"))
    assert page.box(viewport).holds(page.box(panel))
    assert page.box(viewport).holds(page.box(page.one("figure svg")))


def test_on_a_phone_text_keeps_ten_pixels_and_the_picture_pans(visit):
    page = visit("wide", PHONE)
    assert page.value(SMALLEST_TEXT) >= 10
    assert page.value("it.scrollWidth > 2 * it.clientWidth", page.one(".rv-viewport"))
    assert page.value("document.documentElement.scrollWidth") <= PHONE[0]


def test_leaving_full_screen_on_the_last_diagram_keeps_the_place(visit):
    page = visit("last")
    viewer = page.scroll_to(page.one(".rv-viewer"))
    before = page.box(viewer)
    page.click(page.tool("Full screen"))
    until(lambda: page.value("document.fullscreenElement === it", viewer))
    assert page.value("it.offsetWidth == innerWidth", viewer)
    page.click(page.at_rest(page.tool("Full screen")))
    until(lambda: page.box(viewer) == pytest.approx(before, abs=1))


def downloaded(page, name):
    path = page.downloads / name
    path.unlink(missing_ok=True)
    page.click(page.tool("Download as SVG"))
    until(lambda: path.read_bytes().endswith(b"</svg>"))
    return ElementTree.parse(path).getroot()


def test_a_download_has_what_is_on_show_with_its_frames_titles_and_legend(visit):
    page = visit("long")
    page.click(page.tool("Next step"))
    page.one(".rv-summary", "Use_tanh")
    page.click(page.opener("stage2"))
    page.press_in(page.one(".rv-panel select"), Keys.DOWN)
    unit = until(lambda: page.one(".rv-panel select", "2 of 4").get_property("value"))
    svg = downloaded(page, "long.svg")
    texts = [text.text for text in svg.findall("{*}text")]
    assert texts[0] == "Use_tanh"
    assert {"8 added", "8 removed"} <= set(texts) or "8 changed" in texts
    assert f"{page.one('.rv-panel strong').text} · {unit}" in texts
    assert unit.startswith("2 of 4")
    first, block = svg.findall("{*}svg")
    [frame] = (each for each in svg.findall("{*}rect") if each.get("fill") == "none")
    assert float(first.get("width")) < float(frame.get("x")) < float(block.get("x"))
    assert all("fill: rgb(" in box.get("style") for box in block.findall(".//*[@class='rv-box']"))
