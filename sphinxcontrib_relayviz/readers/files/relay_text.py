"""Relay's text format, as people paste it: with no header, no metadata, or no types."""

import re
from bisect import bisect_left
from contextlib import suppress
from typing import Any

from ..common.faults import SourceError, SourceSpan, TypeFault, cause, reported_span
from ..common.quiet import captured_stderr
from ..relay import reader as relay
from ..relay.inference import infer_types, try_to_infer_types
from . import relay_constants
from .relay_dialects import in_parser_dialect
from .relay_names import respelled, with_marked_origins, with_plain_names, with_real_names
from .relay_tokens import blank, code_of, line_of

_TOKEN = re.compile(r'Token\(span=.*?token_type=(\w+), data=(?:"(.*?)"|\(nullptr\)|[^()]*)\)')
_ADDRESS = re.compile(r"\(0x[0-9a-f]+\)|,? ?\b0x[0-9a-f]{6,}")
_DEFINITION = re.compile(
    r"""(?:let|free_var)\s+%\w+ | %\w+\s*(?::|=(?!=)) | (?:\bfn|\bdef\s+@[^\s(]+)[^(]*\([^{]*\{
    | [A-Z(][^\n{;=]*=>""",
    re.VERBOSE,
)


def parse_relay(text: str) -> Any:
    """The text's module. A lone function or expression becomes its `main`."""
    marked, origins = with_marked_origins(text)
    if origins:
        with suppress(SourceError):  # Then the parser's own spans are needed, to find the line.
            return _parse(marked, origins)
    return _parse(text, [])


def _parse(text: str, origins: list[str]) -> Any:
    text, table = in_parser_dialect(text)
    if not code_of(text).partition("]")[2].strip():
        raise SourceError("this Relay text has no functions")
    text, names = with_plain_names(text)
    if not re.search(r"\b(def\s+@|type\s)", code_of(text)):
        text = _as_definition(text)
    omitted: dict[str, str] = {}
    if "#[metadata]" not in code_of(text):
        constants = relay_constants.stand_ins(text)
        table["relay.Constant"] = relay_constants.as_table(constants)
        text, omitted = relay_constants.as_parameters(text, constants)
        _refuse_other_omissions(text, table)
    written, text = text, _with_distinct_numbers(text)
    try:
        module = _parse_untyped(text, table)
    except SourceError as error:
        fault = error if error.line else _placed(error, text, table)
        # TVM's parser does not name such a variable, and often trips over it.
        undefined = _undefined_variable(code_of(written))
        if undefined and (undefined.line or 0) <= (fault.line or 0) and _may_be_undefined(error):
            fault = undefined
        raise SourceError(respelled(str(fault), names), fault.line) from None
    if names or omitted or origins:
        module = with_real_names(module, names | omitted, origins)
    typed = try_to_infer_types(module)
    if typed is not None:
        return infer_types(relay_constants.as_constants_again(typed)) if omitted else typed
    try:
        relay.read(module)  # Raises for a type error, but not for mere missing types.
    except TypeFault as error:
        raise SourceError(str(error), _line_at(error.span, text)) from None
    return module


def _refuse_other_omissions(text: str, table: dict[str, list[Any]]) -> None:
    for found in re.finditer(r"\bmeta\[([\w.]+)\]\[\d+\]", code_of(text)):
        if found[1] not in table:
            raise SourceError(
                f"{found[0]} was left out: save the text with mod.astext(show_meta_data=True)",
                line_of(text, found),
            )


def _may_be_undefined(error: SourceError) -> bool:
    return not error.line or "not been previously declared" in str(error)


def _parse_untyped(text: str, table: dict[str, list[Any]]) -> Any:
    import tvm.relay

    @tvm.instrument.pass_instrument
    class NoPasses:
        """The parser ends with InferType, which would refuse a text without types."""

        def should_run(self, module: Any, info: Any) -> bool:
            return False

    with captured_stderr() as written, tvm.transform.PassContext(instruments=[NoPasses()]):
        try:
            return tvm.relay.parse(text, "model", None, table)
        except Exception as error:
            report = written()
            span = reported_span(report)
            line = min(span.line, text.rstrip().count("\n") + 1) if span else None
            raise SourceError(_in_words(cause(error, report)), line) from None


def _in_words(message: str) -> str:
    """Without the parser's dumps of tokens, and its lists of attributes with their help."""
    message = _TOKEN.sub(lambda token: f"`{token[2]}`" if token[2] else token[1], message)
    return _ADDRESS.sub("", re.sub(r"^AttributeError: |, Possible fields:.*", "", message))


def _placed(error: SourceError, text: str, table: dict[str, list[Any]]) -> SourceError:
    """For an error with no place. Its line ends the shortest start of the text that has it too."""
    lines = text.split("\n")

    def fails_alike(count: int) -> bool:
        try:
            _parse_untyped("\n".join(lines[:count]), table)
        except SourceError as other:
            return str(other) == str(error)
        return False

    return SourceError(str(error), bisect_left(range(len(lines)), True, lo=1, key=fails_alike))


def _with_distinct_numbers(text: str) -> str:
    """TVM's parser takes one function's `%0` for that of an earlier function."""
    numbers: dict[tuple[int, str], int] = {}
    parts: list[str] = []
    end = function = 0
    for found in re.finditer(r"\bdef\s+@|%\d+\b", code_of(text)):
        if found[0].startswith("def"):
            function += 1
        else:
            number = numbers.setdefault((function, found[0]), len(numbers))
            parts += text[end : found.start()], f"%{number}"
            end = found.end()
    return "".join([*parts, text[end:]])


def _line_at(span: SourceSpan | None, text: str) -> int | None:
    """A numbered value has the span of its last use, and a result that of its whole block."""
    if span is None or not span.line:
        return None
    if span.line == span.end_line:
        code = code_of(text)
        use = re.match(r"%\d+", code.split("\n")[span.line - 1][span.column - 1 :])
        if use and (definition := re.search(rf"{use[0]}\s*=(?!=)", code)):
            return line_of(code, definition)
    return span.end_line


def _as_definition(text: str) -> str:
    """Make `main` of what `print` gives for a function, or for an expression with `free_var`s."""
    code = code_of(text)
    start = code.index("]") + 1
    end = code.index("#[metadata]") if "#[metadata]" in code else len(text)
    body, params = text[start:end], []
    for found in reversed(list(re.finditer(r"\bfree_var\s+([^;]*);", code[start:end]))):
        params.append(" ".join(found[1].split()))
        body = body[: found.start()] + blank(found[0]) + body[found.end() :]
    if not params and (function := re.match(r"\s*fn\b", code[start:end])):
        head, tail = body[: function.end() - len("fn")], body[function.end() :]
        return f"{text[:start]}{head}def @main{tail}{text[end:]}"
    return f"{text[:start]} def @main({', '.join(reversed(params))}) {{{body}\n}}{text[end:]}"


def _undefined_variable(code: str) -> SourceError | None:
    defined = {name for part in _DEFINITION.findall(code) for name in re.findall(r"%\w+", part)}
    for found in re.finditer(r"(%\w+)(?:\.[A-Za-z_][\w.]*)?", code):
        if found[1] not in defined:
            return SourceError(f"{found[0]} is not defined", line_of(code, found))
    return None
