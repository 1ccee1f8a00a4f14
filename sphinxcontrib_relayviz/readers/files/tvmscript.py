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
from .edits import Edit, decorator_of, edited, replacing, with_keyword
from .tvmscript_faults import FREE_VARIABLE, free_variable, repairs
from .tvmscript_releases import respelled, script_module, size_variable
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
    #: By the name of each program that TVM printed, the faults that its text shows.
    printed: Mapping[str, list[str]] = {}
    #: False if stand-ins would make TVM find any of those programs ill formed.
    is_whole: bool = True


def completed(text: str, namespace: Mapping[str, Any]) -> Script:
    """Any other Python stays as it is. ``namespace`` is where it will run."""
    if not _DECORATOR.search(text):
        return Script(text, {})
    for misprint, meant in _MISPRINTS_0_19.items() if has_relay() else ():
        text = re.sub(misprint, meant, text)
    text, sizes = respelled(text)
    tree, lines = ast.parse(text), text.split("\n")
    given = {name for name, value in namespace.items() if not isinstance(value, OmittedMetadata)}
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    missing = used - given - sizes.keys() - set(_bound_names(tree))
    imports = {
        found[1].split()[-1]: number
        for number, line in enumerate(lines, 1)
        if (found := _COMMENTED_IMPORT.match(line))
    }
    edits = [Edit(imports[name], 0, len("# "), "") for name in missing & imports.keys()]
    usual = missing & {"I", "R", "T", "tvm"} - imports.keys()
    names = {name: _usual_import(name) for name in usual}
    if "metadata" in missing:
        names["metadata"] = OmittedMetadata(tree)
    is_print = bool(imports or names or sizes)
    if is_print and (callees := dict(_omitted_callees(tree, given))):
        names[_OTHERS] = declared_functions({name.id: void for name, void in callees.items()})
        edits += (replacing(name, f"{_OTHERS}[{name.id!r}]") for name in callees)
    for name, edit in _redeclared_sizes(tree) if is_print else ():
        sizes[name] = size_variable(name)
        edits.append(edit)
    is_whole = not (sizes or names.keys() & {_OTHERS, "metadata"})
    printed: dict[str, list[str]] = {}
    for name, statement, decorator in _programs(tree):
        if is_print or name == "Module":
            faults = list(repairs(statement))
            printed[name] = [note for note, _ in faults if note]
            edits += [edit for _, edit in faults]
            names |= {FREE_VARIABLE: free_variable} if faults else {}
            edits += _without_loop_declarations(statement)
        if (name in printed or not is_whole) and "check_well_formed" not in ast.unparse(decorator):
            edits.append(with_keyword(decorator, "check_well_formed=False"))
    edits += chain(_without_refused_types(tree), _with_infinities(tree))
    # A printed annotation can use a size that only the parser defines.
    is_lazy = is_print or "TypeVar" in used
    flags = __future__.annotations.compiler_flag if is_lazy else 0
    return Script(edited(text, edits), names | sizes, flags, printed, is_whole)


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
    return importlib.import_module(name) if name == "tvm" else script_module(name)


def _omitted_callees(tree: ast.Module, given: set[str]) -> Iterator[tuple[ast.Name, bool]]:
    """Those of a Relax function that is printed alone, and whether each returns nothing.

    A kernel often has the same name as its result, or as one of Python's builtins.
    """
    outer = set(given)
    for statement in tree.body:
        outer.update([statement.name] if hasattr(statement, "name") else _bound_names(statement))
    for function in tree.body:
        nodes = list(ast.walk(function)) if decorator_of(function, "R.function") else []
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


def _redeclared_sizes(tree: ast.Module) -> Iterator[tuple[str, Edit]]:
    """TVM 0.26 prints a kernel's size as `T.Buffer(("n",))`, an int32, and then declares it.

    Gives each such size with the edits that make it a global.
    """
    for function in ast.walk(tree):
        if isinstance(function, ast.FunctionDef) and decorator_of(function, "T.prim_func"):
            shapes = (each for each in ast.walk(function.args) if isinstance(each, ast.Tuple))
            quoted = [
                (each, each.value)
                for shape in shapes
                for each in shape.elts
                if isinstance(each, ast.Constant) and isinstance(each.value, str)
            ]
            for statement in function.body:
                found = re.fullmatch(r"(\w+) = T\.int64\(\)", ast.unparse(statement)[:80])
                uses = [
                    each for each in quoted if found and found[1] in re.findall(r"\w+", each[1])
                ]
                if found and uses:
                    yield found[1], replacing(statement, "")
                    yield from ((found[1], replacing(*each)) for each in uses)


def _programs(tree: ast.Module) -> Iterator[tuple[str, ast.stmt, ast.expr]]:
    """The name, definition and decorator of each module or function at the top of the text."""
    for statement in tree.body:
        if decorator := decorator_of(statement, "I.ir_module", "R.function", "T.prim_func"):
            yield getattr(statement, "name", ""), statement, decorator


def _without_loop_declarations(program: ast.stmt) -> Iterator[Edit]:
    """A pragma names its loop's variable before the loop does, so the print declares it twice."""
    nodes = list(ast.walk(program))
    for function in (node for node in nodes if decorator_of(node, "T.prim_func")):
        inner = list(ast.walk(function))
        loops = {ast.unparse(node.target) for node in inner if isinstance(node, ast.For)}
        calls = (node for node in inner if isinstance(node, ast.Call))
        named = [c.args[0] for c in calls if ast.unparse(c.func) == "T.attr" and c.args]
        named = [each for each in named if ast.unparse(each) in loops]
        names = set(map(ast.unparse, named))
        for node in (node for node in inner if isinstance(node, ast.Assign)):
            found = re.fullmatch(r"(\w+) = T\.int\d+\(\)", ast.unparse(node))
            if found and found[1] in names:
                yield replacing(node, "")
                yield from (replacing(each, "0") for each in named if ast.unparse(each) == found[1])


def _without_refused_types(tree: ast.Module) -> Iterator[Edit]:
    """Some operators are printed with their result's type, though they take no such argument."""
    for call in ast.walk(tree):
        last = call.keywords[-1] if isinstance(call, ast.Call) and call.keywords else None
        if last and last.arg in ("ty_args", "sinfo_args") and last.lineno == last.end_lineno:
            root, *path = ast.unparse(call.func).split(".")  # type: ignore[attr-defined]
            if root == "R" and not _takes(path, last.arg):
                yield replacing(last, "**{}")


def _with_infinities(tree: ast.Module) -> Iterator[Edit]:
    """They and NaN are printed as text, which `R.const` does not take."""
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and call.args and getattr(call.func, "attr", "") == "const":
            value = call.args[0]
            if isinstance(value, ast.Constant) and value.value in ("inf", "-inf", "nan"):
                yield replacing(value, f"float({value.value!r})")


def _takes(path: list[str], keyword: str) -> bool:
    try:
        inspect.signature(reduce(getattr, path, _usual_import("R"))).bind_partial(**{keyword: ()})
    except TypeError:
        return False
    except (AttributeError, ValueError):
        pass  # The parser will say what is wrong.
    return True
