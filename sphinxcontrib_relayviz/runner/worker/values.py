"""Choose what a snippet draws, and read it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ... import readers, saved
from ...collector import collecting_seldom
from ...errors import RelayvizError
from ...graph import Series
from ...limits import refuse_if_huge
from ...readers.common.metrics import checked_metrics
from ...readers.common.modules import definitions, graph_ir, is_module
from ...readers.files.tvmscript_faults import faults_of
from ...readers.files.tvmscript_stand_ins import OmittedMetadata
from ...readers.relay.reader import count_operators
from ...readers.series import (
    PassError,
    PassResults,
    named_patterns,
    read_series,
    resolve_passes,
    starting_point,
)
from ..jobs import Snippet

_MAX_CANDIDATES = 10


class RaisedByOption(Exception):
    """Its cause was raised by the option that it names."""


@contextmanager
def _blaming(option: str, kind: type[BaseException] = BaseException) -> Iterator[None]:
    try:
        yield
    except kind as error:
        raise RaisedByOption(option) from error


class Before:
    """A namespace as a snippet found it."""

    def __init__(self, namespace: Mapping[str, Any]) -> None:
        self.names = dict(namespace)
        mod = namespace.get("mod")
        self._functions = definitions(mod) if mod is not None and is_module(mod) else None

    def has_same_mod(self, namespace: Mapping[str, Any]) -> bool:
        """Whether ``mod`` is an earlier snippet's module, and has not been changed in place."""
        if self._functions is None or namespace.get("mod") is not self.names["mod"]:
            return False
        now = definitions(namespace["mod"])
        pairs = zip(self._functions, now, strict=True)
        return len(now) == len(self._functions) and all(a.same_as(b) for (_, a), (_, b) in pairs)


class Subject:
    """What a snippet draws, with its passes. Snippets with one ``shared_part`` can share it."""

    def __init__(
        self,
        snippet: Snippet,
        settings: readers.ImportSettings,
        namespace: dict[str, Any],
        before: Before,
        last: Any,
    ) -> None:
        """``last`` is the value of the snippet's last line."""
        self._namespace = namespace
        self._pass_results: PassResults | None = None
        value = (
            _drawable_value("var", snippet.var, namespace)
            if snippet.var
            else _choose(snippet, namespace, before, last)
        )
        value = readers.imported(value, settings)
        compare = (
            _drawable_value("compare", snippet.compare, namespace) if snippet.compare else None
        )
        with _blaming("compare"):
            self._compare = readers.imported(compare, settings)
        if snippet.passes:
            _refuse_omitted_constants(value, namespace, "passes")
        with _blaming("passes"):
            self._passes = (
                resolve_passes(snippet.passes, namespace, value) if snippet.passes else ()
            )
            self._value = starting_point(value, self._passes, namespace)

    def keep_pass_results(self) -> None:
        """For a subject that is drawn again. It costs the memory of a module for each step."""
        self._pass_results = self._pass_results or {}

    def draw(self, snippet: Snippet) -> str:
        """The saved graph."""
        value, namespace = self._value, self._namespace
        program = value[0] if type(value) is tuple else value
        if snippet.whole and graph_ir(program) == "relay":
            refuse_if_huge(count_operators(program))
        if snippet.codegen:
            _refuse_omitted_constants(value, namespace, "codegen")
        with _blaming("passes", PassError), collecting_seldom():
            series = read_series(
                value,
                passes=self._passes,
                compare=self._compare,
                params=_params(value, namespace),
                ir=snippet.ir,
                inner_passes=snippet.inner_passes,
                codegen=snippet.codegen,
                indexing=snippet.indexing,
                match=_patterns(snippet.match, namespace),
                metrics=_metrics(snippet.metrics, namespace),
                pass_results=self._pass_results,
            )
            if faults := faults_of(value, namespace):
                series = _with_notes(series, faults, at=1 if snippet.compare else 0)
            return saved.dumps(series)


def _patterns(expression: str, namespace: dict[str, Any]) -> Mapping[str, Any]:
    if not expression:
        return {}
    with _blaming("match"):
        value = _value_of("match", expression, namespace)
    return named_patterns(value, expression.strip())


def _metrics(expression: str, namespace: dict[str, Any]) -> Mapping[str, Mapping[str, float]]:
    if not expression:
        return {}
    with _blaming("metrics"):
        return checked_metrics(_value_of("metrics", expression, namespace))


