"""Each stage of the overview, on the smallest graph that shows what it decides."""

import pytest

from sphinxcontrib_relayviz.views.graph.fold import fold
from sphinxcontrib_relayviz.views.overview.blocks import Block
from sphinxcontrib_relayviz.views.overview.fit.runs import join_runs
from sphinxcontrib_relayviz.views.overview.flow import Flow
from sphinxcontrib_relayviz.views.overview.idioms import formulas
from sphinxcontrib_relayviz.views.overview.idioms.search import find_idioms
from sphinxcontrib_relayviz.views.overview.operations import Operations
from sphinxcontrib_relayviz.views.overview.role import Role
from sphinxcontrib_relayviz.views.overview.roles.attachment import attach
from sphinxcontrib_relayviz.views.overview.roles.dataflow import find_roles
from sphinxcontrib_relayviz.views.overview.structure.branches import find_branches
from sphinxcontrib_relayviz.views.overview.structure.order import put_in_order
from sphinxcontrib_relayviz.views.overview.structure.parallels import find_parallels
from sphinxcontrib_relayviz.views.overview.structure.scopes import find_scopes
from sphinxcontrib_relayviz.views.overview.structure.sequences import find_sequences
from sphinxcontrib_relayviz.views.overview.wording.titles import describe
from tests.graphs import chain
from tests.views.overview.models import Model, towers, tree


def roles_of(graph):
    vertices = fold(graph).vertices
    return find_roles({vertex: vertex.sources() for vertex in vertices}, Operations({}))


def flow_of(graph, *stages):
    role, operations = roles_of(graph)
    leaves = {vertex: Block.leaf(vertex, role[vertex], operations[vertex]) for vertex in role}
    flow = attach({leaf: [leaves[s] for s in v.sources()] for v, leaf in leaves.items()}).flow
    for stage in stages:
        before, earlier = {block: list(each) for block, each in flow.sources.items()}, flow
        flow = stage(flow)
        assert earlier.sources == before
    return flow


def words(flow):
    return [describe(block) for block in flow.line()]


def nested(stage):
    return lambda flow: stage(flow, Flow.line)


SMALL = formulas.find_formulas, formulas.find_linears
IDIOMS = (find_idioms,)


def test_roles_follow_the_dataflow():
    model = Model()
    x, limit = model.input("x", 8, 8), model.input("limit")
    mask = model.chain(model.input("keep", 8, 8), *["negative"] * 12)
    for _ in range(3):
        x = model.op("add", model.op("reshape", model.linear(x, "fc")), mask)
        x = model.op("minimum", x, limit)
    model.op("tanh", x)
    x = model.op("divide", x, model.op("max", x, shape=()))
    x = model.op("broadcast_to", x, model.op("shape_of", x, shape=(2,), dtype="int64"))
    found = {}
    for vertex, role in roles_of(model.graph(x)).role.items():
        found.setdefault(role, set()).add(vertex.node.op or vertex.node.name)
    assert found == {
        Role.MAIN: {"x", "matmul", "add", "minimum", "divide", ""},
        Role.PLUMBING: {"reshape", "broadcast_to"},
        Role.SIDE: {"keep", "negative"},
        Role.STATISTIC: {"max"},
        Role.CONSTANT: {"permute_dims"},
        Role.INCIDENTAL: {"limit", "shape_of"},
        Role.DEAD: {"tanh"},
    }


def test_plumbing_weight_preparation_and_dead_code_go_with_a_neighbour():
    model = Model()
    y = model.linear(model.op("reshape", model.input("x", 4, 4)), "fc")
    model.op("zeros_like", y)
    attached = {
        block.vertex.node.op: [each.vertex.node.op for each in block.attached]
        for block in flow_of(model.graph(y))
    }
    assert attached == {"matmul": ["reshape", "permute_dims"], "add": ["zeros_like"]}


def gelu(model, x):
    error = model.op("erf", model.op("divide", x, model.scalar(2**0.5)))
    doubled = model.op("multiply", x, model.op("add", error, model.scalar(1.0)))
    return model.op("multiply", doubled, model.scalar(0.5))


def unit_length(model, x):
    total = model.op("sum", model.op("power", x, model.scalar(2.0)), shape=(4, 1))
    return model.op("divide", x, model.op("sqrt", total))


@pytest.mark.parametrize(
    ("write", "title"),
    [
        (lambda model, x: model.norm(x, "n"), "RMS norm"),
        (lambda model, x: model.norm(x, "n", centred=True), "layer norm"),
        (unit_length, "L2 norm"),
        (gelu, "GELU"),
        (lambda model, x: model.op("multiply", x, model.op("sigmoid", x)), "SiLU"),
    ],
)
def test_a_formula_is_one_operation(write, title):
    model = Model()
    assert words(flow_of(model.graph(write(model, model.input("x", 4, 4))), *SMALL)) == [title]


