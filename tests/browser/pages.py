"""The pages that the browsers visit."""

from dataclasses import replace

from sphinxcontrib_relayviz import saved
from sphinxcontrib_relayviz.graph import Function, GeneratedCode, Graph, Node, Step
from sphinxcontrib_relayviz.options import ViewOptions
from sphinxcontrib_relayviz.render.pipeline import draw
from sphinxcontrib_relayviz.render.single_page.html import html_page
from tests.graphs import ENGINE, Builder, chain
from tests.sites import directive

PROSE = "Prose.\n\n" * 40
PASSES = "from tvm import relay\nrelay.var('x', shape=(2,)) * relay.exp(relay.const(1.0))"
KERNELS = """
import tvm
from tvm import relax

builder = relax.BlockBuilder()
for name in ("prefill", "decode"):
    x = relax.Var("x", relax.TensorStructInfo((32,), "float32"))
    with builder.function(name, [x]):
        op = relax.op.exp if name == "prefill" else relax.op.tanh
        builder.emit_func_output(builder.emit(op(x)))

def split(module):
    schedule = tvm.tir.Schedule(module)
    [loop] = schedule.get_loops(schedule.get_block("compute", "tir_exp"))
    schedule.split(loop, [4, 8])
    return schedule.mod

relax.transform.LegalizeOps()(builder.get())
"""
#: It has no weights, so only a kernel's place tells which operator it was.
LOWERED = """
from tvm import relax

builder = relax.BlockBuilder()
x, y, z = (
    relax.Var(name, relax.TensorStructInfo(shape, "float32"))
    for name, shape in {"x": (4, 8), "y": (8, 16), "z": (16, 2)}.items()
)
with builder.function("main", [x, y, z]):
    with builder.dataflow():
        hidden = builder.emit(relax.op.nn.relu(builder.emit(relax.op.matmul(x, y))))
        result = builder.emit_output(relax.op.matmul(hidden, z))
    builder.emit_func_output(result)
builder.get()
"""
LOWERING = "LegalizeOps, AnnotateTIROpPattern, FuseOps, FuseTIR"
LINES = (
    "l4, l5 = sch.split(loop=l2, factors=[None, 32], preserve_unit_iters=True, "
    "disable_predication=False)",
    "sch.reorder(l4, l1)",
)


