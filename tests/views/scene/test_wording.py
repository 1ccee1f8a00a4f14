import pytest

from sphinxcontrib_relayviz.graph import Function, Graph, Node
from sphinxcontrib_relayviz.views.graph.fold import fold
from sphinxcontrib_relayviz.views.graph.model import Region
from sphinxcontrib_relayviz.views.scene.cards import region_title, vertex_card
from sphinxcontrib_relayviz.views.wording import printable


@pytest.mark.parametrize("control", "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2069")
def test_bidirectional_controls_are_spelled_out(control):
    assert printable(f"שלום{control}x") == f"שלום\\u{ord(control):04x}x"


def test_a_long_name_leaves_room_for_its_backend():
    region = Region(Function("fused" + "_relax_matmul" * 9, backend="cublas"))
    assert region_title(region).endswith("… on cublas") and len(region_title(region)) <= 64
    assert region_title(region, whole=True) == f"{region.function.name} on cublas"


def test_a_kernel_is_coloured_and_summarised_by_what_it_computes():
    nodes = Node("input", 1), Node("op", op="relax.call_tir", label="kernel7", callee=1)
    kernel = Function("kernel7", "tir", (0,), 0, computes=("permute_dims", "matmul", "astype"))
    (call, *_) = fold(Graph("relax", nodes, (Function("main", result=1), kernel))).vertices
    card = vertex_card(call, "", True)
    assert (card.title, card.family, card.lines[0].text) == ("kernel7", "linear", "matmul, astype")
    assert vertex_card(call, "", True, summarised=True).title == "matmul, astype"
