"""Small models for the overview's tests, written as importers write them. None needs TVM."""

import random
from dataclasses import replace

from sphinxcontrib_relayviz.graph import Function, Graph, KernelParameter, Node, Type
from sphinxcontrib_relayviz.options import ViewOptions
from sphinxcontrib_relayviz.views.graph.fold import fold
from sphinxcontrib_relayviz.views.overview.bodies import Bodies
from sphinxcontrib_relayviz.views.overview.fit.page import overview
from sphinxcontrib_relayviz.views.overview.tree import Trees


class Model:
    """Each method returns the id of a new node. With no ``named``, weights are constants."""

    def __init__(self, named=False):
        self.nodes, self.named, self.functions = [], named, []

    def add(self, kind, *inputs, shape, dtype="float32", **fields):
        self.nodes.append(Node(kind, inputs=inputs, type=Type("tensor", shape, dtype), **fields))
        return len(self.nodes) - 1

    def shape(self, value):
        return self.nodes[value].shape

    def input(self, name, *shape, dtype="float32"):
        return self.add("input", shape=shape, dtype=dtype, name=name)

    def weight(self, path, *shape):
        if not self.named:
            return self.add("constant", shape=shape)
        return self.add("weight", shape=shape, name=f"{path}.weight", scope=tuple(path.split(".")))

    def scalar(self, value):
        return self.add("constant", shape=(), value=value)

    def op(self, op, *inputs, shape=None, **fields):
        shape = self.shape(inputs[0]) if shape is None else shape
        return self.add("op", *inputs, shape=shape, op=op, **fields)

    def split(self, x, number):
        """A function from an index to that member of the result."""
        pieces = Type("tuple", fields=(self.nodes[x].type,) * number)
        self.nodes.append(Node("op", op="split", inputs=(x,), type=pieces))
        whole = len(self.nodes) - 1
        return lambda at: self.add("getitem", whole, shape=self.shape(x), attrs={"index": at})

    def turn(self, x, *axes):
        shape = tuple(self.shape(x)[axis] for axis in axes)
        return self.op("permute_dims", x, shape=shape, attrs={"axes": axes})

    def chain(self, value, *ops):
        for op in ops:
            value = self.op(op, value)
        return value

    def fused(self, body, *inputs):
        """A call to a new fused function, in which ``body`` works on the parameters."""
        start, index = len(self.nodes), len(self.functions) + 1
        params = tuple(self.input("p", *self.shape(each)) for each in inputs)
        result = body(*params)
        self.nodes[start:] = [replace(node, function=index) for node in self.nodes[start:]]
        self.functions.append(Function(kind="fused", params=params, result=result))
        return self.add("call", *inputs, shape=self.shape(result), callee=index)

    def linear(self, x, path, width=None, matrix=None):
        *rows, given = self.shape(x)
        matrix = self.weight(path, width or given, given) if matrix is None else matrix
        turned = self.op("permute_dims", matrix, shape=(given, width or given))
        product = self.op("matmul", x, turned, shape=(*rows, width or given))
        return self.op("add", product, self.weight(path, width or given))

    def conv(self, x, path, channels=None, window=3, stride=1, op="nn.conv2d", relu=True):
        batch, given, *sizes = self.shape(x)
        sizes = [size * 2 if "transpose" in op else size // stride for size in sizes]
        weight = self.weight(path, channels or given, given, window, window)
        attrs = {"kernel_layout": "OIHW", "strides": (stride, stride)}
        y = self.op(op, x, weight, shape=(batch, channels or given, *sizes), attrs=attrs)
        return self.op("nn.relu", y) if relu else y

    def norm(self, x, path, centred=False):
        """Written out, as exporters do."""
        narrow = (*self.shape(x)[:-1], 1)
        if centred:
            x = self.op("subtract", x, self.op("mean", x, shape=narrow))
        spread = self.op("mean", self.op("power", x, self.scalar(2.0)), shape=narrow)
        scaled = self.op("multiply", x, self.op("rsqrt", self.op("add", spread, self.scalar(1e-6))))
        return self.op("multiply", scaled, self.weight(path, self.shape(x)[-1]))

    def attention(self, x, path, memory=None, mask=None, table=None, heads=4, kept=None):
        def split(value, name):
            rows, width = self.shape(value)
            value = self.linear(value, f"{path}.{name}")
            value = self.op("reshape", value, shape=(rows, heads, width // heads))
            value = self.turn(value, 1, 0, 2)
            return value if table is None or name == "v" else self.rotate(value, table)

        memory = x if memory is None else memory
        q, k, v = split(x, "q"), split(memory, "k"), split(memory, "v")
        if kept is not None:
            k, v = (
                self.op("concat", each, self.input("past", *self.shape(each))) for each in (k, v)
            )
            kept.append(self.op("concat", k, v))
        square = heads, self.shape(x)[0], self.shape(memory)[0]
        scores = self.op("matmul", q, self.turn(k, 0, 2, 1), shape=square)
        scores = scores if mask is None else self.op("add", scores, mask)
        mixed = self.op("matmul", self.op("nn.softmax", scores), v, shape=self.shape(q))
        return self.linear(
            self.op("reshape", self.turn(mixed, 1, 0, 2), shape=self.shape(x)), f"{path}.o"
        )

    def rotate(self, x, table):
        *rows, width = self.shape(x)
        low, high = (
            self.op("strided_slice", x, shape=(*rows, width // 2), attrs={"axes": -1, "begin": at})
            for at in (0, width // 2)
        )
        turned = self.op("concat", self.op("negative", high), low, shape=self.shape(x))
        cos, sin = table
        return self.op("add", self.op("multiply", x, cos), self.op("multiply", turned, sin))

    def mlp(self, x, path, gated=False):
        width = self.shape(x)[-1]
        hidden = self.op("nn.silu" if gated else "nn.gelu", self.linear(x, f"{path}.up", 4 * width))
        if gated:
            hidden = self.op("multiply", hidden, self.linear(x, f"{path}.gate", 4 * width))
        return self.linear(hidden, f"{path}.down", width)

    def experts(self, x, path, number, sparse=False):
        shares = self.op("nn.softmax", self.linear(x, f"{path}.gate", number))
        if sparse:
            chosen = self.op("greater_equal", shares, self.op("topk", shares))
            shares = self.op("multiply", shares, chosen)
        share = self.split(shares, number)
        total = None
        for index in range(number):
            term = self.op("multiply", self.mlp(x, f"{path}.experts.{index}"), share(index))
            total = term if total is None else self.op("add", total, term)
        return total

    def layer(self, x, path, memory=None, experts=0, **sides):
        attended = self.attention(self.norm(x, f"{path}.norm1"), f"{path}.attn", **sides)
        x = self.op("add", x, attended)
        if memory is not None:
            normed = self.norm(x, f"{path}.norm3")
            x = self.op("add", x, self.attention(normed, f"{path}.cross", memory))
        y = self.norm(x, f"{path}.norm2")
        y = self.experts(y, f"{path}.moe", experts) if experts else self.mlp(y, f"{path}.mlp")
        return self.op("add", x, y)

    def sinusoid(self, name):
        angles = self.op("multiply", self.input(name, 1, 1), self.weight("", 8), shape=(1, 8))
        waves = self.op("sin", angles), self.op("cos", angles)
        return self.op("concat", *waves, shape=(1, 16))

    def steered(self, x, piece, first=0):
        """A norm with its scale and shift from these members of a split."""
        scale = self.op("add", piece(first), self.scalar(1.0))
        scaled = self.op("multiply", self.op("nn.layer_norm", x), scale)
        return self.op("add", scaled, piece(first + 1))

    def conditioned(self, x, path, condition):
        piece = self.split(self.linear(self.op("nn.silu", condition), f"{path}.ada"), 6)
        attended = self.attention(self.steered(x, piece), f"{path}.attn")
        x = self.op("add", x, self.op("multiply", attended, piece(2)))
        mixed = self.mlp(self.steered(x, piece, 3), f"{path}.mlp")
        return self.op("add", x, self.op("multiply", mixed, piece(5)))

    def two_streams(self, x, y, path):
        """Both are joined for one attention, and then each has an MLP of its own."""
        rows = [
            self.linear(self.norm(s, f"{path}.n{n}"), f"{path}.in{n}") for n, s in enumerate((x, y))
        ]
        both = self.op("concat", *rows)
        scores = self.op("nn.softmax", self.op("matmul", both, both))
        mixed = self.op("matmul", scores, both)
        results = []
        for n, stream in enumerate((x, y)):
            own = self.linear(self.op("strided_slice", mixed), f"{path}.out{n}")
            stream = self.op("add", stream, own)
            results.append(self.op("add", stream, self.mlp(stream, f"{path}.mlp{n}")))
        return results

    def embed(self, name, path):
        ids = self.input(name, 8, dtype="int32")
        return self.op("take", self.weight(path, 100, 16), ids, shape=(8, 16))

    def graph(self, *results):
        if len(results) > 1:
            self.nodes.append(Node("tuple", inputs=results))
        result = results[0] if len(results) == 1 else len(self.nodes) - 1
        return Graph("relax", tuple(self.nodes), (Function("main", result=result), *self.functions))


def decoder(layers=6, named=False, experts=0, rotary=False):
    model = Model(named)
    x = model.embed("tokens", "model.embed")
    mask = model.op(
        "multiply", model.chain(model.input("keep", 8, 8), *["abs"] * 8), model.scalar(-1e9)
    )
    angles = model.add("op", op="arange", shape=(8, 4))
    table = (model.op("cos", angles), model.op("sin", angles)) if rotary else None
    for index in range(layers):
        x = model.layer(x, f"model.layers.{index}", experts=experts, mask=mask, table=table)
    return model.graph(model.linear(model.norm(x, "model.norm"), "head", 100))


def encoder_decoder(named=False):
    model = Model(named)
    x, y = model.embed("source", "source_embed"), model.embed("target", "target_embed")
    for index in range(4):
        x = model.layer(x, f"encoder.{index}")
    for index in range(3):
        y = model.layer(y, f"decoder.{index}", memory=x)
    return model.graph(y)


def u_net(named=False):
    model = Model(named)
    x, skips = model.conv(model.input("image", 1, 3, 64, 64), "stem", 8), []
    for level in range(3):
        skips.append(x)
        batch, channels, size, _ = model.shape(x)
        x = model.op("nn.max_pool2d", x, shape=(batch, channels, size // 2, size // 2))
        model.op("zeros_like", x)
        x = model.conv(model.conv(x, f"down{level}.a"), f"down{level}.b")
    for level in range(3):
        x = model.conv(x, f"up{level}.grow", window=2, op="nn.conv2d_transpose", relu=False)
        x = model.op("concat", skips.pop(), x)
        x = model.conv(model.conv(x, f"up{level}.a"), f"up{level}.b")
    return model.graph(model.conv(x, "head", 2, window=1, relu=False))


def diffusion_u_net(named=False):
    """Every residual block reads the time step, and every one on the way down starts a skip."""
    model = Model(named)
    time = model.linear(model.sinusoid("t"), "time", 8)

    def residual(x, path):
        y = model.conv(x, f"{path}.a")
        y = model.op("add", y, model.linear(model.op("nn.silu", time), f"{path}.time"))
        total = model.op("add", x, model.conv(y, f"{path}.b", relu=False))
        return model.op("divide", total, model.scalar(1.41))

    x, skips = model.conv(model.input("image", 1, 3, 64, 64), "stem", 8), []
    for level in range(3):
        for index in range(2):
            skips.append(x := residual(x, f"down.{level}.blocks.{index}"))
        x = model.conv(x, f"down.{level}.shrink", stride=2, relu=False)
    x = model.conv(residual(x, "middle.block"), "middle.out", window=1)
    for level in range(3):
        size = 2 * model.shape(x)[-1]
        x = model.op("image.resize2d", x, shape=(1, 8, size, size))
        x = model.conv(x, f"up.{level}.grow", relu=False)
        for index in range(2):
            x = residual(model.op("concat", x, skips.pop()), f"up.{level}.blocks.{index}")
    return model.graph(model.conv(x, "head", 3, window=1, relu=False))


def towers(number, depth):
    """A trunk of one layer, then towers of layers just like it."""
    model = Model()
    trunk = model.op("nn.relu", model.linear(model.input("x", 4, 4), "trunk"))
    tops = []
    for _ in range(number):
        y = trunk
        for _ in range(depth):
            y = model.op("nn.relu", model.linear(y, "tower"))
        tops.append(y)
    return model.graph(*tops)


def random_model(seed):
    """Stacks, towers, heads and recurrences, with flaws, taps, side inputs and dead code."""
    rng = random.Random(seed)
    model = Model(rng.random() < 0.5)
    x = model.input("x", 8, 16)
    values, results = [x], []
    mask = model.chain(model.input("mask", 8, 8), *["negative"] * rng.randrange(6))
    setting, tied = model.input("limit"), model.weight("tied", 16, 16)

    def motif():
        other = rng.choice(values)
        piece = model.split(other, 3)
        steps = [
            lambda y, path: model.layer(y, path, mask=mask),
            lambda y, path: model.op("nn.relu", model.linear(y, path)),
            lambda y, path: model.op("add", y, model.mlp(y, path, gated=True)),
            lambda y, path: model.linear(y, path, matrix=tied),
            lambda y, path: model.experts(y, path, 3, sparse=seed % 2),
            lambda y, path: model.op("minimum", model.op("reshape", y), setting),
            lambda y, path: model.op("subtract", y, model.input("step", 8, 16)),
            lambda y, path: model.op("multiply", y, model.op("max", y, shape=())),
            lambda y, path: model.op("divide", y, other),
            lambda y, path: model.conditioned(y, path, other),
            lambda y, path: model.two_streams(y, values[-2:][0], path)[rng.randrange(2)],
            lambda y, path: model.op("power", model.layer(y, path), piece(rng.randrange(3))),
            lambda y, path: model.op("subtract", model.op("exp", y), values[-2:][0]),
        ]
        chosen = rng.choices(steps, k=rng.randint(1, 2))

        def unit(y, path):
            for index, step in enumerate(chosen):
                y = step(y, f"{path}.{index}")
            flaw = rng.randrange(24)
            if flaw == 0:
                results.append(y)
            elif flaw == 1:
                model.op("add", model.op("tanh", y), rng.choice(values))
            elif flaw == 2:
                y = model.op("reshape", y)
            elif flaw == 3:
                y = model.op("add", y, rng.choice(values))
            elif flaw == 4:
                results.append(model.op("concat", y, rng.choice(values)))
            elif flaw in (5, 6):
                model.nodes[y] = replace(model.nodes[y], inputs=model.nodes[y].inputs[::-1])
            values.append(y)
            return y

        return unit

    for stage in range(rng.randint(1, 3)):
        unit, arms = motif(), []
        width, depth = rng.choice([(1, rng.randint(2, 7))] * 2 + [(rng.randint(2, 4), 2), (5, 1)])
        for arm in range(width):
            y = x
            for index in range(depth):
                y = unit(y, f"stage{stage}.arm{arm}.{index}")
            arms.append(y)
        if rng.random() < 0.3:
            results += arms[1:]
            del arms[1:]
        x = model.op("concat", *arms) if len(arms) > 1 else arms[0]
    return model.graph(x, *results)


def lowered(graph):
    """With a call to a kernel of a meaningless name in place of each operator."""
    nodes, functions, bodies = [], list(graph.functions), []
    for node in graph.nodes:
        if node.kind == "op":
            given = [graph.nodes[index].type for index in node.inputs]
            signature = tuple(KernelParameter("p", type) for type in (*given, node.type))
            inner = replace(node, op=node.op.removeprefix("nn."), inputs=tuple(range(len(given))))
            kernel = Function("k", "tir", signature=signature, operators=(inner,))
            if kernel not in functions:
                functions.append(kernel)
                bodies.append(Node("block", function=len(functions) - 1))
            node = replace(node, op="relax.call_tir", attrs={}, callee=functions.index(kernel))
        nodes.append(node)
    return replace(graph, nodes=(*nodes, *bodies), functions=tuple(functions))


def tree(graph):
    view_graph = fold(graph)
    return Trees(Bodies(view_graph)).of(view_graph.vertices[0].region)


def drawn(graph, **options):
    return overview(fold(graph), ViewOptions.parse(options), lambda _: 0)


def titles(scene):
    """Each card's title, with the count of a repeat, after the titles of the frames around it."""
    return [
        " / ".join(
            [
                *(scene.groups[frame].title for frame in scene.around(card.group)),
                f"{card.title} {card.aside}" if card.kind == "repeat" else card.title,
            ]
        )
        for card in scene.cards
    ]
