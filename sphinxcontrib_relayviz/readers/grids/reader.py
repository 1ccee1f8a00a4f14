"""Reads a layout that stands alone, and adds the indexing of its kernels to a program's graph."""

from dataclasses import replace
from typing import Any

from ...errors import RelayvizError, type_behind
from ...graph import Graph
from ...indexing import Indexing
from ..common.faults import cause
from ..common.modules import definitions, is_module
from ..common.objects import class_name
from ..common.vendor import vendor
from ..te import reader as te
from ..te.text import lowered
from ..tir import reader as tir
from . import layouts
from .formulas import FormulaWriter, Unknown
from .kernels import read_kernel


def accepts(value: Any) -> bool:
    return layouts.accepts(value) or vendor().is_layout(value)


def read(value: Any) -> Graph:
    """A layout or an index map, as a graph with no nodes."""
    write = FormulaWriter()
    reader = vendor().read_layout if vendor().is_layout(value) else layouts.read_alone
    try:
        tile = reader(value, write)
    except Unknown as unknown:
        said = f": {cause(unknown.__cause__)}" if unknown.__cause__ else ""
        raise RelayvizError(
            f"cannot draw this {class_name(value)}: it depends on {unknown}{said}"
        ) from None
    return Graph("layout", (), indexing=(Indexing("", (tile,), symbols=tuple(write.symbols)),))


def with_indexing(graph: Graph, program: Any) -> Graph:
    """The graph of the program, with the layouts and accesses of each of its kernels."""
    if graph.indexing or isinstance(program, Graph):
        return graph
    try:
        kernels = _kernels(program)
    except RelayvizError as error:
        # The graph is published, and TVM's message may quote the author's data or paths.
        fault = f"TVM cannot lower it to TIR ({type_behind(error)})"
        return replace(graph, indexing=(Indexing("main", fault=fault),))
    return replace(graph, indexing=tuple(read_kernel(name, kernel) for name, kernel in kernels))


def _kernels(program: Any) -> list[tuple[str, Any]]:
    if te.accepts(program):
        return [("main", lowered(program, flatten=False)["main"])]
    if tir.accepts(program):
        return tir.named_functions(tir.module_of(program))
    functions = definitions(program) if is_module(program) else []
    return [(name, each) for name, each in functions if class_name(each) == "PrimFunc"]
