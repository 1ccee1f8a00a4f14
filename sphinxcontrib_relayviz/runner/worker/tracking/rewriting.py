"""Makes the author's code report its calls' arguments: ``f(a)`` becomes ``f(__handed__(a))``.

Python has no hook that shows the arguments of a native function, and a trace function would slow
every library down. This costs only the author's own lines, and leaves their frames as they were.
"""

import ast
import builtins
import re
from collections.abc import Iterator

#: A function that returns its argument. Given ``...``, it learns that an exception was caught.
HOOK = "__handed__"

#: These read no file but through Python's own functions, which are watched more exactly.
_WATCHED = re.compile(r"(os|sys|glob|math|re)\..*|(pathlib\.)?(Pure)?Path")
_BUILTINS = frozenset(vars(builtins))
#: These hand each item of their later arguments to the function that is their first.
_MAPPERS = ("map", "filter")
#: The methods of a string or a path that put another one together, or take it apart.
_TEXT_METHODS = re.compile(
    r"format|join(path)?|r?(partition|split)|replace|strip|(starts|ends)with|with_(name|suffix)"
)
#: A function that is given to one of these is compiled from its source or bytecode.
_COMPILERS = re.compile(r"jit$|vectorize$|^(cfunc|stencil|ir_module|prim_func)$")
_NEVER_PATHS = (ast.Compare, ast.Lambda, ast.UnaryOp)
#: Annotations may be kept as text, for TVMScript to read.
_ANNOTATIONS = ("annotation", "returns")


def report_arguments(tree: ast.Module | ast.Expression) -> None:
    """Rewrite the tree in place."""
    plain = _BUILTINS.difference(map(_bound_name, ast.walk(tree)))
    for node in list(_running_nodes(tree)):
        if isinstance(node, ast.Call):
            _rewrite_call(node, plain)
        elif isinstance(node, ast.ExceptHandler):
            node.body.insert(0, _caught(node))
        for field in ("body", "orelse", "finalbody"):
            if isinstance(body := getattr(node, field, None), list):
                body[:] = [each for statement in body for each in _with_catch(statement)]
    if isinstance(tree, ast.Module):
        _make_hook_global(tree)


def _running_nodes(tree: ast.AST) -> Iterator[ast.AST]:
    """All but annotations and compiled functions. Code may nest too deeply for recursion."""
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    compiled = {_dotted(each) for c in calls if _COMPILERS.search(_name(c)) for each in c.args}
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            decorators = map(_name, node.decorator_list)
            if node.name in compiled or any(map(_COMPILERS.search, decorators)):
                continue
        yield node
        for field, value in ast.iter_fields(node):
            if field not in _ANNOTATIONS:
                children = value if isinstance(value, list) else [value]
                waiting += (each for each in children if isinstance(each, ast.AST))


def _bound_name(node: ast.AST) -> str:
    """The name that an import, a definition, a parameter or an assignment binds. Else empty."""
    match node:
        case ast.alias():
            return node.asname or node.name
        case ast.FunctionDef() | ast.ClassDef():
            return node.name
        case ast.arg():
            return node.arg
        case ast.Name(ctx=ast.Store()):
            return node.id
    return ""


def _rewrite_call(call: ast.Call, plain: frozenset[str]) -> None:
    """``plain`` has the builtins whose names the code gives to nothing else."""
    callee = _dotted(call.func)
    method = call.func.attr if isinstance(call.func, ast.Attribute) else ""
    is_mapping = callee in plain and callee in _MAPPERS
    has_key = any(each.arg == "key" for each in call.keywords)
    is_harmless = callee in plain and not (is_mapping or has_key)
    if is_harmless or _TEXT_METHODS.fullmatch(method) or _WATCHED.fullmatch(callee):
        return
    for index, argument in enumerate(call.args):
        if isinstance(argument, ast.Starred):
            argument.value = _reported(argument.value)
        elif is_mapping and index and "map" in plain:
            call.args[index] = _each_reported(argument)
        else:
            call.args[index] = _reported(argument)
    for keyword in call.keywords:
        keyword.value = _reported(keyword.value)


def _each_reported(items: ast.expr) -> ast.expr:
    """``map(__handed__, items)``, as an iterator cannot be looked into without using it up."""
    function, hook = (ast.copy_location(ast.Name(n, ast.Load()), items) for n in ("map", HOOK))
    return ast.copy_location(ast.Call(function, [hook, items], []), items)


def _reported(value: ast.expr) -> ast.expr:
    if isinstance(value, ast.GeneratorExp):
        value.elt = _reported(value.elt)
        return value
    members = value.elts if isinstance(value, ast.Tuple | ast.List) else [value]
    return _hook_call(value, value) if any(map(_may_be_path, members)) else value


def _may_be_path(value: ast.expr) -> bool:
    if isinstance(value, ast.Constant):
        return isinstance(value.value, str | bytes)
    return not isinstance(value, _NEVER_PATHS)


def _with_catch(statement: ast.stmt) -> list[ast.stmt]:
    """The statement, followed by a report if it is ``with suppress(...)``."""
    items = statement.items if isinstance(statement, ast.With) else ()
    catches = any(_name(each.context_expr) == "suppress" for each in items)
    return [statement, _caught(statement)] if catches else [statement]


def _caught(place: ast.AST) -> ast.stmt:
    call = _hook_call(ast.copy_location(ast.Constant(...), place), place)
    return ast.copy_location(ast.Expr(call), place)


def _hook_call(argument: ast.expr, place: ast.AST) -> ast.expr:
    hook = ast.copy_location(ast.Name(HOOK, ast.Load()), place)
    return ast.copy_location(ast.Call(hook, [argument], []), place)


def _make_hook_global(module: ast.Module) -> None:
    """The hook is a builtin, but cloudpickle sends only globals along with a function."""
    for index, statement in enumerate(module.body):
        is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        is_future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
        if not (is_text or is_future):
            copy = ast.Assign([ast.Name(HOOK, ast.Store())], ast.Name(HOOK, ast.Load()))
            module.body.insert(index, ast.fix_missing_locations(ast.copy_location(copy, statement)))
            return


def _dotted(value: ast.expr) -> str:
    """``os.path.join`` for that expression. Empty for one that is not names and dots."""
    names = []
    while isinstance(value, ast.Attribute):
        names.append(value.attr)
        value = value.value
    return ".".join([value.id, *reversed(names)]) if isinstance(value, ast.Name) else ""


def _name(value: ast.expr) -> str:
    """``jit`` for ``numba.jit`` and for ``numba.jit(cache=True)``."""
    return _dotted(value.func if isinstance(value, ast.Call) else value).rpartition(".")[2]
