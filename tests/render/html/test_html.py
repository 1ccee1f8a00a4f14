"""A drawing as HTML, as it stands before any script runs."""

import json
import re
import zlib
from base64 import b64decode

import pytest
from bs4 import BeautifulSoup

from sphinxcontrib_relayviz.graph import GeneratedCode, Step
from sphinxcontrib_relayviz.options import ViewOptions
from sphinxcontrib_relayviz.render.html.assets import assets
from sphinxcontrib_relayviz.render.html.listings import highlighted
from sphinxcontrib_relayviz.render.html.viewer import to_html, to_html_and_files
from sphinxcontrib_relayviz.render.palette import STATIC, colour
from sphinxcontrib_relayviz.render.parts import Legend, Note, Program, ProgramText
from sphinxcontrib_relayviz.render.pipeline import draw
from tests.browser.pages import long_series
from tests.graphs import ENGINE, chain, drawn


def soup(html):
    return BeautifulSoup(html, "html.parser")


def with_parts(drawing, *parts, **fields):
    """With more parts after its graph, and other values for that graph's fields."""
    [step] = drawing.steps
    tab = step.tabs[0].with_graph(**fields)
    return drawing._replace(steps=[step._replace(tabs=[tab._replace(parts=[*tab.parts, *parts])])])


@pytest.fixture(scope="module")
def large():
    options = ViewOptions.parse({"detail": "overview", "ir": True})
    return draw(long_series(), options, "html", ENGINE, anchors={"late": "cos"})


def test_a_small_diagram_is_whole_in_its_page_with_each_picture_once():
    drawing = drawn(chain("exp"))
    [step] = drawing.steps
    twice = drawing._replace(steps=[step._replace(label="A"), step._replace(label="B")])
    html, files = to_html_and_files(twice, "rv", {}, folder="f")
    first, second = soup(html).select(".rv-sheet")
    assert (files, len(first.select("svg")), second.svg) == ({}, 1, None)
    assert (second.a.text, second.a["href"]) == ("As in A", f"#{first.svg.parent['id']}")


def test_a_large_diagram_leaves_one_picture_in_its_page_and_every_one_in_its_files(large):
    html, files = to_html_and_files(large, "rv1", {}, folder="../f")
    page = soup(html)
    assert len(page.select("svg")) == 1
    assert page.select_one("#late")["data-sheet"] == "7"

    script = files[json.loads(page.template.string)["url"].removeprefix("../f/")]
    stock = json.loads(zlib.decompress(b64decode(re.search('"(.*)"', script)[1])))
    assert len(set(stock["bodies"])) == len(stock["bodies"]) == len(large.bodies())

    [name] = (name for name in files if name.endswith(".html"))
    whole = soup(files[name])
    assert len(whole.select("svg")) == len(large.bodies())
    ids = {f"#{each['id']}" for each in whole.select("[id]")}
    links = [link["href"].removeprefix(f"../f/{name}") for link in page.select("svg a[href]")]
    assert links
    assert {*links, *(link["href"] for link in whole.select("a[href]"))} <= ids


def test_with_no_folder_the_rest_is_packed_into_the_page(large):
    page = soup(to_html(large, "rv1", {}))
    stock = json.loads(zlib.decompress(b64decode(json.loads(page.template.string)["packed"])))
    assert len(stock["bodies"]) == len(large.bodies())
    assert len(str(page)) < sum(map(len, large.bodies())) / 2


def test_a_page_holds_only_the_start_of_a_long_text():
    lines = [f"lv{number} = R.add(lv{number - 1}, x)" for number in range(1, 1001)]
    text = ProgramText("python", "\n".join(lines), " " * 1000, [])
    html, files = to_html_and_files(
        with_parts(drawn(chain("exp")), Program(text)), "rv", {}, folder="f"
    )
    shown = soup(html).pre.text.splitlines()
    assert 100 < len(shown) < 1000
    assert shown == lines[: len(shown)]
    whole = files[soup(html).select_one(".rv-text a")["href"].removeprefix("f/")]
    assert soup(whole).pre.text.splitlines() == lines


@pytest.mark.parametrize("language", ["relay", "python", "cuda", "llvm", "text", "unknown"])
def test_highlighting_keeps_every_line_and_character(language):
    lines = ["", '"""<b>&amp;', '\té</pre>"""', "", "/* a", "b */ x"]
    markup = "".join(highlighted("\n".join(lines), language, " +-"))
    elements = soup(f"<pre>{markup}</pre>").pre.contents
    assert [each.text for each in elements] == [f"{line}\n" for line in lines]
    assert [each.name for each in elements] == ["span", "ins", "del", "span", "span", "span"]


def test_generated_code_is_a_block_for_each_kernel():
    code = tuple(GeneratedCode(name, "c", "int x;\n") for name in ("<a>", "b"))
    series = Step(chain("exp")), Step(chain("exp"), "C", True, code)
    page = soup(to_html(draw(series, ViewOptions(), "html", ENGINE), "rv", {}))
    assert [each.text for each in page.select(".rv-kernel")] == ["<a>", "b"]
    assert [each.select_one(".kt").text for each in page.select(".rv-code pre")] == ["int", "int"]


def test_costs_stand_under_the_picture_and_on_its_svg():
    parts = Legend([("", "Share"), ("shade-1", "< 1%")]), Note("0 parameters", "totals")
    page = soup(to_html(with_parts(drawn(chain("exp")), *parts, params=0, macs=2**70), "rv", {}))
    assert (page.svg["data-params"], page.svg["data-macs"]) == ("0", str(2**70))
    assert page.select_one(".rv-canvas ~ .rv-totals").text == "0 parameters"
    assert page.select_one(".rv-legend .rv-key-shade-1").text.strip() == "< 1%"
    assert not soup(to_html(drawn(chain("exp")), "rv", {})).svg.has_attr("data-macs")


def test_shades_grow_darker_in_every_channel():
    shades = [bytes.fromhex(colour(f"shade-{number}")[1:]) for number in range(6)]
    for channel in zip(*shades, strict=True):
        assert list(channel) == sorted(channel, reverse=True)


def test_the_script_is_every_module_with_no_name_twice():
    script = assets()["relayviz.js"]
    for module in (STATIC / "script").glob("*.js"):
        assert module.read_text("utf-8").partition("\n")[0] in script
    names = re.findall(r"^(?:const|let|class|function) (\w+)", script, re.MULTILINE)
    assert len(names) == len(set(names))
    assert not re.search(r"^(import|export) |</script|<!--", script, re.MULTILINE)


def test_every_colour_that_the_style_sheet_uses_is_set():
    css, script = assets().values()
    used = set(re.findall(r"var\((--rv-[\w-]+)", css))
    assert used <= {*re.findall(r"(--rv-[\w-]+):", css), *re.findall(r'"(--rv-[\w-]+)"', script)}
