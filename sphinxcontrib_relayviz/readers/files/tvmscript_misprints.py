"""What TVM prints of a well-formed program, but Python or TVM's own parser then refuses."""

import ast
import re
from collections.abc import Iterator

from ..common.modules import has_relay
from .edits import Edit, after, calls_of, edited, functions_with, replacing
from .tvmscript_releases import takes_keyword

#: Calls that TVM 0.19 prints in a form that it does not have.
_MISPRINTS_0_19 = {
    r"\bR\.nn\.attention_bias\(": "R.nn.attention(",
    r"\b(R\.nn\.pad\(\w+, )(?=R\.const\()": r"\1pad_value=",
    r"\bR\.nonzero\(": "tvm.relax.op.nonzero(",
}
_FUNCTION_NAME = re.compile(r"@(?:T\.prim_func|R\.function).*\n\s*def ([^\s(\[]+)")
_SIZE_DECLARATION = re.compile(r"(\w+(?:, \w+)*) = \(?T\.int64\(\)(?:, T\.int64\(\))*\)?")


def with_python_names(text: str) -> str:
    """The text with each function named as Python allows: ``_lambda_`` for ``<lambda>``."""
    names = {name for name in _FUNCTION_NAME.findall(text) if not name.isidentifier()}
    for name in sorted(names, key=len, reverse=True):
        allowed = re.sub(r"\W|^(?=\d)", "_", name)
        text = re.sub(rf"\b(def |cls\.|Module\.){re.escape(name)}(?!\w)", rf"\g<1>{allowed}", text)
    return text


def with_parsable_calls(text: str) -> str:
    """The text with the calls that TVM 0.19 misprints in the form that it parses."""
    for misprint, meant in _MISPRINTS_0_19.items() if has_relay() else ():
        text = re.sub(misprint, meant, text)
    return text


def argument_edits(tree: ast.Module) -> Iterator[Edit]:
    """Edits to the arguments that a call is printed with, but does not take in that form."""
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        if call.args and getattr(call.func, "attr", "") == "const":
            yield from _as_float(call.args[0])
        for each in call.keywords:
            if each.arg in ("ty_args", "sinfo_args") and each.lineno == each.end_lineno:
                yield from _result_types(ast.unparse(call.func), each)


def _as_float(value: ast.expr) -> Iterator[Edit]:
    """Infinities and NaN are printed as text, which ``R.const`` does not take."""
    if isinstance(value, ast.Constant) and value.value in ("inf", "-inf", "nan"):
        yield replacing(value, f"float({value.value!r})")


def _result_types(called: str, types: ast.keyword) -> Iterator[Edit]:
    """Some operators take no types at all, and one takes ``R.Object()`` but not ``R.Object``."""
    if called.startswith("R.") and not takes_keyword(called, types.arg or ""):
        yield replacing(types, "**{}")
    elif called == "R.call_inplace_packed":
        bare = (e for e in getattr(types.value, "elts", ()) if isinstance(e, ast.Attribute))
        yield from (after(each, "()") for each in bare)


def without_void_variables(text: str) -> str:
    """The text without the variables of the calls that return nothing.

    Such a call is printed with no variable. The print may still output that variable, and then
    declares it at the top of the function, as if nothing defined it.
    """
    if not re.search(r"(?m): R\.Tuple\s*$", text):
        return text
    edits: list[Edit] = []
    for function in functions_with(ast.parse(text), "R.function"):
        declarations = list(filter(_is_void_declaration, function.body))
        void = {ast.unparse(each).partition(":")[0] for each in declarations}
        outputs = {each for call in calls_of(function, "R.output") for each in call.args}
        edits += (replacing(each, "") for each in declarations)
        for node in ast.walk(function):
            if isinstance(node, ast.Name) and node.id in void and isinstance(node.ctx, ast.Load):
                edits.append(replacing(node, "*()" if node in outputs else "R.tuple()"))
    return edited(text, edits)


def _is_void_declaration(statement: ast.stmt) -> bool:
    return (
        isinstance(statement, ast.AnnAssign)
        and statement.value is None
        and ast.unparse(statement.annotation) == "R.Tuple"
    )


def without_loop_declarations(program: ast.stmt) -> Iterator[Edit]:
    """A pragma names its loop's variable before the loop does, so the print declares it twice."""
    for function in functions_with(program, "T.prim_func"):
        inner = list(ast.walk(function))
        loops = {ast.unparse(node.target) for node in inner if isinstance(node, ast.For)}
        subjects = [call.args[0] for call in calls_of(function, "T.attr") if call.args]
        subjects = [each for each in subjects if ast.unparse(each) in loops]
        for node in (node for node in inner if subjects and isinstance(node, ast.Assign)):
            found = re.fullmatch(r"(\w+) = T\.int\d+\(\)", ast.unparse(node))
            if uses := [each for each in subjects if found and ast.unparse(each) == found[1]]:
                yield replacing(node, "")
                yield from (replacing(each, "0") for each in uses)


def quoted_sizes(tree: ast.Module) -> Iterator[tuple[str, Edit]]:
    """The sizes in quotes that the parser would stop at, each with edits that make it a global.

    TVM 0.26 prints a kernel's size as ``T.Buffer(("n",))``, an int32, and then declares it again.
    TVM 0.19 takes no size in quotes, which is how later releases print a parameter's use.
    """
    for function in functions_with(tree, "T.prim_func"):
        shapes = (each for each in ast.walk(function.args) if isinstance(each, ast.Tuple))
        quoted = [
            (each, each.value)
            for shape in shapes
            for each in shape.elts
            if isinstance(each, ast.Constant) and isinstance(each.value, str)
        ]
        mentioned = {name for _, size in quoted for name in re.findall(r"\w+", size)}
        sizes = mentioned & {each.arg for each in function.args.args} if has_relay() else set()
        for statement in (each for each in function.body if isinstance(each, ast.Assign)):
            found = _SIZE_DECLARATION.fullmatch(ast.unparse(statement))
            if found and not mentioned.isdisjoint(declared := found[1].split(", ")):
                sizes.update(declared)
                yield from ((name, replacing(statement, "")) for name in declared)
        for node, size in quoted:
            used = sizes.intersection(re.findall(r"\w+", size))
            yield from ((name, replacing(node, size)) for name in used)
