"""The standard models, checked against TVM's own account of them."""

import json
from collections import Counter

import pytest
from tvm import ir, relay

from sphinxcontrib_relayviz.render.html.viewer import to_html
from tests.graphs import ZOO, cards, drawn, picture, words, zoo


def producers(value):
    """The calls whose results an operand carries, seen through tuples."""
    if isinstance(value, relay.Tuple):
        return [call for field in value.fields for call in producers(field)]
    if isinstance(value, relay.TupleGetItem):
        return producers(value.tuple_value)
    return [value] if isinstance(value, relay.Call) else []


def operator_calls(module):
    calls = []
    relay.analysis.post_order_visit(module["main"], calls.append)
    return [c for c in calls if isinstance(c, relay.Call) and isinstance(c.op, ir.Op)]


def signature(call):
    result = call.checked_type
    result = result.fields[0] if isinstance(result, relay.TupleType) else result
    return call.op.name, f"{'×'.join(map(str, result.shape))} {result.dtype}"


@pytest.mark.parametrize("name", [name for name in ZOO if name not in ("lstm", "fused")])
def test_each_call_is_drawn_once_with_its_shape_and_edges(name):
    module, graph = zoo(name)
    calls = operator_calls(module)
    svg = picture(drawn(graph, detail="ops"))
    ours = [(c.get("data-op"), *(line.text for line in cards(c, "line-type"))) for c in cards(svg)]
    assert Counter(each for each in ours if each[0]) == Counter(map(signature, calls))
    ends = [[ours[int(end)] for end in e.get("data-edge").split()] for e in cards(svg, "edge")]
    assert Counter((a, b) for a, b in ends if a[0] and b[0]) == Counter(
        (signature(source), signature(call))
        for call in calls
        for source in {source for operand in call.args for source in producers(operand)}
    )


@pytest.mark.parametrize("name", ["lstm", "fused"])
def test_calls_inside_functions_are_drawn_once_and_in_one_piece(name):
    module, graph = zoo(name)
    svg = picture(drawn(graph, detail="ops"))
    drawn_ops = Counter(card.get("data-op") for card in cards(svg) if card.get("data-op"))
    assert drawn_ops == Counter(call.op.name for call in operator_calls(module))
    piece = {index: {index} for index in range(len(cards(svg)))}
    for edge in cards(svg, "edge"):
        first, second = (piece[int(end)] for end in edge.get("data-edge").split())
        first |= second
        piece.update(dict.fromkeys(second, first))
    assert len(piece[0]) == len(piece)


@pytest.mark.parametrize("name", ZOO)
def test_the_first_picture_fits_a_page_and_shows_an_architecture(name):
    module, graph = zoo(name)
    drawing = drawn(graph)
    svg = picture(drawing)
    assert int(svg.get("width")) <= 800
    assert int(svg.get("height")) <= 1600
    assert len(cards(svg)) >= 8
    assert drawing.warnings == []
    table = json.loads(drawing.steps[0].tabs[0].graph.details)
    searchable = Counter(table["kinds"][kind]["op"] for kind in table["vertices"]["kind"])
    del searchable[""]
    assert searchable == Counter(call.op.name for call in operator_calls(module))


@pytest.mark.parametrize(
    ("name", "units"), [("resnet50", (3, 4, 6, 3)), ("resnet152", (3, 8, 36, 3))]
)
def test_resnets_view_steps_are_named_and_counted(name, units):
    repeats = [words(card) for card in cards(picture(drawn(zoo(name)[1])), "repeat")]
    assert [lines[0] for lines in repeats] == [f"stage{i}  ×{n}" for i, n in enumerate(units, 1)]
    assert all(any("var" in line for line in lines) for lines in repeats)


def test_an_unrolled_recurrence_is_one_repeat():
    headings = cards(picture(drawn(zoo("lstm")[1])), "heading")
    assert any("×100" in words(heading)[0] for heading in headings)


def test_resnet152_adds_little_to_its_page():
    assert len(to_html(drawn(zoo("resnet152")[1]), "rv1", {}).encode()) < 300_000


JOINS = [f"{ways}-way concatenate" for ways in (6, 12, 24, 16)]


def joins(graph):
    titles = (words(card)[0] for card in cards(picture(drawn(graph))))
    return [title for title in titles if "concatenate" in title or "dense block" in title]


def test_layers_that_read_only_the_one_before_are_no_dense_block():
    # relay.testing chains the layers of its DenseNet, and joins their results once.
    assert joins(zoo("densenet")[1]) == JOINS


def test_a_concatenation_keeps_its_title_after_fusion():
    module = relay.transform.InferType()(relay.transform.SimplifyInference()(zoo("densenet")[0]))
    assert joins(relay.transform.FuseOps(2)(module)) == JOINS
