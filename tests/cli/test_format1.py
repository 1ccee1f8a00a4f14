"""Graphs that were saved in format 1, from TVM 0.19. Users commit such files: never remake them."""

import json
from pathlib import Path

import pytest

from sphinxcontrib_relayviz import saved
from tests.cli.calls import render
from tests.environments import NO_TVM, ROOT

FIXTURES = ROOT / "tests/fixtures/format1"


@pytest.mark.parametrize("name", ["partitioned.json", "schedule.json"])
def test_it_opens_whole(name):
    text = (FIXTURES / name).read_text()
    document = json.loads(text)
    assert document["relayviz_graph"] == 1
    assert json.loads(saved.dumps(saved.loads(text)))["steps"] == document["steps"]


def test_passes_and_partitions_keep_their_meaning():
    first, folded, *_, last = saved.loads((FIXTURES / "partitioned.json").read_text())
    assert [(node.op, node.shape) for node in first.graph.nodes if node.kind == "op"] == [
        ("nn.dense", ("?", 4)),
        ("nn.relu", ("?", 4)),
        ("multiply", ("?", 4)),
        ("split", None),
        ("add", ("?", 2)),
    ]
    assert (folded.label, folded.unchanged) == ("FoldConstant", True)
    assert {(each.backend, each.composite) for each in last.graph.functions} == {
        ("", ""),
        ("npu", ""),
        ("", "npu.dense_relu"),
    }


@pytest.mark.parametrize(
    ("name", "view", "shown"),
    [
        ("partitioned.json", "dataflow", "npu.dense_relu"),
        ("partitioned.json", "calls", "tvmgen_default_npu_main_0"),
        ("schedule.json", "dataflow", "A[i, k]"),
        ("schedule.json", "schedule", "blockIdx.x"),
        ("schedule.json", "itervars", "i.inner"),
    ],
)
def test_it_draws_without_tvm(name, view, shown):
    render(FIXTURES / name, "--view", view, "-o", "out.svg", python=NO_TVM)
    assert shown in Path("out.svg").read_text("utf-8")
