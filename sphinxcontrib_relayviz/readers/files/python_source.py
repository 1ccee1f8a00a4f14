"""Python as people paste it: from a prompt, a terminal or a notebook."""

import ast
import linecache
import re
from collections.abc import Callable
from importlib.util import decode_source
from typing import Any

from ..common.faults import SourceError
from .tvmscript import completed
from .tvmscript_faults import note_faults
from .tvmscript_misprints import with_python_names
from .tvmscript_releases import without_size_parameters

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_MAGIC = re.compile(r"\s*(?:\w+\s*=\s*)?(%%?[A-Za-z]\w*|![^\s=]+)")


def run_script(
    source: str | bytes,
    file: str,
    namespace: dict[str, Any],
    rewrite: Callable[[ast.Module], None] | None = None,
) -> Any:
    """Run the code of ``file``, and give the value of its last line.

    ``rewrite`` may change the syntax tree before it is compiled.
    """
    script = completed(_as_python(source, file), namespace)
    text, names, flags = script[:3]
    namespace.update(names)
    # TVMScript has to see the text that runs. With no time of change, the entry never expires.
    linecache.cache[file] = (len(text), None, [f"{line}\n" for line in text.split("\n")], file)
    tree = ast.parse(text, file)
    if rewrite:
        rewrite(tree)
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, file, "exec", flags, dont_inherit=True), namespace)
    note_faults(namespace, script.printed, check=script.is_whole)
    if not isinstance(last, ast.Expr):
        return None
    return eval(compile(ast.Expression(last.value), file, "eval", dont_inherit=True), namespace)


def _as_python(source: str | bytes, file: str) -> str:
    """The code in it, on the lines where it was."""
    try:
        ast.parse(source, file)
    except SyntaxError as error:
        try:
            text = _COLOUR.sub("", _decoded(source))
        except (SyntaxError, UnicodeError):
            raise error from None
        return _checked(with_python_names(_without_prompts(text)), file)
    return _decoded(source)


def _decoded(source: str | bytes) -> str:
    return source if isinstance(source, str) else decode_source(source)


def _without_prompts(text: str) -> str:
    """As for a doctest, the lines that have no prompt are output or prose."""
    if not re.search(r"(?m)^\s*>>>", text):
        return text
    import doctest

    try:
        examples = doctest.DocTestParser().get_examples(text)
    except ValueError as error:
        place = re.search(r"line (\d+)", str(error))
        raise SourceError(
            "a >>> or ... prompt needs a space after it, and the indent of the line before",
            int(place[1]) if place else None,
        ) from None
    lines: list[str] = []
    for example in examples:
        lines += [""] * (example.lineno - len(lines)) + example.source.split("\n")[:-1]
    return "\n".join([*lines, ""])


def _checked(text: str, file: str) -> str:
    try:
        ast.parse(without_size_parameters(text)[0], file)
    except SyntaxError as error:
        line = error.lineno or 1
        if magic := _MAGIC.match("".join(text.split("\n")[line - 1 : line])):
            raise SourceError(
                f"{magic[1]} is a notebook's command, and this code runs as plain Python. "
                "Remove the line, or keep only the Python in it.",
                line,
            ) from None
        raise
    return text
