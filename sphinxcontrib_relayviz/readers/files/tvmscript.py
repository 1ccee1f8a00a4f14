"""TVMScript as TVM prints it, made fit to run.

The print has its imports in comments, may leave out constants and other functions, and has
annotations and arguments that Python or TVM's own parser refuses.
"""

import __future__

import ast
import builtins
import importlib
import inspect
import re
from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import chain
from typing import Any, NamedTuple

from ..common.modules import has_relay
from .tvmscript_stand_ins import OmittedMetadata, declared_functions

_DECORATOR = re.compile(r"(?m)^\s*@(I\.ir_module|R\.function|T\.prim_func)\b")
_COMMENTED_IMPORT = re.compile(r"# ((?:from (?:tvm|typing)[\w.]* )?import [\w.]+(?: as \w+)?)\s*$")
#: What a function that is printed alone gets in place of the module's other functions.
_OTHERS = "omitted_functions"
#: Calls that TVM 0.19 prints in a form that it does not have.
_MISPRINTS_0_19 = {
    r"\bR\.nn\.attention_bias\(": "R.nn.attention(",
    r"\b(R\.nn\.pad\(\w+, )(?=R\.const\()": r"\1pad_value=",
    r"\bR\.nonzero\(": "tvm.relax.op.nonzero(",
}


class Script(NamedTuple):
    #: With every line where it was.
    text: str
    #: The globals that it needs.
    names: dict[str, Any]
    #: For `compile`.
    flags: int = 0


class _Edit(NamedTuple):
    """Lines count from 1, and columns in bytes, as `ast` has them."""

    line: int
    start: int
    end: int
    text: str


def completed(text: str, namespace: Mapping[str, Any]) -> Script:
    """Any other Python stays as it is. ``namespace`` is where it will run."""
    if not _DECORATOR.search(text):
        return Script(text, {})
    for misprint, meant in _MISPRINTS_0_19.items() if has_relay() else ():
        text = re.sub(misprint, meant, text)
    tree, lines = ast.parse(text), text.split("\n")
    given = {name for name, value in namespace.items() if not isinstance(value, OmittedMetadata)}
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    missing = used - given - set(_bound_names(tree))
    imports = {
        found[1].split()[-1]: number
        for number, line in enumerate(lines, 1)
        if (found := _COMMENTED_IMPORT.match(line))
    }
    edits = [_Edit(imports[name], 0, len("# "), "") for name in missing & imports.keys()]
    usual = missing & {"I", "R", "T", "tvm"} - imports.keys()
    names = {name: _usual_import(name) for name in usual}
    if "metadata" in missing:
        names["metadata"] = OmittedMetadata(tree)
    is_print = bool(imports or names)
    if is_print and (callees := dict(_omitted_callees(tree, given))):
        names[_OTHERS] = declared_functions({name.id: void for name, void in callees.items()})
        edits += (_replacing(name, f"{_OTHERS}[{name.id!r}]") for name in callees)
    sizes = list(_redeclared_sizes(tree)) if is_print else []
    for name, declaration in sizes:
        names[name] = importlib.import_module("tvm.tirx").Var(name, "int64")
        edits.append(_replacing(declaration, ""))
    if sizes or names.keys() & {_OTHERS, "metadata"}:
        edits += _without_checks(tree)  # They would refuse our stand-ins.
    edits += chain(_without_refused_types(tree), _with_infinities(tree))
    for edit in sorted(edits, reverse=True):
        data = lines[edit.line - 1].encode()
        lines[edit.line - 1] = data[: edit.start].decode() + edit.text + data[edit.end :].decode()
    # A printed annotation can use a size that only the parser defines.
    is_lazy = is_print or "TypeVar" in used
    return Script("\n".join(lines), names, __future__.annotations.compiler_flag * is_lazy)


def _replacing(node: ast.stmt | ast.expr | ast.keyword, text: str) -> _Edit:
    return _Edit(node.lineno, node.col_offset, node.end_col_offset or 0, text)


def _bound_names(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.alias):
            yield (node.asname or node.name).partition(".")[0]
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.arg):
            yield node.arg


