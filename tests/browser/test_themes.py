"""Text can be read, and stays on its card, under each theme."""

import re
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from sphinxcontrib_relayviz import saved
from sphinxcontrib_relayviz.graph import Step
from tests.browser.pages import PROSE, stages
from tests.browser.window import until
from tests.sites import Site, directive

#: For each line of text: its colour, its card's, its size in pixels, and whether it fits.
MEASURE = """[...document.querySelectorAll(".rv-board .rv-card text")]
  .filter((text) => text.getBoundingClientRect().width)
  .map((text) => {
    const box = text.closest(".rv-card").querySelector(".rv-box"), style = getComputedStyle(text);
    const size = parseFloat(style.fontSize) * text.getScreenCTM().a;
    const fits = text.getBBox().width < box.getBBox().width;
    return [style.fill, getComputedStyle(box).fill, size, fits];
  })"""
SHADE = """for (const card of document.querySelectorAll(".rv-card"))
  card.setAttribute("class", `rv-card rv-shade-${arguments[0]}`)"""
ADD_STYLE = """const sheet = document.head.appendChild(document.createElement("style"));
sheet.textContent = arguments[0];
return sheet"""
IMMATERIAL = """extensions.append("sphinx_immaterial")
html_theme, html_theme_options = "sphinx_immaterial", {}"""
#: The theme loads in place only the pages that its sitemap lists.
HAS_SITEMAP = "performance.getEntries().some(({ name }) => name.endsWith('sitemap.xml'))"


def luminance(colour):
    channels = [int(each) / 255 for each in re.findall(r"\d+", colour)[:3]]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def is_dark(page):
    return luminance(page.value("getComputedStyle(it).backgroundColor", page.one(".rv-live"))) < 0.2


def assert_legible(page, dark):
    lines = page.value(MEASURE)
    assert len(lines) > 15
    for ink, paper, size, fits in lines:
        darker, lighter = sorted((luminance(ink), luminance(paper)))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5
        assert (size > 10.99, fits) == (True, True)
        assert dark in (None, luminance(paper) < 0.2)


@pytest.fixture(scope="session")
def themed(tmp_path_factory):
    """Builds a page under a theme, once."""
    site = Site(tmp_path_factory.mktemp("themes"))
    site.write("net.json", saved.dumps((Step(stages()),)))
    site.page("index", directive(argument="net.json", detail="overview"), PROSE)
    return cache(lambda theme: site.clean_build("html", "-D", f"html_theme={theme}", out=theme))


@pytest.mark.parametrize("theme", ["pydata_sphinx_theme", "sphinx_rtd_theme", "alabaster"])
def test_text_is_legible_and_the_tools_stay_in_sight_under_each_theme(visit, themed, theme):
    page = visit(themed(theme).folder / "index.html", (1100, 480))
    assert_legible(page, dark=False)
    page.scroll_to(page.one("[data-op='nn.softmax']"))
    assert page.box(page.one(".rv-viewer")).top < 0
    until(lambda: page.sees(page.tool("Fit")))


@pytest.mark.parametrize("element", ["body", "documentElement"])
def test_diagrams_are_dark_where_the_theme_says_so(visit, element):
    page = visit()
    assert_legible(page, dark=False)
    page.run(f"document.{element}.dataset.theme = 'dark'")
    assert_legible(page, dark=True)


@pytest.mark.parametrize(
    ("rules", "dark"),
    [
        ("body, div.body { background: oklch(0.2 0.02 250); color: #ddd }", True),
        ("body, div.body { background: linear-gradient(#111, #223); color: #ddd }", True),
        ("body { background: #111 } div.body { background: #fff; color: #222 }", False),
    ],
    ids=["dark", "gradient", "dark margins"],
)
def test_diagrams_follow_the_real_colours_behind_them_both_ways(visit, themed, rules, dark):
    page = visit(themed("alabaster").folder / "index.html")
    page.at_rest(page.one("figure"))
    sheet = page.run(ADD_STYLE, rules)
    page.at_rest(page.one("figure"))
    until(lambda: is_dark(page) == dark)
    assert_legible(page, dark)
    page.value("it.remove()", sheet)
    until(lambda: not is_dark(page))


@pytest.fixture
def served(tmp_path):
    """The address of a folder. Instant navigation does not work on files."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "out/html")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.mark.parametrize("window", ["chromium"], indirect=True)
def test_a_diagram_comes_alive_after_instant_navigation_and_turns_dark(window, tmp_path, served):
    options = {"font": False, "features": ["navigation.instant"], "site_url": served}
    site = Site(tmp_path, IMMATERIAL.format(options | {"palette": {"scheme": "default"}}))
    site.write("net.json", saved.dumps((Step(stages()),)))
    site.page("model", directive(argument="net.json", detail="overview"))
    site.page("index", ":doc:`Go on <model>`\n")
    site.clean_build()
    page = window.visit(f"{served}index.html")
    until(lambda: page.value(HAS_SITEMAP))
    page.at_rest(page.one("article"))
    page.run("window.isSamePage = true")
    for _ in range(2):  # The second time, our script has run already.
        page.click(page.at_rest(page.one("article a", "Go on")))
        until(lambda: page.value("getComputedStyle(it).display", page.one(".rv-live")) == "flex")
        page.click(page.at_rest(page.opener("stage2")))
        assert "stage2" in page.one(".rv-panel strong").text
        page.run("document.body.dataset.mdColorScheme = 'slate'")
        until(lambda: is_dark(page))
        page.run("document.body.dataset.mdColorScheme = 'default'; history.back()")
    assert page.value("window.isSamePage")
    assert page.take_errors() == []


@pytest.mark.parametrize("window", ["chromium"], indirect=True)
def test_a_dark_system_darkens_only_themes_that_follow_it_and_never_print(visit, themed, window):
    def emulate(media, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        window.driver.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"media": media, "features": features}
        )

    try:
        for page, follows in (themed("alabaster").folder / "index.html", False), ("index", True):
            # One theme stores the scheme that it found, and another would take that for a choice.
            window.run("if (location.protocol == 'file:') localStorage.clear()")
            visit(page)
            emulate("screen", "dark")
            assert_legible(window, dark=follows)
        emulate("print", "dark")
        assert luminance(window.value(MEASURE)[0][1]) > 0.5
    finally:
        emulate("", "")


def test_shades_keep_their_text_legible_and_have_a_legend(visit):
    page = visit("costs")
    assert page.all(".rv-legend .rv-key")
    assert "multiply-adds" in page.one(".rv-totals").text
    for shade in range(6):
        page.run(SHADE, shade)
        for theme in ("light", "dark"):
            page.run("document.body.dataset.theme = arguments[0]", theme)
            assert_legible(page, dark=None)
