"""The sizes that the option ``shapes`` gives a program's symbols."""

from collections.abc import Iterator, Mapping, Sequence

from ...graph import ANY, Graph, Node
from ..wording import shape_text
from .formula import evaluate, symbols_in
from .symbols import tensors_in

Shapes = Mapping[str, int | tuple[int, ...]]


def symbol_values(graph: Graph, roots: Sequence[int], shapes: Shapes) -> dict[str, int]:
    values = {name: size for name, size in shapes.items() if isinstance(size, int)}
    for node, given in _given_inputs(graph, roots, shapes):
        if node.shape and len(node.shape) == len(given):
            for dim, size in zip(node.shape, given, strict=True):
                if isinstance(dim, str) and dim != ANY:
                    values.setdefault(dim, size)
    return values


def faults_in(graph: Graph, roots: Sequence[int], shapes: Shapes) -> Iterator[tuple[str, str]]:
    """Each name that does not fit the program, with words for why."""
    values = symbol_values(graph, roots, shapes)
    inputs = list(_given_inputs(graph, roots, shapes))
    for node, given in inputs:
        own = [values.get(dim, dim) if isinstance(dim, str) else dim for dim in node.shape or given]
        if len(own) != len(given) or any(
            a not in (b, ANY) for a, b in zip(own, given, strict=True)
        ):
            yield node.name, f"is {shape_text(given)}, but that input is {shape_text(own)}"
    types = {node.type for node in graph.nodes if node.function in roots and node.type}
    dims = {dim for type in types for each in tensors_in(type) for dim in each.shape or ()}
    symbols = {s for dim in dims if isinstance(dim, str) for s in symbols_in(evaluate(dim, {}))}
    # An importer leaves no trace of the symbols that it has fixed.
    if left := sorted(name for name in symbols - values.keys() if name.isidentifier()):
        for name in sorted(shapes.keys() - symbols - {node.name for node, _ in inputs}):
            yield name, f"is no symbol or input of this program, which has {', '.join(left)}"


def _given_inputs(
    graph: Graph, roots: Sequence[int], shapes: Shapes
) -> Iterator[tuple[Node, tuple[int, ...]]]:
    for node in (graph.nodes[each] for root in roots for each in graph.functions[root].params):
        if (
            (given := shapes.get(node.name)) is not None
            and node.type
            and node.type.kind == "tensor"
        ):
            yield node, given if isinstance(given, tuple) else (given,)
