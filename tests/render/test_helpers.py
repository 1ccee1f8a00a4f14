"""Helpers only save time: a drawing is the same whoever draws its tabs."""

import threading

import pytest

from sphinxcontrib_relayviz import saved
from sphinxcontrib_relayviz.cache.store import Store
from sphinxcontrib_relayviz.errors import OptionError
from sphinxcontrib_relayviz.graph import Step
from sphinxcontrib_relayviz.options import ViewOptions
from sphinxcontrib_relayviz.render.drawing import DrawRequest
from sphinxcontrib_relayviz.render.layout.engine import Engine
from sphinxcontrib_relayviz.render.pipeline import draw
from sphinxcontrib_relayviz.render.pipeline import helpers as module
from sphinxcontrib_relayviz.render.pipeline.renderer import Renderer
from tests.views.overview.models import decoder

SERIES = tuple(
    Step(decoder(layers, named=True), label) for layers, label in ((3, ""), (4, "A"), (3, "B"))
)
OPTIONS = {"costs": True, "highlight": "absent", "open": "nothing"}
ANCHORS = {"first": "softmax", "later": "softmax[3]", "never": "absent"}


def request(target="html", **options):
    return DrawRequest(saved.dumps(SERIES), OPTIONS | options, ANCHORS, target)


@pytest.fixture(scope="module")
def engine():
    with Engine() as engine:
        yield engine


def alone(engine, target="html"):
    return draw(SERIES, ViewOptions.parse(OPTIONS), target, engine, anchors=ANCHORS)


@pytest.fixture
def helpers(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_WORTH_A_HELPER", 1)
    helpers = module.Helpers(2, engine, Store(tmp_path))
    yield helpers
    helpers.close()
    assert all(each.returncode is not None for each in helpers._all)


@pytest.fixture
def own_tabs(helpers, monkeypatch):
    """Those that this process draws. It lets the helpers do all that they can first."""
    numbers, prepare, tab = [], module._renderer, Renderer.tab

    def late(*arguments):
        for thread in helpers._threads:
            thread.join()
        numbers.clear()
        return prepare(*arguments)

    monkeypatch.setattr(module, "_renderer", late)
    monkeypatch.setattr(Renderer, "tab", lambda self, n: numbers.append(n) or tab(self, n))
    return numbers


@pytest.mark.parametrize("target", ["html", "dot", "text"])
def test_helpers_draw_what_the_build_would(helpers, own_tabs, engine, target):
    expected = alone(engine, target)
    assert (expected.anchors, len(expected.warnings)) == (["first", "later"], 2)
    assert any(each.same_as for tab in expected.tabs() for each in tab.pictures)
    for _ in range(2):
        assert helpers.draw(request(target), None).dumps() == expected.dumps()
        assert own_tabs == []
    assert len(helpers._all) == 2


def test_several_diagrams_share_the_helpers(helpers, engine):
    found = []
    threads = [
        threading.Thread(target=lambda: found.append(helpers.draw(request(), None).dumps()))
        for _ in range(3)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert found == [alone(engine).dumps()] * 3


def test_the_build_draws_a_tab_whose_helper_died_over_it(helpers, own_tabs, engine, monkeypatch):
    send = module._send

    def fatal(pipe, message):
        if message in map(module._packed, range(3)):
            helper = next(each for each in helpers._all if each.stdin is pipe)
            helper.kill()
            helper.wait()
        send(pipe, message)

    monkeypatch.setattr(module, "_send", fatal)
    drawing = helpers.draw(request(), None)
    assert sorted(own_tabs) == [0, 1, 2]
    assert drawing.dumps() == alone(engine).dumps()


def test_an_error_is_the_builds_own(helpers, own_tabs):
    with pytest.raises(OptionError, match="there is no function 'absent'"):
        helpers.draw(request(function="absent"), None)


def test_a_style_callback_sees_every_tab(helpers, own_tabs):
    helpers.draw(request(), lambda node: None)
    assert (sorted(own_tabs), helpers._all) == ([0, 1, 2], [])
