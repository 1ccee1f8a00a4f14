"""Which generated kernel a card leads to."""

from sphinxcontrib_relayviz.graph import GeneratedCode
from sphinxcontrib_relayviz.views.graph.fold import fold
from sphinxcontrib_relayviz.views.graph.text.kernel_links import kernels_by_vertex
from tests.graphs import Builder, chain


def links(graph, **sizes):
    """For each operator in turn, its kernels among those that have these buffers."""
    kernels = [GeneratedCode(name, "c", "", each) for name, each in sizes.items()]
    view_graph = fold(graph)
    found = kernels_by_vertex(view_graph, kernels)
    return [found.get(vertex, []) for vertex in view_graph.vertices if vertex.node.kind == "op"]


def test_kernels_with_the_same_operators_are_told_apart_by_their_buffers():
    builder = Builder()
    value = builder.add("input", name="x", shape=("n", 3))
    for before, after in (3, 5), (5, 7):
        weight = builder.add("weight", name=f"w{after}", shape=(before, after))
        value = builder.op("relax.matmul", value, weight, shape=("n", after))
        value = builder.op("relax.nn.relu", value, shape=("n", after))
    found = links(builder.graph(), fused_matmul_relu=(5, 35, 7), fused_matmul1_relu1=(3, 15, 5))
    assert found == [["fused_matmul1_relu1"]] * 2 + [["fused_matmul_relu"]] * 2


def test_a_name_lists_producers_before_consumers():
    found = links(chain("exp", "tanh", "exp"), fused_exp_tanh=(4, 4), exp=(4, 4))
    assert found == [["fused_exp_tanh"], ["fused_exp_tanh"], ["exp"]]


def test_part_of_a_word_or_other_sizes_lead_nowhere():
    assert links(chain("exp", "tanh"), fused_expand_dims=(4, 4), tanh=(9, 9)) == [[], []]


def test_a_few_kernels_that_fit_alike_are_all_named_and_many_are_not():
    assert links(chain("exp"), exp=(4, 4), exp1=(4, 4)) == [["exp", "exp1"]]
    assert links(chain("exp"), **{f"exp{n}": (4, 4) for n in range(4)}) == [[]]
