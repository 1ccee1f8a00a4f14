"""Finds things in Python text, and edits it with every line left where errors will name it."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

Located = ast.stmt | ast.expr | ast.keyword | ast.alias | ast.arg


class Edit(NamedTuple):
    """Lines count from 1, and columns in bytes, as `ast` has them."""

    line: int
    start: int
    end: int
    text: str


def replacing(node: Located, text: str) -> Edit:
    """For a node that stands on one line."""
    return Edit(node.lineno, node.col_offset, node.end_col_offset or 0, text)


def after(node: Located, text: str, dropping: str = "") -> Edit:
    """Put text right after a node, in place of the characters ``dropping`` that stand there."""
    end = node.end_col_offset or 0
    return Edit(node.end_lineno or 0, end, end + len(dropping), text)


def with_keyword(decorator: ast.expr, keyword: str) -> Edit:
    """Give ``@T.prim_func`` or ``@T.prim_func(...)`` one more argument."""
    if isinstance(decorator, ast.Call):
        return after(decorator.func, f"({keyword}, ", dropping="(")
    return after(decorator, f"({keyword})")


def dedenting(block: ast.With) -> Iterator[Edit]:
    """Move the body of a ``with`` out to the statement's own margin."""
    for line in range(block.lineno + 1, (block.end_lineno or 0) + 1):
        yield Edit(line, block.col_offset, block.body[0].col_offset, "")


def decorator_of(statement: ast.AST, *names: str) -> ast.expr | None:
    """The statement's decorator that has one of these names, with its arguments if it has any."""
    decorators = getattr(statement, "decorator_list", ())
    return next((d for d in decorators if ast.unparse(getattr(d, "func", d)) in names), None)


def functions_with(tree: ast.AST, decorator: str) -> Iterator[ast.FunctionDef]:
    """The functions at any depth that have this decorator."""
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and decorator_of(node, decorator):
            yield node


def calls_of(tree: ast.AST, *names: str) -> Iterator[ast.Call]:
    """The calls at any depth of a function with one of these names."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func) in names:
            yield node


def bound_names(tree: ast.AST) -> Iterator[str]:
    """The names that the code assigns, imports or defines, at any depth."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.alias):
            yield (node.asname or node.name).partition(".")[0]
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.arg):
            yield node.arg


def edited(text: str, edits: Iterable[Edit]) -> str:
    lines = text.split("\n")
    for edit in sorted(set(edits), reverse=True):
        data = lines[edit.line - 1].encode()
        lines[edit.line - 1] = data[: edit.start].decode() + edit.text + data[edit.end :].decode()
    return "\n".join(lines)
