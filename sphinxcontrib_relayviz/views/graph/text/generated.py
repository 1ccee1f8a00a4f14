"""The generated code that a diagram shows: the kernels that are asked for, trimmed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from ....errors import Diagnostic, OptionError
from ....graph import GeneratedCode, Step
from ...wording import count, some
from ..fold import functions_named
from .excerpt import MOST_LINES
from .trimming import trim, trimmed_text, trimming_options

if TYPE_CHECKING:
    from ....options import ViewOptions


class ShownCode(NamedTuple):
    #: Such as "generated code, 40 lines".
    summary: str
    kernels: tuple[GeneratedCode, ...]
    #: As ``Trim.unmatched``.
    unmatched: dict[str, Diagnostic]


def shown_code(step: Step, options: ViewOptions, is_alone: bool) -> ShownCode:
    """``is_alone`` is as for ``chosen_kernels``."""
    kernels, unmatched = _trimmed(chosen_kernels(step, options.function, is_alone), options)
    lines = sum(len(code.text.splitlines()) for code in kernels)
    summary = f"generated code, {count(lines, 'line')}"
    if lines > MOST_LINES:
        summary += f", of which the first {MOST_LINES:,} are shown"
    return ShownCode(summary, tuple(_within_limit(kernels)), unmatched)


def chosen_kernels(step: Step, function: str, is_alone: bool) -> Sequence[GeneratedCode]:
    """The kernel that the option ``function`` names, as the module or the code spells it.

    All of them if it names a function that calls kernels, such as ``main``. Any other name raises
    OptionError if the code ``is_alone``; otherwise it may be meant for an earlier step.
    """
    name = function.removeprefix("@")
    if found := [code for code in step.generated if name in (code.name, f"{code.name}_kernel")]:
        return found
    kinds = {step.graph.functions[at].kind for at in functions_named(step.graph, name)}
    if not function or not is_alone or "function" in kinds:
        return step.generated
    known = some([code.name for code in step.generated], 12)
    message = f"there is no kernel {function!r} in the generated code. It has {known}."
    raise OptionError(message, "function")


def _trimmed(
    kernels: Sequence[GeneratedCode], options: ViewOptions
) -> tuple[Sequence[GeneratedCode], dict[str, Diagnostic]]:
    """The kernels are trimmed as one text, and those with no line left are dropped."""
    if not trimming_options(options):
        return kernels, {}
    if len(kernels) == 1:
        text, unmatched = trimmed_text(kernels[0].text, options)
        return [replace(kernels[0], text=text)], unmatched
    lines = [(code, line) for code in kernels for line in code.text.splitlines(keepends=True)]
    kept, unmatched = trim([line for _, line in lines], options)
    left: dict[GeneratedCode, list[str]] = {}
    for code, line in lines[kept.start : kept.stop]:
        left.setdefault(code, []).append(line)
    return [replace(code, text="".join(each)) for code, each in left.items()], unmatched


def _within_limit(kernels: Sequence[GeneratedCode]) -> Iterator[GeneratedCode]:
    room = MOST_LINES
    for code in kernels:
        if room > 0:
            lines = code.text.splitlines(keepends=True)
            yield replace(code, text="".join(lines[:room]))
            room -= len(lines)