def _with_notes(series: Series, notes: tuple[str, ...], at: int) -> Series:
    step = replace(series[at], graph=replace(series[at].graph, notes=notes))
    return (*series[:at], step, *series[at + 1 :])


def _refuse_omitted_constants(value: Any, namespace: Mapping[str, Any], option: str) -> None:
    """A pass would skip whatever uses them, and that is not what it does to the real program."""
    metadata = namespace.get("metadata")
    if isinstance(metadata, OmittedMetadata) and metadata.is_used_by(readers.unwrap(value)[0]):
        raise RelayvizError(
            "TVM needs the program's constants for that, and this print leaves them out",
            remedy="Print it with mod.script(show_meta=True).",
            option=option,
        )


def _value_of(option: str, expression: str, namespace: dict[str, Any]) -> Any:
    """Evaluates an option's Python expression. A traceback has the option for a file name."""
    return eval(compile(expression.strip(), f"<{option}>", "eval"), namespace)


def _drawable_value(option: str, expression: str, namespace: dict[str, Any]) -> Any:
    with _blaming(option):
        try:
            value = _value_of(option, expression, namespace)
        except NameError as error:
            raise RelayvizError(f"{error}. {_offer(namespace)}") from None
        if not readers.is_drawable(value):
            raise RelayvizError(f"{_refusal(value)}. {_offer(namespace)}")
    return value


def _choose(snippet: Snippet, namespace: dict[str, Any], before: Before, last: Any) -> Any:
    if last is not None and readers.is_drawable(last):
        return last
    own = _drawable_names(namespace, before.names)
    successors = _successors(snippet, namespace, own) if before.has_same_mod(namespace) else []
    if not successors and (mod := namespace.get("mod")) is not None and readers.is_drawable(mod):
        return mod
    if isinstance(last, list | tuple) and any(map(readers.is_drawable, last)):
        raise RelayvizError(
            f"the code ends in a {type(last).__name__}. Join its members with relay.Tuple or "
            "relax.Tuple, or draw one of them."
        )
    # What a snippet ends in was meant to be drawn, and its inputs are no stand-in for that.
    names = [] if callable(last) or isinstance(last, dict) else successors or own
    # Code that imports a model, or uses a pattern or a layout, means the program that it made.
    names = [name for name in names if not readers.is_accessory(namespace[name])] or names
    if len({id(namespace[name]) for name in names}) == 1:
        return namespace[names[0]]
    if names:
        raise RelayvizError(
            f"the code defines several values that can be drawn: {_listed(names)}",
            remedy="Name one with :var:, or on the block's last line.",
            command_remedy="Name one with --var, or on the file's last line.",
        )
    for value in (last, namespace.get("mod")):
        if value is not None:
            raise RelayvizError(f"{_refusal(value)}.")
    end = "End it with a module, function, expression, tensor or schedule"
    raise RelayvizError(
        "the code defines nothing that can be drawn",
        remedy=f"{end}, or give it :no-graph:.",
        command_remedy=f"{end}.",
    )


def _successors(snippet: Snippet, namespace: Mapping[str, Any], own: list[str]) -> list[str]:
    """Of a snippet's own names, those to draw in place of a ``mod`` that it has left as it was.

    After ``fused = FuseOps()(mod)``, the author means ``fused``. With ``passes`` or ``compare``,
    the snippet's values may only serve those, so then it takes a module that they do not name.
    """
    programs = [name for name in own if not readers.is_accessory(namespace[name])]
    if not (snippet.passes or snippet.compare):
        return programs
    named = re.findall(r"\w+", f"{snippet.passes} {snippet.compare}")
    return [name for name in programs if is_module(namespace[name]) and name not in named]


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


def _offer(namespace: Mapping[str, Any]) -> str:
    names = _drawable_names(namespace, {})
    return f"These can be drawn: {_listed(names)}." if names else "No name here can be drawn."


def _listed(names: list[str]) -> str:
    more = len(names) - _MAX_CANDIDATES
    return ", ".join(names[-_MAX_CANDIDATES:]) + (f" and {more} more" if more > 0 else "")


def _refusal(value: Any) -> str:
    """The readers know best why they do not take a value."""
    try:
        readers.read(value)
    except RelayvizError as error:
        return str(error).rstrip(".")
    return f"cannot draw a value of type {type(value).__name__}"
