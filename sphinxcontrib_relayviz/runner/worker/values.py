"""Choose what a block draws, and read it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ... import readers, saved
from ...errors import RelayvizError
from ..jobs import Block

_MAX_CANDIDATES = 10


class OptionError(Exception):
    """Its cause was raised by the option that it names."""


@contextmanager
def _blaming(option: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        if not option:
            raise
        raise OptionError(option) from error


def draw(block: Block, namespace: dict[str, Any], before: Mapping[str, Any], last: Any) -> str:
    """The saved graph. ``before`` is the namespace as the block found it."""
    from ...readers.series import read_series, resolve_passes

    value = (
        _evaluate("var", block.var, namespace) if block.var else _choose(namespace, before, last)
    )
    compare = _evaluate("compare", block.compare, namespace) if block.compare else None
    with _blaming("passes"):
        passes = resolve_passes(block.passes, namespace, value) if block.passes else ()
    params = None if block.path and value is last else _params(value, namespace)
    with _blaming("passes" if passes else ""):
        return saved.dumps(read_series(value, passes=passes, compare=compare, params=params))


def _evaluate(option: str, expression: str, namespace: dict[str, Any]) -> Any:
    with _blaming(option):
        value = eval(compile(expression.strip(), f"<{option}>", "eval"), namespace)
        if not readers.is_drawable(value):
            raise RelayvizError(
                f"{expression.strip()} is {_kind(value)}, which cannot be drawn. "
                + _offer(_drawable_names(namespace, {}))
            )
    return value


def _choose(namespace: dict[str, Any], before: Mapping[str, Any], last: Any) -> Any:
    for value in (last, namespace.get("mod")):
        if value is not None and readers.is_drawable(value):
            return value
    names = _drawable_names(namespace, before)
    if len({id(namespace[name]) for name in names}) == 1:
        return namespace[names[0]]
    if names:
        raise RelayvizError(
            f"the block defines several values that can be drawn: {_listed(names)}. Name one "
            "with :var:, or on the block's last line."
        )
    ending = "" if last is None else f" (its last expression is {_kind(last)})"
    raise RelayvizError(
        f"the block defines nothing that can be drawn{ending}. End it with a module, function, "
        "expression, tensor or schedule, or give it :no-graph:."
    )


def _params(value: Any, namespace: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """After ``mod, params = ...``, the weights are known without being asked for."""
    params = namespace.get("params")
    is_named = isinstance(params, Mapping) and all(isinstance(name, str) for name in params)
    return params if is_named and not isinstance(value, tuple) else None


def _drawable_names(namespace: Mapping[str, Any], before: Mapping[str, Any]) -> list[str]:
    return [
        name
        for name, value in namespace.items()
        if value is not before.get(name) and readers.is_drawable(value)
    ]


def _offer(names: list[str]) -> str:
    return f"These can: {_listed(names)}." if names else "Nor can any of the block's names."


def _listed(names: list[str]) -> str:
    more = len(names) - _MAX_CANDIDATES
    return ", ".join(names[-_MAX_CANDIDATES:]) + (f" and {more} more" if more > 0 else "")


def _kind(value: Any) -> str:
    return "None" if value is None else f"of type {type(value).__name__}"
