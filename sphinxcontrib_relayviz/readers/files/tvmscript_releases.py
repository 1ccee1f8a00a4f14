"""TVMScript of another release, respelled for the one that is installed.

Only what this release would refuse, or take to mean something else, is changed.
"""

import ast
import importlib
import inspect
import re
import sys
from collections.abc import Iterator
from functools import reduce
from typing import Any

from ...errors import RelayvizError
from ..common.modules import has_relay
from .edits import (
    Edit,
    after,
    calls_of,
    decorator_of,
    dedenting,
    edited,
    functions_with,
    replacing,
    with_keyword,
)
from .renames import needing_another_tvm

#: Each pair means the same. A release has one of the two, or both.
_SYNONYMS = (
    ("T.block", "T.sblock"),
    ("T.block_attr", "T.sblock_attr"),
    ("R.Object", "R.Any"),
)
#: The keywords for a call's result, up to TVM 0.25 and from 0.26.
_TYPE_KEYWORDS = {"out_sinfo": "out_ty", "sinfo_args": "ty_args"}
_TIR_IMPORT = re.compile(
    r"(?m)^(\s*(?:# )?(?:from tvm\.script import .*?|import tvm\.script\.))(tirx?)\b"
)
#: Python 3.12 can write a function's symbolic sizes as ``def main[n, m](``.
_SIZE_PARAMETERS = re.compile(r"(@(?:T\.prim_func|R\.function).*\n\s*def \w+)\[([\w, ]+)\]\(")
_SCOPES = {"T.alloc_shared": "shared", "T.alloc_local": "local", "T.alloc_buffer": "global"}


def script_module(letter: str) -> Any:
    """What TVM's prints call ``I``, ``R`` or ``T``."""
    name = {"I": "ir", "R": "relax", "T": "tir" if has_relay() else "tirx"}[letter]
    return getattr(__import__("tvm.script", fromlist=[name]), name)


def script_object(name: str) -> Any:
    """What a name such as ``R.nn.relu`` stands for. None if this release lacks it."""
    letter, *path = name.split(".")
    return reduce(lambda owner, part: getattr(owner, part, None), path, script_module(letter))


def takes_keyword(name: str, keyword: str) -> bool:
    """False only if this release has a function such as ``R.take``, and it lacks that argument."""
    if (function := script_object(name)) is None:
        return True
    try:
        inspect.signature(function).bind_partial(**{keyword: ()})
    except TypeError:
        return False
    except ValueError:
        pass  # A native function has no signature.
    return True


def size_variable(name: str) -> Any:
    return importlib.import_module("tvm.tir" if has_relay() else "tvm.tirx").Var(name, "int64")


def without_size_parameters(text: str) -> tuple[str, list[str]]:
    """The text with no ``def main[n](``, unless both Python and TVM take that, and those sizes."""
    found = _SIZE_PARAMETERS.findall(text)
    if not found or (sys.version_info >= (3, 12) and _release() >= (0, 27)):
        return text, []
    sizes = [name.strip() for _, names in found for name in names.split(",")]
    return _SIZE_PARAMETERS.sub(r"\1(", text), sizes


def respelled(text: str) -> tuple[str, dict[str, Any]]:
    """The text for this release, and the symbolic sizes that it now needs as globals.

    Raises RelayvizError if it is of another release, and uses something that this one lacks.
    """
    ours = "tir" if has_relay() else "tirx"
    spellings = {found[2] for found in _TIR_IMPORT.finditer(text)}
    is_foreign = bool(spellings) and ours not in spellings
    if is_foreign:
        text = _TIR_IMPORT.sub(rf"\g<1>{ours}", text)
    text, sizes = without_size_parameters(text)
    tree = ast.parse(text)
    edits = [
        *_synonyms(tree),
        *_attribute_namespaces(tree, ours),
        *_relax_calls(tree),
        *_reduce_scopes(tree),
        *_scalar_arguments(tree),
    ]
    for function in functions_with(tree, "T.prim_func"):
        edits += _for_0_19(function) if has_relay() else _for_tirx(function, is_foreign)
    for name, declaration in _type_variables(tree):
        sizes.append(name)
        edits.append(replacing(declaration, ""))
    text = edited(text, edits)
    if is_foreign:
        _refuse_missing_names(ast.parse(text))
    return text, {name: size_variable(name) for name in sizes}


