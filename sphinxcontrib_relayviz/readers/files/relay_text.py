"""Relay's text format, as people paste it: with no header, no metadata, or no types."""

import re
from typing import Any

from ..common.constants import stand_in
from ..common.faults import SourceError, SourceSpan, TypeFault, cause, reported_span
from ..common.quiet import captured_stderr
from ..relay import reader as relay
from ..relay.inference import try_to_infer_types

_HEADER = '#[version = "0.0.5"]'
_COMMENT_OR_STRING = re.compile(r'"(?:\\.|[^"\\\n])*"|//[^\n]*|/\*.*?\*/', re.DOTALL)
_CONSTANT = re.compile(r"meta\[relay\.Constant\]\[(\d+)\]")
_TYPE_COMMENT = re.compile(r"\s*/\* ty=(?:Tensor\[\(([\d, ]*)\), (\w+)\]|(\w+)[ *])")
_DEFINITION = re.compile(
    r"""(?:let|free_var)\s+%\w+ | %\w+\s*(?::|=(?!=)) | (?:\bfn|\bdef\s+@[^\s(]+)[^(]*\([^{]*\{
    | [A-Z(][^\n{;=]*=>""",
    re.VERBOSE,
)


def parse_relay(text: str) -> Any:
    """The text's module. A lone function or expression becomes its `main`."""
    if "#[version" not in _code(text):
        text = f"{_HEADER} {text}"  # On the same line, so that lines keep their numbers.
    if not _code(text).partition("]")[2].strip():
        raise SourceError("this Relay text has no functions")
    if not re.search(r"\b(def\s+@|type\s)", _code(text)):
        text = _as_definition(text)
    written, text = text, _with_distinct_numbers(text)
    try:
        module = _parse_untyped(text)
    except SourceError as error:
        undefined = None if error.line else _undefined_variable(_code(written))
        raise undefined or error from None
    typed = try_to_infer_types(module)
    if typed is not None:
        return typed
    try:
        relay.read(module)  # Raises for a type error, but not for mere missing types.
    except TypeFault as error:
        raise SourceError(str(error), _line_of(error.span, text)) from None
    return module


def _parse_untyped(text: str) -> Any:
    import tvm.relay

    @tvm.instrument.pass_instrument
    class NoPasses:
        """The parser ends with InferType, which would refuse a text without types."""

        def should_run(self, module: Any, info: Any) -> bool:
            return False

    has_data = "#[metadata]" in _code(text)
    table = {} if has_data else {"relay.Constant": _omitted_constants(text)}
    with captured_stderr() as written, tvm.transform.PassContext(instruments=[NoPasses()]):
        try:
            return tvm.relay.parse(text, "model", None, table)
        except Exception as error:
            report = written()
            span = reported_span(report)
            line = min(span.line, text.rstrip().count("\n") + 1) if span else None
            raise SourceError(cause(error, report), line) from None


def _with_distinct_numbers(text: str) -> str:
    """TVM's parser takes one function's `%0` for that of an earlier function."""
    numbers: dict[tuple[int, str], int] = {}
    parts: list[str] = []
    end = function = 0
    for found in re.finditer(r"\bdef\s+@|%\d+\b", _code(text)):
        if found[0].startswith("def"):
            function += 1
        else:
            number = numbers.setdefault((function, found[0]), len(numbers))
            parts += text[end : found.start()], f"%{number}"
            end = found.end()
    return "".join([*parts, text[end:]])


def _line_of(span: SourceSpan | None, text: str) -> int | None:
    """A numbered value has the span of its last use, and a result that of its whole block."""
    if span is None:
        return None
    if span.line == span.end_line:
        code = _code(text)
        use = re.match(r"%\d+", code.split("\n")[span.line - 1][span.column - 1 :])
        if use and (definition := re.search(rf"{use[0]}\s*=(?!=)", code)):
            return _line(code, definition)
    return span.end_line


def _as_definition(text: str) -> str:
    """Make `main` of what `print` gives for a function, or for an expression with `free_var`s."""
    code = _code(text)
    start = code.index("]") + 1
    end = code.index("#[metadata]") if "#[metadata]" in code else len(text)
    body, params = text[start:end], []
    for found in reversed(list(re.finditer(r"\bfree_var\s+([^;]*);", code[start:end]))):
        params.append(" ".join(found[1].split()))
        body = body[: found.start()] + _blank(found[0]) + body[found.end() :]
    if not params and (function := re.match(r"\s*fn\b", code[start:end])):
        head, tail = body[: function.end() - len("fn")], body[function.end() :]
        return f"{text[:start]}{head}def @main{tail}{text[end:]}"
    return f"{text[:start]} def @main({', '.join(reversed(params))}) {{{body}\n}}{text[end:]}"


def _omitted_constants(text: str) -> list[Any]:
    """`print(mod)` leaves the data of constants out, but gives their types in comments."""
    constants: dict[int, Any] = {}
    untyped: dict[int, re.Match[str]] = {}
    for found in _CONSTANT.finditer(_code(text)):
        index = int(found[1])
        if not (comment := _TYPE_COMMENT.match(text, found.end())):
            untyped.setdefault(index, found)
        elif index not in constants:
            shape = [int(size) for size in re.findall(r"\d+", comment[1] or "")]
            try:
                constants[index] = stand_in(shape, comment[2] or comment[3])
            except (TypeError, ValueError, MemoryError) as error:
                raise SourceError(f"{found[0]}: {cause(error)}", _line(text, found)) from None
    for index, found in untyped.items():
        if index not in constants:
            raise SourceError(
                f"{found[0]} has neither data nor a type: "
                "save the text with mod.astext(show_meta_data=True)",
                _line(text, found),
            )
    unused = stand_in([], "float32")
    return [constants.get(index, unused) for index in range(max(constants, default=-1) + 1)]


def _undefined_variable(code: str) -> SourceError | None:
    """TVM's parser trips over such a variable before it can report it."""
    defined = {name for part in _DEFINITION.findall(code) for name in re.findall(r"%\w+", part)}
    for found in re.finditer(r"%\w+", code):
        if found[0] not in defined:
            return SourceError(f"{found[0]} is not defined", _line(code, found))
    return None


def _code(text: str) -> str:
    """The text with its comments and strings blanked, and all else where it was."""
    return _COMMENT_OR_STRING.sub(lambda found: _blank(found[0]), text)


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def _line(text: str, found: re.Match[str]) -> int:
    return text.count("\n", 0, found.start()) + 1
