"""A program's text with no picture: the whole module, one function, or the lines of a focus."""

from __future__ import annotations

from dataclasses import replace
from textwrap import dedent
from typing import TYPE_CHECKING

from ....errors import OptionError
from ....graph import Graph, Step
from ...wording import some
from ..fold import functions_named
from ..model import ViewGraph
from ..steps import view_steps
from .excerpt import Print, program_text
from .program_text import ProgramText

if TYPE_CHECKING:
    from ....options import ViewOptions


def chosen_text(graph: Graph, options: ViewOptions) -> str:
    """The part of TVM's print that ``function`` and ``focus`` ask for. Raises OptionError."""
    if options.focus:
        return _around_focus(graph, options)
    return _function_text(graph, options.function) if options.function else graph.text


def marked_text(graph: Graph, text: str, earlier_text: str) -> ProgramText:
    """A part of the graph's print, with what differs from an earlier one marked."""
    earlier = replace(graph, text=earlier_text) if earlier_text else None
    marked = program_text(replace(graph, text=text), earlier, ViewGraph([]), (), cropped=False)
    assert marked
    return marked


def _function_text(graph: Graph, name: str) -> str:
    """That function alone, without those that it calls."""
    whole = Print(graph.text)
    lines = whole.functions.get(name.removeprefix("@"))
    # One that is written inside another, or that TVM prints under another name.
    for function in (graph.functions[at] for at in functions_named(graph, name)):
        if lines is None and function.lines:
            lines = range(function.lines[0] - 1, function.lines[-1])
    if lines is None:
        known = some(list(whole.functions), 12)
        message = f"there is no function {name!r} in the text. Its functions are {known}."
        raise OptionError(message, "function")
    return dedent("\n".join(whole.lines[lines.start : lines.stop]))


def _around_focus(graph: Graph, options: ViewOptions) -> str:
    (step,) = view_steps((Step(graph),), replace(options, view="auto", step=""))
    tab = step.tabs[0]
    if not tab.focused:
        raise OptionError(f"focus {options.focus!r} matches nothing", "focus")
    text = program_text(graph, None, tab.view_graph, tab.view_graph.vertices, cropped=True)
    assert text
    return text.plain()
