"""TVM's own print of a program, whichever IR it is in."""

from typing import Any

from ...graph import Graph
from ..common.modules import is_module
from ..relax.text import with_text as with_relax_text
from ..relay.text import with_text as with_relay_text
from ..te.text import with_text as with_te_text
from ..tir.text import with_kernel_lines
from ..tir.text import with_text as with_tir_text

_PRINTERS = {
    "relay": with_relay_text,
    "relax": with_relax_text,
    "te": with_te_text,
    "tir": with_tir_text,
}


def with_text(graph: Graph, program: Any) -> Graph:
    """The graph of the program, with its text and the lines of its nodes."""
    if isinstance(program, Graph) or graph.ir not in _PRINTERS:
        return graph
    graph = _PRINTERS[graph.ir](graph, program)
    is_mixed = graph.ir == "relax" and is_module(program)
    return with_kernel_lines(graph, program) if is_mixed else graph
