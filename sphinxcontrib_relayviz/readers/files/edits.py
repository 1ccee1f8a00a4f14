"""Changes to Python text that leave every line where it was, so that errors name the right one."""

import ast
from collections.abc import Iterable
from typing import NamedTuple

Located = ast.stmt | ast.expr | ast.keyword | ast.alias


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


def decorator_of(statement: ast.AST, *names: str) -> ast.expr | None:
    """The statement's decorator that has one of these names, with its arguments if it has any."""
    decorators = getattr(statement, "decorator_list", ())
    return next((d for d in decorators if ast.unparse(getattr(d, "func", d)) in names), None)


def edited(text: str, edits: Iterable[Edit]) -> str:
    lines = text.split("\n")
    for edit in sorted(set(edits), reverse=True):
        data = lines[edit.line - 1].encode()
        lines[edit.line - 1] = data[: edit.start].decode() + edit.text + data[edit.end :].decode()
    return "\n".join(lines)
