"""Takes a view of ``views.py`` through the steps of a series."""

from ...errors import OptionError
from ...graph import Series
from ...options import ViewOptions
from ...views.graph.shown_steps import ShownStep, shown_steps
from ...views.graph.text.generated import shown_code
from ..drawing import Drawing, StepDrawing, Tab
from ..parts import Chart, Note
from .step_to_draw import StepToDraw
from .steps import generated_step, in_all
from .text_view import generated_block, program_part
from .views import View


def draw_own_view(
    view: View, series: Series, options: ViewOptions, is_interactive: bool
) -> Drawing:
    """Draws each step that is shown. Raises OptionError if the view can draw none of them."""
    shown = shown_steps(series, options.step)
    # With no passes to follow, the text that is wanted of `codegen` is the code, not its input.
    if options.view == "text" and len(shown) == 2 and series[-1].generated:
        shown = shown[1:]
    steps, drawn, faults = [], [], []
    for each in shown:
        if each.unchanged:
            steps.append(StepDrawing("", each.nothing_changed(), {}, [], each.unchanged))
            continue
        earlier = None if each.earlier is None else series[each.earlier].graph
        step = StepToDraw(series[each.number].graph, earlier, options, is_interactive)
        try:
            steps.append(_step_drawing(view, series, each, step, is_alone=len(shown) == 1))
            drawn.append((each, step))
        except OptionError as error:
            faults.append(error)
            words = error.diagnostic.message.rstrip(".")
            note = Note(f"{words[:1].upper()}{words[1:]}.", "summary")
            steps.append(StepDrawing(each.label, "", {}, [Tab("", "", {}, [note])]))
    if faults and all(series[each.number].generated for each, _ in drawn):
        raise faults[0]
    warnings = [warning for _, step in drawn for warning in step.warnings]
    warnings += in_all([step.unmatched for _, step in drawn])
    return Drawing(_description(steps, options), steps, warnings)


def _step_drawing(
    view: View, series: Series, shown: ShownStep, step: StepToDraw, is_alone: bool
) -> StepDrawing:
    options, saved_step = step.options, series[shown.number]
    is_text = options.view == "text"
    if not saved_step.generated:
        tabs = view.tabs(step)
        if options.ir and step.graph.text and not is_text:
            program = program_part(step)
            tabs = [tab._replace(parts=[*tab.parts, program]) for tab in tabs]
    elif is_text:
        tabs = [Tab("", "", {}, [generated_block(saved_step, step, is_alone)])]
    else:
        code = shown_code(saved_step, options, is_alone)
        step.unmatched.update(code.unmatched)
        return generated_step(shown.label, code)
    # One code block stands between the author's own paragraphs, and needs no heading.
    label = "" if is_text and is_alone else shown.label
    if len(tabs) > 1:
        return StepDrawing(label, "", {}, tabs)
    return StepDrawing(label, tabs[0].summary, tabs[0].marks, tabs)


def _description(steps: list[StepDrawing], options: ViewOptions) -> str:
    """What the diagram is said to be, to a reader who cannot see it."""
    tabs = [tab for step in steps for tab in step.tabs]
    for tab in tabs:
        if charts := tab.parts_of(Chart):
            return "; ".join(chart.alt for chart in charts)
    return "the program's text" if options.view == "text" else tabs[0].summary