def _names(tree: ast.AST) -> Iterator[tuple[str, ast.Attribute]]:
    """Each use of a name such as ``T.block``."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in ("T", "R", "I"):
            yield ast.unparse(node), node


def _synonyms(tree: ast.Module) -> Iterator[Edit]:
    other = {a: b for pair in _SYNONYMS for a, b in (pair, pair[::-1])}
    for name, node in _names(tree):
        if name in other and script_object(name) is None:
            yield replacing(node, other[name])


def _relax_calls(tree: ast.Module) -> Iterator[Edit]:
    """TVM 0.26 changed how a call states its result, its numbers, and that it names no dtype."""
    is_new = _release() >= (0, 26)
    renamed = _TYPE_KEYWORDS if is_new else {new: old for old, new in _TYPE_KEYWORDS.items()}
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        called = ast.unparse(call.func)
        for each in call.keywords if called.startswith("R.") else ():
            if each.arg in renamed:
                end = each.col_offset + len(each.arg)
                yield Edit(each.lineno, each.col_offset, end, renamed[each.arg])
            elif is_new and re.fullmatch(r"\w*dtype='void'", ast.unparse(each)):
                yield replacing(each.value, "None")
        if not is_new and called in ("R.memory.alloc_tensor", "R.vm.alloc_tensor"):
            yield from _tensor_allocation(call)


def _tensor_allocation(call: ast.Call) -> Iterator[Edit]:
    """Up to TVM 0.25 its numbers must be wrapped, and 0.19 lacks the fifth argument, a device."""
    for at, each in enumerate(call.args):
        if at == 4 and has_relay():
            yield replacing(each, "*()")
        elif isinstance(each, ast.Constant):
            yield replacing(each, f"R.prim_value({each.value!r})")


def _scalar_arguments(tree: ast.Module) -> Iterator[Edit]:
    """``tir_vars`` gave a kernel scalars after its outputs. Now they are among its inputs."""
    kernels = {each.name: each.args.args for each in functions_with(tree, "T.prim_func")}
    for call in calls_of(tree, "R.call_tir", "R.call_tir_inplace"):
        keyword = next((each for each in call.keywords if each.arg == "tir_vars"), None)
        if keyword and not takes_keyword("R.call_tir", "tir_vars"):
            scalars = [e for shape in calls_of(keyword, "R.shape") for e in _members(shape.args[0])]
            inputs = _members(call.args[1])
            yield replacing(keyword, "**{}")
            yield replacing(call.args[1], f"({', '.join(map(ast.unparse, inputs + scalars))},)")
            later = kernels.get(getattr(call.args[0], "attr", ""), [])[len(inputs) :]
            moved = later[-len(scalars) :] + later[: -len(scalars)]
            yield from map(replacing, later, map(ast.unparse, moved))


def _members(value: ast.expr) -> list[ast.expr]:
    return value.elts if isinstance(value, ast.Tuple | ast.List) else [value]


def _reduce_scopes(tree: ast.Module) -> Iterator[Edit]:
    """The value of this attribute means nothing, and TVM 0.26 refuses the one that it had."""
    for call in calls_of(tree, "T.attr") if _release() >= (0, 26) else ():
        if len(call.args) == 3 and getattr(call.args[1], "value", "") == "reduce_scope":
            yield replacing(call.args[2], "0")


def _attribute_namespaces(tree: ast.Module, ours: str) -> Iterator[Edit]:
    """``"tir.noalias"`` is ``"tirx.noalias"`` from TVM 0.25."""
    for call in calls_of(tree, "T.func_attr"):
        for key in getattr(call.args[0], "keys", ()) if call.args else ():
            if found := re.fullmatch(r"tirx?(\..+)", str(getattr(key, "value", ""))):
                yield replacing(key, f'"{ours}{found[1]}"')


def _release() -> tuple[int, ...]:
    import tvm

    return tuple(map(int, re.findall(r"\d+", tvm.__version__)[:2]))


def _type_variables(tree: ast.Module) -> Iterator[tuple[str, ast.stmt]]:
    """The symbolic sizes that are declared as TVM 0.27 does it, if this release is older."""
    for statement in tree.body if _release() < (0, 27) else ():
        if isinstance(statement, ast.Assign) and (
            found := re.fullmatch(r"(\w+) = TypeVar\('\w+'\)", ast.unparse(statement))
        ):
            yield found[1], statement


def _for_tirx(function: ast.FunctionDef, is_foreign: bool) -> Iterator[Edit]:
    """Before TVM 0.25, every function was what is now marked with ``s_tir=True``."""
    decorator = decorator_of(function, "T.prim_func")
    assert decorator
    has_blocks = any(calls_of(function, "T.block", "T.sblock"))
    if "s_tir" in ast.unparse(decorator) or not (is_foreign or has_blocks):
        return
    yield with_keyword(decorator, "s_tir=True")
    for call in calls_of(function, "T.alloc_buffer"):
        yield replacing(call.func, "T.sblock_alloc_buffer")
    for statement in ast.walk(function):
        if isinstance(statement, ast.Assign):
            yield from _raw_memory_for_tirx(statement.value)
        elif isinstance(statement, ast.With) and any(calls_of(statement.items[0], "T.allocate")):
            yield from _as_assignment(statement)
            yield from _raw_memory_for_tirx(statement.items[0].context_expr)


def _raw_memory_for_tirx(value: ast.expr) -> Iterator[Edit]:
    """``T.allocate`` gave a pointer, and a buffer over it needed no declaration."""
    if not isinstance(value, ast.Call):
        return
    if ast.unparse(value.func) == "T.Buffer":
        yield replacing(value.func, "T.decl_buffer")
    elif ast.unparse(value.func) == "T.allocate":
        yield replacing(value.func, "T.alloc_buffer")
        for scope in value.args[2:3]:
            yield Edit(scope.lineno, scope.col_offset, scope.col_offset, "scope=")
        yield after(value, ".data")


def _as_assignment(statement: ast.With) -> Iterator[Edit]:
    """``with f() as x:`` as ``x = f()``, with its body moved out after it."""
    value, name = statement.items[0].context_expr, statement.items[0].optional_vars
    assert name
    yield Edit(statement.lineno, statement.col_offset, value.col_offset, f"{ast.unparse(name)} = ")
    yield Edit(name.lineno, value.end_col_offset or 0, (name.end_col_offset or 0) + len(":"), "")
    yield from dedenting(statement)


def _for_0_19(function: ast.FunctionDef) -> Iterator[Edit]:
    decorator = decorator_of(function, "T.prim_func")
    marks = [each for each in getattr(decorator, "keywords", ()) if each.arg == "s_tir"]
    yield from (replacing(each, "**{}") for each in marks)
    for call in calls_of(function, "T.sblock_alloc_buffer"):
        yield replacing(call.func, "T.alloc_buffer")
    for statement in ast.walk(function) if marks else ():
        if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Call):
            yield from _raw_memory_for_0_19(statement.value)
        elif isinstance(statement, ast.AnnAssign):
            found = re.fullmatch(r"T\.let\[(.+)\]", ast.unparse(statement.annotation))
            yield from [replacing(statement.annotation, found[1])] if found else ()


def _raw_memory_for_0_19(call: ast.Call) -> Iterator[Edit]:
    """Outside of blocks, ``T.decl_buffer`` both allocates and gives memory another shape."""
    name, arguments = ast.unparse(call.func), ", ".join(map(ast.unparse, call.args))
    if call.lineno != call.end_lineno:
        return
    if name in _SCOPES:
        given = {each.arg: ast.unparse(each.value) for each in call.keywords}
        scope = given.get("scope", repr(_SCOPES[name]))
        yield replacing(call, f"T.decl_buffer({arguments}, scope={scope})")
    elif found := re.fullmatch(r"(\w+)\.view", name):
        whole = f"{found[1]}.dtype, data={found[1]}.data, scope={found[1]}.scope()"
        yield replacing(call, f"T.decl_buffer(({arguments},), {whole})")


def _refuse_missing_names(tree: ast.Module) -> None:
    import tvm

    # The lack of one of Relax's operators only marks its card.
    names = ((node.lineno, name) for name, node in _names(tree) if not name.startswith("R."))
    missing = [(line, name) for line, name in names if script_object(name) is None]
    if missing:
        line, name = min(missing)
        message = f"this TVMScript is for another release: TVM {tvm.__version__} has no {name}"
        fault = needing_another_tvm(message)
        raise RelayvizError(
            message, remedy=fault.remedy, command_remedy=fault.command_remedy, line=line
        )
