"""What one diagram draws: a value, a comparison, or a value after each of some passes."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import RelayvizError
from ..graph import Series, Step
from ..private.tvm import ffi
from . import read, unwrap
from .common.faults import PassError
from .common.weights import share_weights
from .passes import LabelledPass, apply_pass, label_passes, prepared, resolve_passes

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
        same = _are_equal(earlier, program)
        last = Step(graph, unchanged=first.graph == graph if same is None else same)
        return share_weights((first, last))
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


def _are_equal(earlier: Any, later: Any) -> bool | None:
    """None for what TVM cannot compare as modules, such as TE tensors."""
    try:
        modules = prepared(earlier), prepared(later)
    except PassError:
        return None
    return ffi().equal(*modules)
