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


def test_a_call_is_in_no_kernel_whose_other_calls_are_not_around_it():
    found = links(chain("exp", "tanh", "log", "exp"), fused_exp_tanh_log=(4, 4), exp=(4, 4))
    assert found == [["fused_exp_tanh_log"]] * 3 + [["exp"]]


def test_a_value_that_is_used_twice_ends_its_kernel():
    builder = Builder()
    shared = builder.op("exp", builder.add("input", name="x"))
    other = builder.op("tanh", builder.op("exp", shared))
    builder.op("stack", builder.op("tanh", shared), other)
    found = links(builder.graph(), exp=(), tanh=(), fused_exp_tanh=(), stack=())
    assert found == [["exp"], ["fused_exp_tanh"], ["fused_exp_tanh"], ["tanh"], ["stack"]]


def test_two_products_that_compete_for_their_sum_keep_both_kernels():
    builder = Builder()
    x = builder.add("input", name="x")
    builder.op("add", builder.op("matmul", x, x), builder.op("matmul", x, x))
    both = ["matmul", "fused_matmul_add"]
    assert links(builder.graph(), matmul=(), fused_matmul_add=()) == [both, both, both[1:]]


def test_what_the_build_folds_into_a_constant_has_no_kernel():
    builder = Builder()
    folded = builder.op("exp", builder.add("constant", shape=(4,)))
    builder.op("add", builder.op("exp", builder.add("input", name="x")), folded)
    assert links(builder.graph(), fused_exp_add=()) == [[], *[["fused_exp_add"]] * 2]


def test_a_few_kernels_that_fit_alike_are_all_named_and_many_are_not():
    assert links(chain("exp"), exp=(4, 4), exp1=(4, 4)) == [["exp", "exp1"]]
    assert links(chain("exp"), **{f"exp{n}": (4, 4) for n in range(4)}) == [[]]
