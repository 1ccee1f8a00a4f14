"""``view: text``, and the text that ``ir`` adds to a view with no cards."""

from contextlib import suppress
from dataclasses import replace

from ...errors import OptionError
from ...graph import Graph, Step
from ...options import ViewOptions
from ...views.graph.text.alone import chosen_text, marked_text
from ...views.graph.text.excerpt import MOST_CHARACTERS, MOST_LINES, language_of
from ...views.graph.text.generated import chosen_kernels
from ...views.graph.text.trimming import trimmed_text
from ...views.wording import count
from ..drawing import Tab
from ..parts import Code, Note, Program
from .step_to_draw import StepToDraw


def no_text(option: str, asking: str) -> OptionError:
    """The fault of a graph that was saved without its text. ``asking`` names what needs it."""
    return OptionError(
        f"{asking} needs the program's text, and this graph has none",
        option,
        "Only TVM's programs have one, and a saved graph only if it was saved with ir.",
    )


def text_tabs(step: StepToDraw) -> list[Tab]:
    """A step's whole text if it is the first or is shown alone, and otherwise its diff."""
    text, earlier = _texts(step)
    if not earlier or step.options.step:
        return [Tab("", "", {}, [_within_limit(Code(language_of(step.graph), text))])]
    marked = marked_text(step.graph, text, earlier)
    marks = {"added": marked.signs.count("+"), "removed": marked.signs.count("-")}
    diff = marked.diff()
    part = Code("diff", diff, note=marked.note) if diff else Note("The text is the same.")
    summary = count(text.count("\n") + 1, "line")
    return [Tab("", summary, {mark: n for mark, n in marks.items() if n}, [part])]


def program_part(step: StepToDraw) -> Program:
    return Program(marked_text(step.graph, *_texts(step)))


def generated_block(step: Step, to_draw: StepToDraw, is_alone: bool) -> Code:
    """The kernels as one block. CUDA's long preamble is left out, unless it is asked for."""
    kernels = chosen_kernels(step, to_draw.options.function, is_alone)
    kernels = [code for code in kernels if not code.name.startswith("preamble")] or kernels
    whole = "\n\n".join(code.text.strip("\n") for code in kernels)
    text, unmatched = trimmed_text(whole, to_draw.options)
    to_draw.unmatched.update(unmatched)
    return _within_limit(Code(kernels[0].language, text))


def _texts(step: StepToDraw) -> tuple[str, str]:
    """The part of the text that the options ask for, and the same of the earlier step, if any."""
    if not step.graph.text.strip():
        raise no_text("view", "the view 'text'")
    text, unmatched = trimmed_text(chosen_text(step.graph, step.options), step.options)
    step.unmatched.update(unmatched)
    return text, _earlier_text(step.earlier, step.options) if step.earlier else ""


def _earlier_text(earlier: Graph, options: ViewOptions) -> str:
    """Empty if that step has no such part, so that there is nothing to compare with."""
    with suppress(OptionError):
        if earlier.text:
            text, unmatched = trimmed_text(chosen_text(earlier, options), options)
            return "" if unmatched else text
    return ""


def _within_limit(code: Code) -> Code:
    lines = code.text.split("\n")
    kept = code.text[:MOST_CHARACTERS].split("\n")[:MOST_LINES]
    if kept == lines:
        return code
    note = (
        f"{len(kept):,} of {count(len(lines), 'line')} are shown. "
        "The options function and start-at choose others."
    )
    return replace(code, text="\n".join(kept), note=note)
