"""What the script makes of a grid, against the picture that Python draws for the same value."""

from dataclasses import replace

import pytest
from bs4 import BeautifulSoup

from sphinxcontrib_relayviz.graph import Function, Graph, Step
from sphinxcontrib_relayviz.indexing import Access, Buffer, Indexing, Loop
from sphinxcontrib_relayviz.options import ViewOptions
from sphinxcontrib_relayviz.render.parts import Chart
from sphinxcontrib_relayviz.render.pipeline import draw
from sphinxcontrib_relayviz.render.single_page.html import html_page
from sphinxcontrib_relayviz.render.svg.markup import chart_svg
from tests.graphs import ENGINE

SLIDE = """const [slider, value] = arguments;
slider.value = value;
slider.dispatchEvent(new Event("input"))"""
#: Slices of a batch, a wrapped vector, and a tile whose hooks are too long for the page.
INDICES = {
    "A": (("300", "1200", "8"), ("v0", "v0 * 4 + v1 % 4", "v1 // 8")),
    "B": (("19200",), ("v0 * 64 + v1 * 2",)),
    "C": (("9600", "32"), ("v0 * 32 + v1", "v2")),
}
KERNEL = Indexing(
    "main",
    tuple(Buffer(name, shape, dtype="int8") for name, (shape, _) in INDICES.items()),
    (Loop("outer", stop="300"), Loop("a_long_name", stop="32"), Loop("inner", stop="32")),
    tuple(Access(at, "read", (0, 1, 2), each) for at, (_, each) in enumerate(INDICES.values())),
)
OPTIONS = ViewOptions(view="access", color_by="a_long_name")


def drawn(value, target):
    graph = Graph("tir", (), (Function("main", "tir"),), indexing=(KERNEL,))
    return draw((Step(graph),), replace(OPTIONS, at=f"outer={value}"), target, ENGINE)


def contents(svg):
    """The texts, the hooks of each buffer, and where the windows lie on the maps."""
    soup = BeautifulSoup(svg, "html.parser")
    hooks = [
        [grid["data-buffer"], [cell.attrs for cell in grid.select("[data-index]")]]
        for grid in soup.select("[data-buffer]")
    ]
    places = [float(each[name]) for each in soup.select(".rv-map-window") for name in "xy"]
    return [text.text for text in soup.select("text")], hooks, places


@pytest.mark.parametrize("window", ["chromium"], indirect=True)
def test_a_grid_has_the_numbers_and_hooks_of_each_value_that_it_is_stepped_to(visit, tmp_path):
    html = html_page(drawn(0, "html"), "Stepping")
    assert html.count("data-index=") < 1024
    (path := tmp_path / "stepping.html").write_text(html, "utf-8")
    page = visit(path)
    for value in (0, 170, 299):
        page.run(SLIDE, page.tool("Value of the loop"), value)
        (chart,) = drawn(value, "svg").steps[0].tabs[0].parts_of(Chart)
        texts, hooks, places = contents(page.value("it.outerHTML", page.one(".rv-chart-grid")))
        assert len(hooks[2][1]) == 1024
        assert (texts, hooks, pytest.approx(places, abs=0.11)) == contents(chart_svg(chart))
