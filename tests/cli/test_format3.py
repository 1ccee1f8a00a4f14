"""Graphs that were saved in format 3, from TVM 0.27. Users commit such files: never remake them."""

import json
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from sphinxcontrib_relayviz import saved
from tests.cli.calls import relayviz, render
from tests.environments import NO_TVM, ROOT

FIXTURES = ROOT / "tests/fixtures/format3"


def series(name):
    return saved.loads((FIXTURES / f"{name}.json").read_text())


def drawn(name, *options):
    render(FIXTURES / f"{name}.json", *options, "-o", "out.svg", python=NO_TVM)
    return BeautifulSoup(Path("out.svg").read_text("utf-8"), "html.parser")


@pytest.mark.parametrize("name", ["accesses", "generated", "layout", "matched", "unimported"])
def test_it_opens_whole(name):
    document = json.loads((FIXTURES / f"{name}.json").read_text())
    assert document["relayviz_graph"] == 3
    assert json.loads(saved.dumps(series(name)))["steps"] == document["steps"]


def test_a_layout_gives_each_element_its_places():
    """It is ``S[(2, 4, 8, 2) : (1 @ warpid, 8 @ laneid, 1 @ laneid, 1)] + R[2 : 2 @ warpid]``."""
    cell = drawn("layout").select_one('[data-index="7,15"]')
    assert cell["data-owners"] == "warpid=1 laneid=31 m=1; warpid=3 laneid=31 m=1"


def test_accesses_give_each_element_its_thread():
    """The kernel is ``B[i, j] = A[j, i] * 2``, with ``j`` bound to ``threadIdx.x``."""
    picture = drawn("accesses", "--view", "access", "--color-by", "threadIdx.x")
    for buffer, thread in (("A", 1), ("B", 3)):
        cell = picture.select_one(f'[data-buffer="{buffer}"] [data-index="1,3"]')
        assert cell["data-owners"] == f"threadIdx.x={thread}"


def test_matches_and_metrics_go_to_their_cards():
    picture = drawn("matched", "--color-by", "time (µs)")
    product, activation = (card.get_text(" ") for card in picture.select(".rv-match"))
    assert "matmul" in product and "12.5" in product and "relu" in activation
    assert "15.5 in all" in picture.get_text(" ")


def test_an_unimported_node_keeps_its_card_and_its_reason():
    graph = series("unimported")[0].graph
    (node,) = (node for node in graph.nodes if node.not_imported)
    assert (node.op, node.attrs, graph.importer) == ("aten.polygamma", {"n": 2}, "TVM 0.27")
    called = relayviz("render", FIXTURES / "unimported.json", "-o", "out.svg", python=NO_TVM)
    assert called.status == 0 and "polygamma" in called.errors
    assert "polygamma" in Path("out.svg").read_text("utf-8")


def test_generated_code_is_shown():
    code, _preamble = series("generated")[-1].generated
    assert (code.language, code.buffer_sizes) == ("cuda", (32, 32))
    assert "__global__" in render(FIXTURES / "generated.json", "--view", "text", python=NO_TVM)
