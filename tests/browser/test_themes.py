"""Text can be read, and stays on its card, under each theme."""

import re

import pytest

#: For each line of text: its colour, its card's, its size in pixels, and whether it fits.
MEASURE = """() => [...document.querySelectorAll(".rv-board .rv-card text")]
  .filter((text) => text.getBoundingClientRect().width)
  .map((text) => {
    const box = text.closest(".rv-card").querySelector(".rv-box"), style = getComputedStyle(text);
    const size = parseFloat(style.fontSize) * text.getScreenCTM().a;
    const fits = text.getBBox().width < box.getBBox().width;
    return [style.fill, getComputedStyle(box).fill, size, fits];
  })"""


def luminance(colour):
    channels = [int(each) / 255 for each in re.findall(r"\d+", colour)[:3]]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def assert_legible(page, dark):
    lines = page.evaluate(MEASURE)
    assert len(lines) > 30
    for ink, paper, size, fits in lines:
        darker, lighter = sorted((luminance(ink), luminance(paper)))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5
        assert (luminance(paper) < 0.2, size > 10.99, fits) == (dark, True, True)


@pytest.mark.parametrize(
    ("theme", "has_dark"),
    [
        ("furo", True),
        ("pydata_sphinx_theme", True),
        ("sphinx_rtd_theme", False),
        ("alabaster", False),
    ],
)
def test_diagrams_are_dark_only_where_the_page_is(site, visit, theme, has_dark):
    site.clean_build("html", "-D", f"html_theme={theme}", out=theme)
    assert_legible(visit(out=theme, color_scheme="light"), dark=False)
    page = visit(out=theme, color_scheme="dark")
    assert_legible(page, dark=has_dark)
    page.emulate_media(media="print")
    assert luminance(page.evaluate(MEASURE)[0][1]) > 0.5
