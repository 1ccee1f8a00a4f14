"""Graphs for the tests of views and rendering, and ways to read what was drawn."""

from functools import cache
from xml.etree import ElementTree

from hypothesis import strategies as st

from sphinxcontrib_relayviz import readers
from sphinxcontrib_relayviz.graph import Function, Graph, Node, Step, Type
from sphinxcontrib_relayviz.options import ViewOptions
from sphinxcontrib_relayviz.render.layout.engine import Engine
from sphinxcontrib_relayviz.render.pipeline import draw
from sphinxcontrib_relayviz.render.text.whole import listing


class Builder:
    """A graph of one function. Each call returns the new node's id."""

    def __init__(self):
        self.nodes = []

    def add(self, kind, *inputs, shape=(4,), **fields):
        self.nodes.append(
            Node(kind, inputs=inputs, type=Type("tensor", shape, "float32"), **fields)
        )
        return len(self.nodes) - 1

    def op(self, op, *inputs, **fields):
        return self.add("op", *inputs, op=op, **fields)

    def graph(self):
        return Graph("test", tuple(self.nodes), (Function("main", result=len(self.nodes) - 1),))


def chain(*ops):
    builder = Builder()
    last = builder.add("input", name="x")
    for op in ops:
        last = builder.op(op, last)
    return builder.graph()


def dense_net(layers):
    builder = Builder()
    features = [builder.add("input", name="x")]
    for layer in range(layers):
        joined = builder.op("concatenate", *features, shape=(4 * layer + 4,))
        features.append(builder.op("nn.relu", builder.op("nn.dense", joined)))
    return builder.graph()


@st.composite
def networks(draw, dead_ends=True):
    """Motifs with skips inside them, each repeated, sometimes with a flaw or a long skip."""
    builder = Builder()
    values = [builder.add("input", name=f"x{i}") for i in range(draw(st.integers(1, 6)))]
    ops = st.sampled_from(["nn.conv2d", "nn.relu", "add", "subtract", "nn.batch_norm", "reshape"])
    step = st.tuples(ops, st.lists(st.integers(1, 6), min_size=1, max_size=3), st.booleans())
    for view_step in range(draw(st.integers(1, 4))):
        motif = draw(st.lists(step, min_size=1, max_size=7))
        flaws = draw(st.dictionaries(st.integers(0, 8), st.sampled_from("sae"), max_size=2))
        for unit in range(draw(st.integers(1, 9))):
            flaw = flaws.get(unit)
            for index, (op, backs, weighted) in enumerate(motif):
                inputs = [values[-min(back, len(values))] for back in backs]
                inputs += values[:1] * (flaw == "e")
                if weighted:
                    name = f"stage{view_step}_unit{unit}_w{index}"
                    inputs.append(builder.add("weight", name=name, shape=(4, 4)))
                fields = {"shape": (4 + (flaw == "s"),), "attrs": {"axis": int(flaw == "a")}}
                values.append(builder.op(op, *inputs, **fields))
    if not dead_ends:
        used = {source for node in builder.nodes for source in node.inputs}
        builder.op("stack", *(value for value in values if value not in used))
    return builder.graph()


def _fused():
    from tvm import relay

    module, _ = _module(ZOO["resnet50"]())
    return relay.transform.FuseOps(2)(module)


def _module(function):
    from tvm import IRModule, relay

    return relay.transform.InferType()(IRModule.from_expr(function)), None


def _testing(name, *arguments):
    def build():
        from tvm.relay import testing

        module, _, function = name.partition(".")
        return getattr(getattr(testing, module), function or "get_net")(*arguments)

    return build


IMAGE = (3, 224, 224)
ZOO = {
    "mlp": _testing("mlp", 1),
    "dqn": _testing("dqn", 1),
    "resnet8": _testing("resnet", 1, 1000, 8, (3, 28, 28)),
    **{f"resnet{n}": _testing("resnet", 1, 1000, n) for n in (18, 34, 50, 101, 152)},
    "mobilenet": _testing("mobilenet.mobile_net"),
    "vgg": _testing("vgg", 1, IMAGE, 1000, "float32", 16),
    "squeezenet": _testing("squeezenet", 1, IMAGE, 1000, "1.1", "float32"),
    "densenet": _testing(
        "densenet._make_dense_net", 64, 32, [6, 12, 24, 16], (1, *IMAGE), "float32", 4, 1000
    ),
    "inception": _testing("inception_v3", 1, 1000, (3, 299, 299), "float32"),
    "dcgan": _testing("dcgan", 1),
    "lstm": _testing("lstm", 100, 8),
    "fused": _fused,
}


@cache
def zoo(name):
    """The typed module, and its graph."""
    from tvm import IRModule

    model = ZOO[name]()
    module = model if isinstance(model, IRModule) else _module(model)[0]
    return module, readers.read(module)


ENGINE = Engine()


def drawn(*values, target="html", engine=ENGINE, style=None, **options):
    """Of one value, or of the changes from a first to a second."""
    graphs = [each if isinstance(each, Graph) else readers.read(each) for each in values]
    return draw(tuple(map(Step, graphs)), ViewOptions.parse(options), target, engine, style=style)


def listed(*values, **options):
    """The text listing's lines, with single spaces."""
    text = listing(drawn(*values, target="text", **options))
    return [" ".join(line.split()) for line in text.splitlines()]


def picture(drawing, number=0):
    return ElementTree.fromstring(drawing.steps[0].tabs[0].pictures[number].body)


def cards(svg, state="card"):
    return [each for each in svg.iter() if f"rv-{state}" in each.get("class", "").split()]


def words(card):
    return ["".join(text.itertext()) for text in card.iterfind(".//{*}text")]
