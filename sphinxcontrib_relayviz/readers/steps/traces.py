"""A TIR schedule's trace as a pass: it is replayed on the module that the schedule started from."""

from collections.abc import Iterator, Mapping
from typing import Any

from ...private.tvm import ffi
from ..common.faults import PassError, cause
from ..common.modules import is_module, shallow_copy
from ..common.objects import class_name, text
from ..common.quiet import captured_stderr
from ..tir import reader as tir


def is_trace(value: Any) -> bool:
    return class_name(value) == "Trace" and type(value).__module__.startswith("tvm.")


def replay(trace: Any, module: Any, each_instruction: bool) -> Iterator[tuple[str, Any]]:
    """A schedule of the module after the trace, with an empty label.

    With ``each_instruction``, one after each instruction that changes the module, with its line.
    """
    instructions = list(trace.insts)
    if not each_instruction:
        yield "", _replayed(trace, len(instructions), module)
        return
    earlier = module
    for done, instruction in enumerate(instructions, 1):
        # A pure instruction only finds loops and blocks, or samples a number.
        if not instruction.kind.is_pure:
            schedule = _replayed(trace, done, module)
            if not ffi().equal(earlier, schedule.mod):
                yield _line(trace, done), schedule
                earlier = schedule.mod


def before_its_trace(value: Any, trace: Any, namespace: Mapping[str, Any]) -> Any:
    """The program to replay ``trace`` on: ``value``, unless that is already its result.

    A schedule does not keep its original module, so that is looked for among the author's names.
    """
    schedules = (each for each in (value, *namespace.values()) if _has_trace(each, trace))
    result = tir.module_of(value)
    if not len(trace.insts) or not any(each.mod.same_as(result) for each in schedules):
        return value
    for candidate in reversed(list(namespace.values())):
        if is_module(candidate) or class_name(candidate) == "PrimFunc":
            try:
                if ffi().equal(_replayed(trace, len(trace.insts), candidate).mod, result):
                    return candidate
            except PassError:
                continue
    raise PassError(
        "this is the schedule's result, and a schedule does not keep the module that it started "
        "from. Give that module a name, as in sch = Schedule(mod), and draw it"
    )


def _has_trace(value: Any, trace: Any) -> bool:
    is_schedule = class_name(value) == "Schedule" and tir.accepts(value)
    return is_schedule and value.trace is not None and value.trace.same_as(trace)


def _replayed(trace: Any, count: int, module: Any) -> Any:
    """A new schedule of the module, after the first ``count`` instructions."""
    import tvm

    schedule = (getattr(tvm, "s_tir", None) or tvm.tir).Schedule(
        shallow_copy(module) if is_module(module) else module
    )
    instructions = list(trace.insts)[:count]
    # Without its decisions, a sampling instruction would choose anew.
    decisions = {each: trace.decisions[each] for each in instructions if each in trace.decisions}
    with captured_stderr() as written:
        try:
            type(trace)(instructions, decisions).apply_to_schedule(schedule, remove_postproc=False)
        except Exception as error:
            failed = _line(trace, min(len(schedule.trace.insts) + 1, count))
            raise PassError(
                f"the trace does not fit this module. {failed} failed: {cause(error, written())}"
            ) from None
    return schedule


def _line(trace: Any, number: int) -> str:
    """TVM's own Python for an instruction, counted from 1."""
    return text(trace.as_python(remove_postproc=False)[number - 1])