def _usual_import(name: str) -> Any:
    script = {"I": "ir", "R": "relax", "T": "tir" if has_relay() else "tirx"}.get(name)
    return (
        getattr(importlib.import_module("tvm.script"), script)
        if script
        else importlib.import_module(name)
    )


def _decorator(statement: ast.stmt, *names: str) -> ast.expr | None:
    decorators = getattr(statement, "decorator_list", ())
    return next((d for d in decorators if ast.unparse(getattr(d, "func", d)) in names), None)


def _omitted_callees(tree: ast.Module, given: set[str]) -> Iterator[tuple[ast.Name, bool]]:
    """Those of a Relax function that is printed alone, and whether each returns nothing.

    A kernel often has the same name as its result, or as one of Python's builtins.
    """
    outer = set(given)
    for statement in tree.body:
        outer.update([statement.name] if hasattr(statement, "name") else _bound_names(statement))
    for function in tree.body:
        nodes = list(ast.walk(function)) if _decorator(function, "R.function") else []
        known = outer | set(_local_functions(nodes))
        statements = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for call in (node for node in nodes if isinstance(node, ast.Call)):
            takes_kernel = call.args and re.match(r"R\.(vm\.)?call_tir", ast.unparse(call.func))
            callee = call.args[0] if takes_kernel else call.func
            if isinstance(callee, ast.Name) and callee.id not in known:
                is_void = not takes_kernel and call in statements
                if takes_kernel or is_void or not hasattr(builtins, callee.id):
                    yield callee, is_void


def _local_functions(nodes: list[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.FunctionDef):
            yield node.name
        elif isinstance(node, ast.arg | ast.AnnAssign):
            name, _, written = ast.unparse(node).partition(": ")
            if written.startswith("R.Callable"):
                yield name


def _redeclared_sizes(tree: ast.Module) -> Iterator[tuple[str, ast.stmt]]:
    """TVM 0.26 prints a kernel's size as `T.Buffer(("n",))`, an int32, and then declares it."""
    for function in ast.walk(tree):
        if isinstance(function, ast.FunctionDef) and _decorator(function, "T.prim_func"):
            quoted = re.findall(r"\w+", " ".join(re.findall("'(.*?)'", ast.unparse(function.args))))
            for statement in function.body:
                found = isinstance(statement, ast.Assign) and re.fullmatch(
                    r"(\w+) = T\.int64\(\)", ast.unparse(statement)
                )
                if found and found[1] in quoted and not has_relay():
                    yield found[1], statement


def _without_checks(tree: ast.Module) -> Iterator[_Edit]:
    for statement in tree.body:
        decorator = _decorator(statement, "I.ir_module", "R.function", "T.prim_func")
        if decorator is None or "check_well_formed" in ast.unparse(decorator):
            continue
        name = getattr(decorator, "func", decorator)
        end = name.end_col_offset or 0
        if name is decorator:
            yield _Edit(name.lineno, end, end, "(check_well_formed=False)")
        else:
            yield _Edit(name.lineno, end, end + len("("), "(check_well_formed=False, ")


def _without_refused_types(tree: ast.Module) -> Iterator[_Edit]:
    """Some operators are printed with their result's type, though they take no such argument."""
    for call in ast.walk(tree):
        last = call.keywords[-1] if isinstance(call, ast.Call) and call.keywords else None
        if last and last.arg in ("ty_args", "sinfo_args") and last.lineno == last.end_lineno:
            root, *path = ast.unparse(call.func).split(".")  # type: ignore[attr-defined]
            if root == "R" and not _takes(path, last.arg):
                yield _replacing(last, "**{}")


def _with_infinities(tree: ast.Module) -> Iterator[_Edit]:
    """They and NaN are printed as text, which `R.const` does not take."""
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and call.args and getattr(call.func, "attr", "") == "const":
            value = call.args[0]
            if isinstance(value, ast.Constant) and value.value in ("inf", "-inf", "nan"):
                yield _replacing(value, f"float({value.value!r})")


def _takes(path: list[str], keyword: str) -> bool:
    try:
        inspect.signature(reduce(getattr, path, _usual_import("R"))).bind_partial(**{keyword: ()})
    except TypeError:
        return False
    except (AttributeError, ValueError):
        pass  # The parser will say what is wrong.
    return True
