"""What one diagram draws: a value, a comparison, or a value after each of some passes."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from ..errors import RelayvizError
from ..graph import Graph, Series, Step
from ..private.tvm import ffi
from . import read, unwrap
from .common.constants import compared_constants
from .common.faults import PassError
from .common.unimported import refuse_unimported
from .common.weights import share_weights
from .grids.reader import with_indexing
from .patterns.matches import named_patterns, with_matches
from .steps.codegen import CodegenError, find_target, generate, keeping_history
from .steps.passes import (
    LabelledPass,
    apply_pass,
    label_passes,
    prepared,
    resolve_passes,
    starting_point,
)
from .steps.pipelines import inner_steps
from .steps.text import with_text
from .steps.traces import is_trace, replay
from .tir import reader as tir
from .tir.kernel import forget_kernels

__all__ = [
    "CodegenError",
    "LabelledPass",
    "PassError",
    "PassResults",
    "label_passes",
    "named_patterns",
    "read_series",
    "resolve_passes",
    "starting_point",
]

#: For each pass that has run, by its position: the label and the module of each of its steps.
PassResults: TypeAlias = dict[int, list[tuple[str, Any]]]


class _Reading(NamedTuple):
    """What is read of each step besides its graph."""

    ir: bool
    indexing: bool
    patterns: Mapping[str, Any]


def read_series(
    value: Any,
    *,
    passes: Sequence[LabelledPass] = (),
    compare: Any = None,
    params: Mapping[str, Any] | None = None,
    ir: bool = False,
    inner_passes: bool = False,
    codegen: str = "",
    indexing: bool = False,
    match: Mapping[str, Any] | None = None,
    metrics: Mapping[str, Mapping[str, float]] | None = None,
    pass_results: PassResults | None = None,
) -> Series:
    """One step; with ``compare``, that value and then this; with ``passes``, one more for each.

    ``passes`` comes from `resolve_passes` or `label_passes`. With ``inner_passes``, each pass
    that one of them runs is a step. ``ir`` adds TVM's text to each graph, and ``codegen``, a
    target, adds a last step with the generated source, unless this TVM was built without it.
    ``indexing`` adds the layouts and accesses of each step's kernels. ``match`` comes from
    `named_patterns`, and adds where each step matches those. ``metrics`` comes from
    `checked_metrics`. A later call for the same value and passes runs none of them again, if both
    are given the same ``pass_results``.
    """
    if passes and compare is not None:
        raise RelayvizError("give either passes or compare, not both")
    program, names = unwrap(value, params)
    if codegen and isinstance(program, Graph):
        raise CodegenError("code is generated from a TVM program, and this is only its graph")
    reading = _Reading(ir, indexing, match or {})
    target = find_target(codegen) if codegen else None
    with keeping_history() if target else nullcontext():
        try:
            with compared_constants() if passes or compare is not None else nullcontext():
                if compare is not None:
                    steps = _comparison(unwrap(compare, params), (program, names), reading)
                elif passes:
                    steps, program = _after_passes(
                        prepared(program), names, passes, inner_passes, reading, pass_results
                    )
                else:
                    steps = (Step(_read(program, names, reading)),)
        finally:
            forget_kernels()
        if len(steps) > 1:
            steps = share_weights(steps)
        if metrics:
            # They were measured on the value itself, and not on what it is compared with.
            first = int(compare is not None)
            steps = (*steps[:first], *(_with_metrics(step, metrics) for step in steps[first:]))
        if target is None:
            return steps
        refuse_unimported(steps[-1].graph, "codegen")
        return (*steps, Step(steps[-1].graph, codegen, True, generate(program, target)))


def _with_metrics(step: Step, metrics: Mapping[str, Mapping[str, float]]) -> Step:
    return replace(step, graph=replace(step.graph, metrics=metrics))


def _read(program: Any, weights: frozenset[str], reading: _Reading) -> Graph:
    graph = read(program, dict.fromkeys(weights))
    graph = with_indexing(graph, program) if reading.indexing else graph
    graph = with_matches(graph, program, reading.patterns) if reading.patterns else graph
    return with_text(graph, program) if reading.ir else graph


def _comparison(
    earlier: tuple[Any, frozenset[str]], later: tuple[Any, frozenset[str]], reading: _Reading
) -> Series:
    graph = _read(*later, reading)
    try:
        first = Step(_read(*earlier, reading))
    except RelayvizError as error:
        raise RelayvizError(f"compare: {error}") from None
    same = _are_equal(earlier[0], later[0])
    return first, Step(graph, unchanged=first.graph == graph if same is None else same)


def _after_passes(
    module: Any,
    weights: frozenset[str],
    passes: Sequence[LabelledPass],
    inner: bool,
    reading: _Reading,
    results: PassResults | None,
) -> tuple[Series, Any]:
    """The steps, and the last module."""
    steps = [Step(_read(module, weights, reading))]
    refuse_unimported(steps[0].graph, "passes")
    for index, each in enumerate(passes):
        if is_trace(each.run):
            for line, schedule in replay(each.run, module, inner):
                is_same, module = ffi().equal(module, schedule.mod), schedule.mod
                # A schedule tells how each loop came about, but is read as its kernels alone.
                graph = _read(schedule if tir.accepts(module) else module, weights, reading)
                steps.append(Step(graph, line or each.label, is_same, scheduled=True))
            continue
        made = (results or {}).get(index) or _run_pass(each, module, inner)
        if results is not None:
            results[index] = made
        waiting: list[str] = []
        for position, (name, after) in enumerate(made, 1):
            label = ", ".join([*waiting, name])
            try:
                after = prepared(after) if inner else after
                is_same = ffi().equal(module, after)
                graph = steps[-1].graph if is_same else _read(after, weights, reading)
            except RelayvizError as error:
                if position == len(made):
                    raise PassError(f"after the pass {label}: {error}") from None
                # Halfway through a pipeline, a module need not be well formed.
                waiting.append(name)
            else:
                steps.append(Step(graph, label, is_same))
                module, waiting = after, []
    return tuple(steps), module


def _run_pass(each: LabelledPass, module: Any, inner: bool) -> list[tuple[str, Any]]:
    return inner_steps(each, module) if inner else [(each.label, apply_pass(each, module))]


def _are_equal(earlier: Any, later: Any) -> bool | None:
    """None for what TVM cannot compare as modules, such as TE tensors."""
    try:
        modules = prepared(earlier), prepared(later)
    except PassError:
        return None
    return ffi().equal(*modules)
