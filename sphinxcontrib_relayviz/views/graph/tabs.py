"""The tabs of a diagram: one for each entry function, and one for a schedule's loops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ...errors import OptionError
from ...graph import Graph
from ...limits import refuse_if_huge
from ..wording import some
from .calls import call_graph
from .fold import fold, functions_named
from .model import ViewGraph

if TYPE_CHECKING:
    from ...options import ViewOptions


class Subject(NamedTuple):
    """What one tab draws, in every step."""

    label: str
    view: str
    #: Empty for the entry points.
    function: str

    def graph(self, module: Graph) -> Graph:
        if self.view in ("dataflow", "calls"):
            return module
        if self.view not in module.views:
            needs = "a TE schedule" if self.view == "itervars" else "TE or TIR code"
            message = f"the view {self.view!r} needs {needs}, and this value has none."
            raise OptionError(message, "view")
        return module.views[self.view]

    def roots(self, module: Graph) -> Sequence[int]:
        """Empty if the function is not there: a pass may make it, or remove it."""
        graph = self.graph(module)
        return functions_named(graph, self.function) if self.function else graph.entries

    def view_graph(self, module: Graph, options: ViewOptions) -> ViewGraph:
        graph, roots = self.graph(module), self.roots(module)
        if self.function and not roots:
            return ViewGraph([], graph.form)
        if self.view == "calls":
            return fold(call_graph(graph, roots if self.function else ()))
        if not options.function and not options.focus:
            entries = set(graph.entries)
            refuse_if_huge(sum(n.kind == "op" and n.function in entries for n in graph.nodes))
        return fold(graph, roots, full=options.detail == "full")


def subjects(modules: Sequence[Graph], options: ViewOptions) -> list[Subject]:
    view = "dataflow" if options.view in ("auto", "table", "memory") else options.view
    whole = Subject("", view, options.function)
    if options.function and not any(whole.roots(module) for module in modules):
        functions = whole.graph(modules[-1]).functions
        names = [each.name for each in functions if each.name and not each.library]
        known = f"Its functions are {some(names, 12)}" if names else "It has no named functions"
        message = f"there is no function {options.function!r} to draw. {known}."
        raise OptionError(message, "function")
    found = [whole]
    if view == "dataflow" and not options.function and any(len(m.entries) > 1 for m in modules):
        entries = dict.fromkeys(m.functions[entry].name for m in modules for entry in m.entries)
        if all(entries):
            found = [Subject(name, view, name) for name in entries]
    if options.view == "auto" and all(_is_loop_program(module, whole) for module in modules):
        found = [each._replace(label=each.label or "Dataflow") for each in found]
        found.append(Subject("Loops", "schedule", options.function))
    return found


def _is_loop_program(module: Graph, subject: Subject) -> bool:
    kinds = {module.functions[root].kind for root in subject.roots(module)}
    return "schedule" in module.views and (module.ir == "te" or kinds <= {"tir"})
