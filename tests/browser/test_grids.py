"""Pointing at grids, moving in them by keyboard, and stepping through a loop."""

import pytest
from selenium.webdriver import Keys

from tests.browser.test_zoom import downloaded
from tests.render.grids.samples import as_file, layout, product
from tests.sites import Site, directive

#: The indices of the cells on show that are under the path of this class.
_UNDER = """const [name, grid] = arguments;
const cells = [...document.querySelectorAll(`${grid} [data-index]`)]
  .filter((each) => each.checkVisibility());
const svg = cells[0].ownerSVGElement;
return cells.filter((cell) => {
  const { x, y, width, height } = cell.getBoundingClientRect();
  const point = new DOMPoint(x + width / 2, y + height / 2)
    .matrixTransform(svg.getScreenCTM().inverse());
  return svg.querySelector(name).isPointInFill(point) !== (name === ".rv-grid-dark");
}).map((cell) => cell.dataset.index);"""


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("grids"))
    site.write("layout.json", as_file(layout("flat // 8 * 2 + flat % 2", "flat % 8 // 2")))
    site.write("large.json", as_file(layout("flat // 256 % 8", "flat // 2048", (128, 256))))
    site.write("product.json", as_file(product()))
    site.page("large", directive(argument="large.json"))
    site.page("product", directive(argument="product.json", view="access"))
    site.page("index", directive(argument="layout.json"))
    return site.clean_build().folder


@pytest.fixture
def open_page(visit, pages):
    def open_page(name):
        window = visit(pages / f"{name}.html")
        window.one(".rv-grid-hint")
        return window

    return open_page


def lit(window, grid="[data-buffer]"):
    return window.run(_UNDER, ".rv-grid-dark", grid)


def readout(window):
    return window.texts(".rv-grid-readout")[0]


def test_pointing_lights_all_that_the_thread_holds(open_page):
    window = open_page("index")
    assert len(lit(window)) == 32
    window.hover(window.one('[data-index="2,5"]'))
    assert lit(window) == ["2,1", "2,3", "2,5", "2,7"]
    assert readout(window) == "[2, 5]: laneid=5, m=2"
    window.hover(window.one("h1"))
    assert len(lit(window)) == 32


def test_a_cell_that_is_chosen_is_lit_in_the_inverse_too(open_page):
    window = open_page("index")
    window.click(window.one('[data-index="2,5"]'))
    window.click(window.one("[role=tab]", "Inverse"))
    # A tab's grid is unpacked after the tab opens, and gets its readout once it is live.
    window.one(".rv-chart:has([data-inverse]) .rv-grid-readout")
    assert lit(window, "[data-inverse]") == ["2,1", "2,3", "2,5", "2,7"]
    assert window.run(_UNDER, ".rv-grid-chosen", "[data-inverse]") == ["2,5"]


def test_the_keyboard_moves_from_cell_to_cell(open_page):
    window = open_page("index")
    window.value("it.focus()", window.one(".rv-chart-grid"))
    window.press(Keys.ARROW_RIGHT, Keys.ARROW_RIGHT, Keys.ARROW_DOWN)
    assert readout(window) == "[1, 1]: laneid=3, m=0"
    assert lit(window) == ["1,1", "1,3", "1,5", "1,7"]
    window.press(Keys.ESCAPE)
    assert len(lit(window)) == 32


def test_a_grid_with_no_hooks_can_be_pointed_at(open_page):
    window = open_page("large")
    cells = window.box(window.one("[data-buffer] .rv-bounds"))
    window.click((round(cells.left + 11), round(cells.top + 2 * 19 + 1)))
    row, column = map(int, readout(window)[1:].partition("]")[0].split(","))
    assert abs(row - 19) <= 1 and abs(column - 5) <= 1
    assert readout(window).endswith(f"laneid={row % 8}, m={row // 8}")


def test_stepping_a_fixed_loop_moves_the_tile(open_page):
    window = open_page("product")
    cell = window.box(window.one('[data-buffer="C"] [data-index="1,6"]')).centre
    window.hover(cell)
    assert readout(window) == "C[1, 6]: not touched here"
    window.click(window.tool("Next value"))
    assert window.texts(".rv-summary") == ["At i_0=0, j_0=1, coloured by k_0"]
    window.hover(cell)
    assert readout(window) == "C[1, 6]: read and written by k_0=0; k_0=1"
    window.click(window.tool("Previous value"))
    assert window.all('[data-buffer="C"] [data-index="1,6"][data-owners=""]')


def test_stepping_the_colouring_loop_lights_one_iteration(open_page):
    window = open_page("product")
    window.tool("Loop to step through").send_keys("k_0")
    for _ in range(2):
        window.click(window.tool("Next value"))
    assert window.texts(".rv-loop-stepper output") == ["k_0=1"]
    assert lit(window, '[data-buffer="A"]') == [f"{i},{k}" for i in range(4) for k in range(4, 8)]


def test_grids_are_zoomed_and_saved_by_the_same_buttons_as_a_graph(open_page):
    page = open_page("index")
    grid = page.one(".rv-chart-grid")
    natural = page.box(grid).width
    for _ in range(5):
        page.click(page.tool("Zoom in"))
    assert page.box(grid).width == pytest.approx(natural * 1.25**5, abs=1)
    assert page.value("document.documentElement.scrollWidth <= innerWidth")
    page.click(page.tool("Fit"))
    assert page.box(grid).width == natural
    [picture] = downloaded(page, "diagram.svg").findall("{*}svg")
    cells = picture.findall(".//*[@data-index]")
    assert len(cells) == len(page.all("[data-index]")) > 0
