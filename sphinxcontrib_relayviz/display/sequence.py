"""What a tutorial's diagram is compared with, and its view, given the diagrams before it."""

from typing import Any

from ..graph import Graph, Step
from ..readers.common.weights import share_weights
from ..views.wording import short_name
from .figure import Figure

#: The loops of more kernels than this would fill several screens.
_MOST_KERNELS = 4


class Shown:
    """The programs that one tutorial has drawn so far."""

    def __init__(self) -> None:
        self._last: Graph | None = None
        self._captured: list[Graph] = []

    def add(self, figure: Figure, is_captured: bool) -> tuple[Figure, dict[str, Any]]:
        """The figure to draw, and the options that show it best.

        A captured program is compared with the last captured form of itself, if it has changed.
        """
        graph, last = figure.series[-1].graph, self._last
        self._last = graph
        if not is_captured:
            is_alone = len(figure.series) == 1 and graph.ir in ("te", "tir")
            has_new_loops = is_alone and last is not None and _only_loops_differ(last, graph)
            return figure, {"view": "schedule"} if has_new_loops else {}
        earlier = next((each for each in self._captured if _is_same_program(each, graph)), None)
        self._captured.insert(0, graph)
        if earlier and content(earlier) != content(graph):
            figure = figure._replace(series=share_weights((Step(earlier), Step(graph))))
        if graph.ir == "tir":
            return figure, {"view": "schedule"}
        if earlier and _only_loops_differ(earlier, graph):
            return figure, _showing_changed_loops(earlier, graph)
        return figure, {}


def content(graph: Graph) -> list[list[tuple[object, ...]]]:
    """What to compare to tell whether two graphs are the same program.

    It is their nodes and those of their views, without what depends on ``params`` and ``ir``.
    """
    return [
        [(n.op, n.name, n.label, n.inputs, n.type, n.attrs, n.value, n.notes) for n in each.nodes]
        for each in (graph, *graph.views.values())
    ]


def _only_loops_differ(earlier: Graph, later: Graph) -> bool:
    """Whether two programs compute the same, in different loops.

    Scheduling may add stages to a model's kernels, so of a model only the calls are compared.
    """
    if content(earlier)[1:] == content(later)[1:] or "schedule" not in later.views:
        return False
    if later.ir in ("te", "tir"):
        return content(earlier)[0] == content(later)[0]
    return _calls(earlier) == _calls(later)


def _calls(graph: Graph) -> list[tuple[object, ...]]:
    nodes = (node for node in graph.nodes if graph.functions[node.function].kind != "tir")
    return [(node.op, node.label, node.type) for node in nodes]


def _showing_changed_loops(earlier: Graph, later: Graph) -> dict[str, Any]:
    """Options that show all kernels' loops or, if there are many, the first changed one's."""
    before, after = _loops_by_kernel(earlier), _loops_by_kernel(later)
    changed = [name for name, loops in after.items() if loops != before.get(name)]
    if len(after) <= _MOST_KERNELS or not changed:
        return {"view": "schedule"}
    which = f"one of the {len(changed)} kernels" if len(changed) > 1 else "the one kernel"
    caption = f"``{changed[0]}``, {which} whose loops changed"
    return {"view": "schedule", "function": changed[0], "caption": caption}


def _loops_by_kernel(graph: Graph) -> dict[str, list[tuple[object, ...]]]:
    found: dict[str, list[tuple[object, ...]]] = {}
    if nests := graph.views.get("schedule"):
        for node in nests.nodes:
            found.setdefault(nests.functions[node.function].name, []).append(
                (node.label, node.notes)
            )
    return found


def _is_same_program(earlier: Graph, later: Graph) -> bool:
    """Whether they have an entry function of one name and interface, and some work in common.

    A pass may bind, lift or detach parameters, so the inputs of one need only include the other's.
    """
    before, after = _interfaces(earlier), _interfaces(later)
    fits = (
        before[name] <= after[name] or after[name] <= before[name]
        for name in before.keys() & after.keys()
    )
    return earlier.ir == later.ir and any(fits) and not _work(earlier).isdisjoint(_work(later))


def _interfaces(graph: Graph) -> dict[str, set[tuple[object, ...]]]:
    """By entry function, the name and type of each parameter."""
    functions = (graph.functions[entry] for entry in graph.entries)
    return {
        each.name: {
            (parameter.name, parameter.type)
            for parameter in each.signature or (graph.nodes[at] for at in each.params)
        }
        for each in functions
    }


def _work(graph: Graph) -> set[str]:
    """The names of a program's operators, blocks and written buffers. Some survive any pass."""
    names = {short_name(node.op) for node in graph.nodes if node.op and node.callee is None}
    if graph.ir == "tir":
        kinds = ("block", "statement")
        return {node.name for node in graph.views["schedule"].nodes if node.kind in kinds}
    return names | {name for function in graph.functions for name in function.computes if name}
