"""The costs of a value, for tests in any interpreter."""

from sphinxcontrib_relayviz import readers
from sphinxcontrib_relayviz.graph import Graph
from sphinxcontrib_relayviz.views.costs.program import ProgramCosts


def costs(value, params=None, **sizes):
    graph = value if isinstance(value, Graph) else readers.read(value, params)
    return ProgramCosts(graph, graph.entries, sizes)


def macs(value, **sizes):
    return costs(value, **sizes).whole.macs.number
