"""A view of its own, for the tests of all that takes parts: a bar for each operator."""

from html import escape

from sphinxcontrib_relayviz.errors import OptionError
from sphinxcontrib_relayviz.graph import Function, Graph, Node
from sphinxcontrib_relayviz.render.drawing import Tab
from sphinxcontrib_relayviz.render.parts import Chart, Legend, Note, Table, TableRow
from sphinxcontrib_relayviz.render.pipeline.views import View


def bars(*ops):
    """A graph that this view is the default of."""
    nodes = tuple(Node("op", op=op) for op in ops)
    return Graph("bars", nodes, (Function(),), text="\n".join(f"bar {op}" for op in ops))


def tabs(step):
    ops = [node.op for node in step.graph.nodes]
    if not ops:
        raise OptionError("it has no bars", "view")
    added = set(ops) - {node.op for node in step.earlier.nodes} if step.earlier else ()
    marks = {"added": len(added)} if added else {}
    legend, note = Legend((("", "Key"), ("linear", "a bar"))), Note("Under the bars.")
    table = Table(("Bar", "Letters"), tuple(TableRow(0, [op, str(len(op))]) for op in ops))
    return [
        Tab("Bars", f"{len(ops)} bars", marks, [*map(chart, ops), legend, note]),
        Tab("Lengths", "", {}, [table]),
    ]


def chart(op):
    shapes = (
        f'<g class="rv-linear" data-bar-name="{escape(op)}">'
        f'<rect class="rv-box" x="1" y="1" width="198" height="38"/>'
        f'<text x="100" y="24">svg of {escape(op)}</text></g>'
    )
    return Chart(f"Title of {op}", f"a bar for {op}", 200, 40, shapes, f"text of {op}")


VIEW = View(tabs, is_default=lambda graph: graph.ir == "bars")
