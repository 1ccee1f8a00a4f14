"""Thumbnails, as a browser draws them at their size."""

import pytest
from tvm import relay, te
from tvm.relay import testing

from sphinxcontrib_relayviz.display.figure import Figure
from sphinxcontrib_relayviz.display.thumbnail import thumbnail
from sphinxcontrib_relayviz.readers.series import read_series
from sphinxcontrib_relayviz.render.layout.engine import Engine

#: Each title that is wholly in sight, and its font size in the page's pixels.
TITLES = """() => {
  const frame = document.querySelector("svg").getBoundingClientRect();
  return [...document.querySelectorAll(".rv-title")].filter((title) => {
    const { left, right, top, bottom } = title.getBoundingClientRect();
    return left >= frame.left && right <= frame.right && top >= frame.top && bottom <= frame.bottom;
  }).map((title) =>
    [title.textContent, parseFloat(getComputedStyle(title).fontSize) * title.getScreenCTM().a]);
}"""


def chain(*operators):
    value = relay.var("x", shape=(4,))
    for operator in operators:
        value = operator(value)
    return value


def wide():
    x = relay.var("x" * 200, shape=(4,))
    return relay.concatenate([relay.exp(relay.sqrt(x)) for _ in range(20)], 0)


def loops():
    tensor = te.compute((8,) * 9, lambda *axes: axes[0], name="B")
    return te.create_schedule(tensor.op)


def titles(tab, tmp_path, series, **options):
    with Engine() as engine:
        (tmp_path / "t.svg").write_text(thumbnail(Figure(series, options), engine), "utf-8")
    tab.goto((tmp_path / "t.svg").as_uri())
    box = tab.locator("svg").first.bounding_box()
    assert (box["width"], box["height"]) == (160, 112)
    return tab.evaluate(TITLES)


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (lambda: chain(relay.exp), {}),
        (lambda: testing.resnet.get_net(1, 10, 50), {"detail": "full", "direction": "LR"}),
        (wide, {}),
        (loops, {"view": "schedule"}),
    ],
    ids=["tiny", "ResNet-50", "wide", "loops"],
)
def test_several_titles_can_be_read(tab, tmp_path, make, options):
    seen = titles(tab, tmp_path, read_series(make()), **options)
    assert len(seen) >= 3
    assert min(size for _, size in seen) >= 8


def test_it_looks_at_what_is_highlighted_or_changed(tab, tmp_path):
    value, earlier = (chain(*[relay.exp] * 20, last, relay.exp) for last in (relay.tanh, relay.log))
    assert "tanh" not in dict(titles(tab, tmp_path, read_series(value)))
    assert "tanh" in dict(titles(tab, tmp_path, read_series(value), highlight="tanh"))
    assert {"tanh", "log"} <= set(dict(titles(tab, tmp_path, read_series(value, compare=earlier))))


def test_a_dark_page_shows_through(tab, tmp_path):
    def corner(colour):
        tab.evaluate("colour => document.documentElement.style.background = colour", colour)
        return tab.screenshot(clip={"x": 12, "y": 50, "width": 4, "height": 4})

    assert titles(tab, tmp_path, read_series(chain(relay.exp)))
    assert corner("black") != corner("white")
