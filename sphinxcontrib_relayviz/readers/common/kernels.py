"""A lowered program seen as operators again, to tell how its parameters are used."""

from dataclasses import replace

from ...graph import Graph, Node


def with_kernels_opened(graph: Graph) -> Graph:
    """The graph with each call of a kernel replaced by the operators that its loops amount to.

    Those operators are added at the end, and the call becomes a name for the last of them. All ids
    therefore stay as they are, but nodes no longer follow their operands, so do not draw the
    result.
    """
    if not any(function.operators for function in graph.functions):
        return graph
    nodes = list(graph.nodes)
    #: For a kernel's result, or the tensor that it fills, the operator that computes it.
    makers: dict[int, int] = {}
    for index, call in enumerate(graph.nodes):
        kernel = None if call.callee is None else graph.functions[call.callee]
        if not kernel or not kernel.operators or call.is_bookkeeping or call.kind == "function":
            continue
        given = [makers.get(each, each) for each in call.inputs] + [index] * len(kernel.signature)
        ids = given[: len(kernel.signature)]
        for operator in kernel.operators:
            ids.append(len(nodes))
            nodes.append(replace(operator, inputs=tuple(ids[each] for each in operator.inputs)))
        nodes[index] = Node("var", call.function, inputs=(ids[-1],), type=call.type)
        makers |= dict.fromkeys([index, *(call.inputs[at] for at in call.writes)], ids[-1])
    return replace(graph, nodes=tuple(nodes))