def stages(activations=("nn.relu",) * 3, units=4, stem=("nn.max_pool2d",)):
    """A stem and three stages of residual units. Each stage has its own shape and activation."""
    builder = Builder()
    value = builder.add("input", name="data", shape=(1, "n", 768))
    for op in stem:
        value = builder.op(op, value, shape=(1, 1000))
    for stage, activation in enumerate(activations, 1):
        shape = (1, 64 * 2**stage, 56 // 2 ** (stage - 1), 56 // 2 ** (stage - 1))
        name = f"{('first', 'second', 'third')[stage - 1]}_weight"
        weight = builder.add("weight", name=name, scope=(name.split("_")[0],), shape=(7, 7))
        value = builder.op("nn.dense", value, weight, shape=shape)
        for unit in range(1, units + 1):
            inner = value
            for number, size in enumerate((3, 1), 1):
                name = f"stage{stage}_unit{unit}_conv{number}_weight"
                scope = (f"stage{stage}", f"unit{unit}", f"conv{number}")
                weight = builder.add(
                    "weight", name=name, scope=scope, shape=(shape[1], shape[1], size, size)
                )
                attrs = {"kernel_size": (size, size), "padding": (size // 2,) * 4}
                inner = builder.op("nn.conv2d", inner, weight, shape=shape, attrs=attrs)
                inner = builder.op(activation, inner, shape=shape)
            value = builder.op("add", value, inner, shape=shape)
    builder.op("nn.softmax", value, shape=(1, 10))
    return builder.graph()


def layers():
    """Equal layers, which are most of the model, and so stand open."""
    builder = Builder()
    value = builder.add("input", name="x")
    for layer in "012345":
        for part, activation in ("mixer", "tanh"), ("mlp", "nn.relu"):
            inner = value
            for name in ("up", "down"):
                scope = ("layers", layer, part, name)
                weight = builder.add("weight", name=".".join(scope), scope=scope, shape=(4, 4))
                inner = builder.op(activation, builder.op("nn.dense", inner, weight))
            value = builder.op("add", value, inner)
    return builder.graph()


def fan(width):
    """One input, a row of operators, and their sum."""
    builder = Builder()
    value = builder.add("input", name="x")
    builder.op("stack", *(builder.op(f"branch_{'abcdefghijkl'[i]}", value) for i in range(width)))
    return builder.graph()


def with_text(graph, remark=""):
    """A line for each operator, under a heading."""
    lines, nodes = ["def @main(%data) {"], []
    for index, node in enumerate(graph.nodes):
        if node.kind == "op":
            operands = (graph.nodes[at].name or at for at in node.inputs)
            call = f"{node.op}({', '.join(f'%{each}' for each in operands)})"
            lines.append(f"  %{index} = {call}{remark};")
            node = replace(node, lines=(len(lines), len(lines)))
        nodes.append(node)
    return replace(graph, ir="relay", nodes=tuple(nodes), text="\n".join([*lines, "}"]))


def long_series():
    """Each pass swaps the activation of one stage. The last two change nothing."""
    activations = ["nn.relu"] * 3
    steps = [Step(with_text(stages(activations)), "Input")]
    for number, op in enumerate(["tanh", "sigmoid", "erf", "exp", "log", "sin", "cos", "abs"]):
        activations[number % 3] = op
        steps.append(Step(with_text(stages(activations)), f"Use_{op}"))
    steps += [Step(steps[-1].graph, label, unchanged=True) for label in ("Idle", "Lazy")]
    code = [GeneratedCode(name, "c", f"void {name}() {{}}\n") for name in ("first", "second")]
    return (*steps, Step(steps[-1].graph, "c", unchanged=True, generated=tuple(code)))


def after_helper(graph, filler):
    """With a text whose entry function comes after a long one, which has these lines."""
    graph = with_text(graph)
    above = ["def @helper(%x) {", *(f"  filler_{name}();" for name in filler), "}"]
    nodes = [replace(n, lines=tuple(at + len(above) for at in n.lines)) for n in graph.nodes]
    helper = Function("helper", kind="tir", result=len(nodes))
    nodes[1] = replace(nodes[1], callee=1)
    nodes.append(Node("stage", function=1, name="fill"))
    text = "\n".join([*above, graph.text])
    return replace(graph, nodes=tuple(nodes), functions=(*graph.functions, helper), text=text)


def two_functions():
    """Two entry functions with the same layers. The second has one more operator before them."""
    nodes, functions = [], []
    for number, name in enumerate(("prefill", "decode")):
        graph, first = stages(stem=("nn.max_pool2d", "copy")[: number + 1]), len(nodes)
        nodes += (
            replace(node, function=number, inputs=tuple(first + at for at in node.inputs))
            for node in graph.nodes
        )
        functions.append(Function(name, result=len(nodes) - 1))
    return Graph("test", tuple(nodes), tuple(functions), entries=(0, 1))


def attentions():
    """Attentions with several numbers of heads, too many for one to stand open."""
    builder = Builder()
    value = builder.add("input", name="x", shape=(1, 5, 96))
    for heads, size in (12, 8), (8, 12), (2, 48), (4, 24):
        shape = (1, 5, heads, size)
        operands = []
        for name in "qkv":
            weight = builder.add("weight", name=f"{name}{size}", shape=(96, 96))
            product = builder.op("relax.matmul", value, weight, shape=(1, 5, 96))
            operands.append(builder.op("relax.reshape", product, shape=shape))
        value = builder.op("relax.nn.attention", *operands, shape=shape)
        value = builder.op("relax.reshape", value, shape=(1, 5, 96))
    return builder.graph()


def single_pages():
    """For the pages that need no theme: each one's series and options, by its name."""
    filler = [a + b for a in "abcdefgh" for b in "abcdefgh"]
    narrow = after_helper(chain("exp", "log"), filler[10:])
    steps = (Step(chain("exp", op), line) for op, line in zip(("log", "sin"), LINES, strict=True))
    trace = (Step(chain("exp")), *steps)
    return {
        "module": ((Step(narrow), Step(after_helper(fan(5), filler), "Widen")), {"ir": True}),
        "functions": ((Step(two_functions()),), {"detail": "overview"}),
        "heads": ((Step(attentions()),), {"detail": "overview"}),
        "trace": (trace, {}),
        "instruction": (trace, {"step": "last"}),
    }


def write_single_pages(folder):
    for name, (series, options) in single_pages().items():
        page = html_page(draw(series, ViewOptions(**options), "html", ENGINE), name)
        (folder / f"{name}.html").write_text(page, "utf-8")


def write_pages(site):
    site.write("long.json", saved.dumps(long_series()))
    swap = [Step(with_text(chain("exp", op, "log")), op) for op in ("tanh", "sigmoid")]
    site.write("swap.json", saved.dumps(tuple(swap)))
    site.page("swap", directive(argument="swap.json", ir=""))
    wrapped = with_text(stages(), f" /* {'as long as a line of Relax, ' * 10}*/")
    wrapped = replace(wrapped, text=wrapped.text.replace("%data", "%weight, " * 300 + "%data", 1))
    site.write("wrapped.json", saved.dumps((Step(wrapped),)))
    site.page("wrapped", directive(argument="wrapped.json", detail="overview", ir=""))
    site.page("kernels", directive(KERNELS, passes="split"))
    site.page("lowering", directive(LOWERED, passes=LOWERING, codegen="c"), PROSE)
    site.page("narrow", directive(argument="fan.json", width="120px"))
    site.page("floated", directive(argument="fan.json", width="300px", align="right"), PROSE)
    site.page("far", ":relay-node:`late <long:cos>`\n")
    site.page("long", directive(argument="long.json", name="long", detail="overview", ir=""), PROSE)
    site.write("net.json", saved.dumps((Step(stages()),)))
    site.write("layers.json", saved.dumps((Step(layers()),)))
    site.page("layers", directive(argument="layers.json", detail="overview"))
    site.write("fan.json", saved.dumps((Step(fan(3)),)))
    site.write("wide.json", saved.dumps((Step(fan(10)),)))
    site.page("api", ".. py:function:: tvm.relay.nn.max_pool2d(x)\n")
    site.page("prose", ":relay-node:`that one <net:stage2_unit3_conv1_weight>`\n")
    site.page("passes", directive(PASSES, passes="FoldConstant, FuseOps(2)"))
    site.page("fan", directive(argument="fan.json", detail="ops"), PROSE)
    site.page("wide", directive(argument="wide.json", detail="ops"), PROSE)
    site.page(
        "costs",
        directive(argument="net.json", detail="overview", costs="", color_by="macs"),
        directive(argument="net.json", view="table"),
    )
    site.page("last", PROSE, directive(argument="net.json", detail="overview"))
    site.page(
        "index",
        "Quokka :relay-node:`the pool <net:max_pool2d>`.\n\n",
        directive(argument="net.json", name="net", detail="overview", highlight="softmax"),
        PROSE,
    )
