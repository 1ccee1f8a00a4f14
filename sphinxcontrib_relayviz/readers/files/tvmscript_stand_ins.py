"""Objects that stand for what a print of TVMScript leaves out."""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ...private.tvm import ffi
from ..common.constants import MOST_ELEMENTS
from ..common.modules import definitions, graph_ir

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


def declared_functions(is_void: Mapping[str, bool]) -> dict[str, Any]:
    """A GlobalVar for each name, which takes any arguments."""
    from tvm import relax

    builder, void = (
        relax.BlockBuilder(),
        _type_class("Func").opaque_func(ret=_type_class("Tuple")([])),
    )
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
    return type(known)(data, _type_class("Tensor")(shape, dtype))


def _type_class(kind: str) -> Any:
    from tvm import relax

    return getattr(relax, f"{kind}StructInfo", None) or getattr(relax, f"{kind}Type")
