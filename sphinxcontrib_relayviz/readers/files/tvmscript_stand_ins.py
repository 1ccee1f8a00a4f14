"""Objects that stand for what a print of TVMScript leaves out."""

import ast
import builtins
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ...private.tvm import ffi
from ..common.constants import MOST_ELEMENTS
from ..common.modules import definitions, graph_ir
from ..importers.relax_builder import type_class
from .edits import bound_names, functions_with

_STATIC_TYPE = re.compile(r"[RT]\.(?:Buffer|Tensor)\(\(([\d, ]*)\)(?:, (?:dtype=)?'(\w+)')?")


class OmittedMetadata:
    """Stands for `metadata`. Its constants have no data, and a type only if a callee gives one."""

    def __init__(self, tree: ast.Module) -> None:
        types = dict(_argument_types(tree))
        self._constants = {
            number: _constant(number, *types.get(number, (None, None)))
            for node in ast.walk(tree)
            if (number := _constant_number(node)) is not None
        }

    def __getitem__(self, kind: str) -> Mapping[int, Any]:
        if "Const" not in kind:
            raise LookupError(f"metadata[{kind!r}] was left out: print with show_meta=True")
        return self._constants

    def is_used_by(self, program: Any) -> bool:
        from tvm import relax

        identity, seen = ffi().identity, set()
        for _, function in definitions(program):
            if graph_ir(function) == "relax":
                relax.analysis.post_order_visit(function, lambda expr: seen.add(identity(expr)))
        return not seen.isdisjoint(map(identity, self._constants.values()))


def omitted_callees(tree: ast.Module, given: set[str]) -> Iterator[tuple[ast.Name, bool]]:
    """Each use of a function that the print does not define, and whether that returns nothing.

    ``given`` has the globals. A kernel often has the name of its result, or of a Python builtin.
    """
    outer = set(given)
    for statement in tree.body:
        outer.update([statement.name] if hasattr(statement, "name") else bound_names(statement))
    inner = set[ast.AST]()
    for function in functions_with(tree, "R.function"):
        nodes = [] if function in inner else list(ast.walk(function))
        inner.update(nodes)
        yield from _callees_among(nodes, outer | set(_local_functions(nodes)))


def _callees_among(nodes: list[ast.AST], known: set[str]) -> Iterator[tuple[ast.Name, bool]]:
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


def declared_functions(is_void: Mapping[str, bool]) -> dict[str, Any]:
    """A GlobalVar for each name, which takes any arguments."""
    from tvm import relax

    builder = relax.BlockBuilder()
    void = type_class("Func").opaque_func(ret=type_class("Tuple")([]))
    return {
        name: builder.add_func(relax.ExternFunc(name, void if is_void[name] else None), name)
        for name in sorted(is_void)
    }


def _constant_number(node: ast.AST) -> int | None:
    if not (isinstance(node, ast.Subscript) and isinstance(node.value, ast.Subscript)):
        return None
    found = re.fullmatch(r"metadata\['[\w.]*Const\w*'\]\[(\d+)\]", ast.unparse(node))
    return int(found[1]) if found else None


def _argument_types(tree: ast.Module) -> Iterator[tuple[int, tuple[list[int], str]]]:
    """The shape and dtype of each constant that is passed to a function of the module."""
    nodes = list(ast.walk(tree))
    functions = {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        callee, arguments = call.func, call.args
        if "call_tir" in getattr(callee, "attr", "") and len(arguments) > 1:
            callee, arguments = arguments[0], getattr(arguments[1], "elts", arguments[1:2])
        function = functions.get(getattr(callee, "attr", ""))
        if not function or ast.unparse(callee).partition(".")[0] in ("R", "T"):
            continue
        for argument, parameter in zip(arguments, function.args.args, strict=False):
            if (number := _constant_number(argument)) is not None and parameter.annotation:
                written = re.sub(r"T\.int\d+\((\d+)\)", r"\1", ast.unparse(parameter.annotation))
                if found := _STATIC_TYPE.match(written):
                    shape = [int(size) for size in re.findall(r"\d+", found[1])]
                    yield number, (shape, found[2] or "float32")


def _constant(number: int, shape: list[int] | None, dtype: str | None) -> Any:
    """Its data is too large for a picture to show, and unlike that of every other."""
    import numpy
    from tvm import relax

    known = relax.const(numpy.full(MOST_ELEMENTS + 1, number, "int64"))
    data = known.data if hasattr(known, "data") else known.value
    return type(known)(data, type_class("Tensor")(shape, dtype))