def test_one_half_gating_the_other_is_no_silu():
    model = Model()
    y = model.linear(model.input("x", 4, 4), "fc")
    gate, value = model.op("strided_slice", y), model.op("strided_slice", y)
    graph = model.graph(model.op("multiply", value, model.op("sigmoid", gate)))
    assert words(flow_of(graph, *SMALL)) == ["linear 4 → 4", "sigmoid", "multiply"]


@pytest.mark.parametrize("heads", [2, 4])
def test_attention_has_its_projections_and_knows_its_heads_and_its_memory(heads):
    model = Model()
    x, memory = model.input("x", 8, 16), model.input("memory", 6, 16)
    y = model.attention(model.attention(x, "a", heads=heads), "b", memory, heads=heads)
    found = [(block.title, block.note) for block in flow_of(model.graph(y), *IDIOMS).line()]
    assert found == [("attention", f"{heads} heads"), ("cross-attention", f"{heads} heads")]


@pytest.mark.parametrize(
    ("gated", "found"),
    [(False, ("MLP", "8 → 32 → 8, GELU")), (True, ("gated MLP", "8 → 32 → 8, SiLU"))],
)
def test_an_mlp_says_its_widths(gated, found):
    model = Model()
    (block,) = flow_of(model.graph(model.mlp(model.input("x", 4, 8), "m", gated)), *IDIOMS)
    assert (block.title, block.note) == found


def test_the_end_of_a_longer_chain_of_layers_is_no_mlp():
    model = Model()
    x = model.input("x", 4, 8)
    for _ in range(2):
        x = model.op("nn.relu", model.linear(x, "fc"))
    assert "MLP" not in words(flow_of(model.graph(model.linear(x, "fc")), *IDIOMS))


@pytest.mark.parametrize(
    ("other", "found"),
    [
        (lambda model, x: x, ["residual block"]),
        (lambda model, x: model.op("log", x), ["2-way add"]),
        (
            lambda model, x: model.embed("ids", "table"),
            ["cumsum", "exp", "embedding", "add"],
        ),
    ],
)
def test_only_a_block_with_a_skip_is_residual(other, found):
    model = Model()
    x = model.input("x", 8, 16)
    graph = model.graph(model.op("add", model.chain(x, "cumsum", "exp"), other(model, x)))
    assert words(flow_of(graph, *IDIOMS, nested(find_branches))) == found


def test_what_shares_a_path_is_one_block_with_the_weightless_operators_between():
    model = Model(named=True)
    x = model.input("x", 4, 4)
    for module in ("left", "right"):
        x = model.linear(model.op("exp", model.linear(x, f"{module}.a")), f"{module}.b")
    blocks = flow_of(model.graph(x), *SMALL, nested(find_scopes)).line()
    assert [(b.path, len(b.parts)) for b in blocks] == [(("left",), 3), (("right",), 3)]


@pytest.mark.parametrize(
    ("number", "depth", "found"),
    [
        (1, 20, [("sequence", 21)]),
        (2, 20, [("layer", 3), ("sequence", 20), ("sequence", 20)]),
        (40, 1, [("layer", 3), ("parallel", 40)]),
    ],
)
def test_towers_are_never_a_chain(number, depth, found):
    stages = *SMALL, formulas.find_layers, nested(find_parallels), nested(find_sequences)
    blocks = flow_of(towers(number, depth), *stages).line()
    assert [(block.kind, len(block.parts)) for block in blocks] == found


@pytest.mark.parametrize("layers", [2, 3, 4, 5])
def test_what_every_layer_reads_does_not_split_the_first(layers):
    model = Model()
    x, memory = model.embed("target", ""), model.embed("source", "")
    for _ in range(layers):
        x = model.layer(x, "", memory=memory)
    repeats = [block for block in tree(model.graph(x)).parts if block.kind == "sequence"]
    assert [len(repeat.parts) for repeat in repeats] == [layers]


def test_a_block_that_a_path_leaves_and_comes_back_to_is_undone():
    vertices = fold(chain("a", "b", "c")).vertices
    x, a, b, c, end = (Block.leaf(vertex, Role.MAIN, ()) for vertex in vertices)
    root = Block.of("function", [x, Block.of("run", [a, c]), b, end])
    assert put_in_order(root, {v: v.sources() for v in vertices}).parts == [x, a, b, c, end]


def test_runs_keep_the_order_and_the_ends():
    parts = tree(chain(*"abcdefghijkl")).parts
    runs = join_runs(parts, 6, {v: v.sources() for part in parts for v in part.vertices})
    assert len(runs) == 6
    assert (runs[0], runs[-1]) == (parts[0], parts[-1])
    assert [v for run in runs for v in run.vertices] == [v for p in parts for v in p.vertices]
