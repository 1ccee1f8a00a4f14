"""Graphs with types and text, made with no TVM."""

from dataclasses import replace

from sphinxcontrib_relayviz.graph import Function, Graph, Node, Type


def tensor(*shape):
    return Type(shape=shape, dtype="float32")


def model(*ops):
    """A dense layer of 64 × 32 weights, then these operators. Each has a line of the text."""
    dense = Node("op", op="nn.dense", inputs=(0, 1), type=tensor(2, 32), lines=(2, 2))
    nodes = [
        Node("input", name="x", type=tensor(2, 64)),
        Node("weight", name="w", type=tensor(32, 64)),
        dense,
    ]
    for line, op in enumerate(ops, 3):
        nodes.append(replace(dense, op=op, inputs=(line - 1,), lines=(line, line)))
    lines = (f"  %{at} = {node.op}(%{at - 1});" for at, node in enumerate(nodes[2:], 1))
    text = "\n".join(["def @main(%θ) {", *lines, "}"])
    return Graph(
        "relay", tuple(nodes), (Function("main", params=(0, 1), result=len(nodes) - 1),), text=text
    )
