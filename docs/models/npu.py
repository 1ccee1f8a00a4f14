from dataclasses import dataclass

from sphinxcontrib_relayviz import register_reader
from sphinxcontrib_relayviz.graph import Function, Graph, Node, Type


@dataclass
class Program:
    shape: tuple
    instructions: list


def read(program):
    tile = Type(shape=program.shape, dtype="int8")
    nodes = [Node("input", name="tile", type=tile)]
    for name, attrs in program.instructions:
        op, inputs = f"npu.{name}", (len(nodes) - 1,)
        nodes.append(Node("op", op=op, inputs=inputs, type=tile, attrs=attrs))
    main = Function("main", params=(0,), result=len(nodes) - 1)
    return Graph("npu", tuple(nodes), (main,))


register_reader(Program, read)
