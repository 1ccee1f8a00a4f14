"""Find the reST in Python files: docstrings, and a gallery script's text blocks."""

import ast
import io
import re
import tokenize
import warnings
from collections.abc import Iterator
from itertools import islice, takewhile

from .text import BOM, LinePart, dedented, split_lines

_OPENING_QUOTES = re.compile(r"""[rRuU]?("{3}|'{3}|"|')""")
_BLOCK_HEADER = re.compile(r"#{20,}|# ?%%")
_JUPYTEXT_CELL = re.compile(r"\[(markdown|md|raw)\]")


def parse(text: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # bad escapes are not our business
        return ast.parse(text.removeprefix(BOM))


def docstrings(parent: ast.AST) -> Iterator[ast.Constant]:
    """Every string that stands as a statement, in order. Attributes' docstrings count too."""
    for node in ast.iter_child_nodes(parent):
        if not isinstance(node, ast.Expr):
            yield from () if isinstance(node, ast.expr) else docstrings(node)
        elif isinstance(node.value, ast.Constant) and isinstance(node.value.value, str):
            yield node.value


def docstring_values(text: str) -> list[str]:
    return [str(node.value) for node in docstrings(parse(text))]


def docstring_owners(text: str) -> list[str]:
    """For each docstring, the name of the innermost function or class around it, or ''."""
    module = parse(text)
    owners = dict.fromkeys(docstrings(module), "")
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            owners.update(dict.fromkeys(docstrings(node), node.name))
    return list(owners.values())


def code(text: str) -> str:
    """A dump of a file's syntax tree without its docstrings, to tell whether its code changed."""
    module = parse(text)
    for node in docstrings(module):
        node.value = ""
    return ast.dump(module)


def docstring_passages(text: str, lines: list[LinePart]) -> list[list[LinePart]]:
    return [_inside_quotes(text, lines, node) for node in docstrings(parse(text))]


def gallery_passages(text: str, lines: list[LinePart]) -> Iterator[list[LinePart]]:
    """The reST of a gallery script: its docstring, and the comments under each `# %%` or `####`."""
    row = 0
    for node in islice(docstrings(parse(text)), 1):
        yield _inside_quotes(text, lines, node)
        row = node.end_lineno or 0
    while row < len(lines):
        header, row = lines[row].text, row + 1
        if _BLOCK_HEADER.match(header):
            block = list(takewhile(lambda line: line.text.startswith("#"), lines[row:]))
            row += len(block)
            if not _JUPYTEXT_CELL.search(header):
                yield dedented([line.cut(1) for line in block])


def comments(lines: list[LinePart]) -> Iterator[LinePart]:
    source = io.StringIO("".join(line.text + "\n" for line in lines))
    for token in tokenize.generate_tokens(source.readline):
        if token.type == tokenize.COMMENT:
            yield lines[token.start[0] - 1].cut(token.start[1])


def _inside_quotes(text: str, lines: list[LinePart], node: ast.Constant) -> list[LinePart]:
    def offset(row: int | None, byte: int | None) -> int:
        line = lines[(row or 1) - 1]
        return line.start + len(line.text.encode()[:byte].decode())

    quotes = _OPENING_QUOTES.match(text, offset(node.lineno, node.col_offset))
    if quotes is None:
        return []
    end = offset(node.end_lineno, node.end_col_offset) - len(quotes[1])
    inside = split_lines(text, quotes.end(), end)
    return [*(line.stripped() for line in inside[:1]), *dedented(inside[1:])]
