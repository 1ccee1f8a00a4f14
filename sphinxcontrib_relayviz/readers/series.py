"""What one diagram draws: a value, a comparison, or a value after each of some passes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import RelayvizError
from ..graph import Series, Step
from . import read, unwrap
from .faults import PassError
from .modules import is_module
from .objects import ffi, is_tvm_object
from .passes import LabelledPass, apply_pass, label_passes, prepared, resolve_passes
from .weights import share_weights

__all__ = ["LabelledPass", "PassError", "label_passes", "read_series", "resolve_passes"]


def read_series(
    value: Any,
    *,
    passes: Sequence[LabelledPass] = (),
    compare: Any = None,
    params: Mapping[str, Any] | None = None,
) -> Series:
    """One step; with ``compare``, that value and then this; with ``passes``, one more for each.

    ``passes`` comes from `resolve_passes` or `label_passes`.
    """
    if passes and compare is not None:
        raise RelayvizError("give either passes or compare, not both")
    program, names = unwrap(value, params)
    weights = dict.fromkeys(names)
    if compare is not None:
        earlier, earlier_names = unwrap(compare, params)
        graph = read(program, weights)
        try:
            first = Step(read(earlier, dict.fromkeys(earlier_names)))
        except RelayvizError as error:
            raise RelayvizError(f"compare: {error}") from None
        same = first.graph == graph if _lacks_equality(program) else _equal(earlier, program)
        return share_weights((first, Step(graph, unchanged=same)))
    if not passes:
        return (Step(read(program, weights)),)

    module = prepared(program)
    steps = [Step(read(module, weights))]
    for each in passes:
        before, module = module, apply_pass(each, module)
        if ffi().equal(before, module):
            steps.append(Step(steps[-1].graph, each.label, unchanged=True))
            continue
        try:
            steps.append(Step(read(module, weights), each.label))
        except RelayvizError as error:
            raise PassError(f"after the pass {each.label}: {error}") from None
    return share_weights(tuple(steps))


def _lacks_equality(program: Any) -> bool:
    """TVM compares modules and functions. Free variables and TE objects never equal a copy."""
    return not (is_module(program) or (is_tvm_object(program) and hasattr(program, "params")))


def _equal(earlier: Any, later: Any) -> bool:
    return not _lacks_equality(earlier) and ffi().equal(prepared(earlier), prepared(later))
