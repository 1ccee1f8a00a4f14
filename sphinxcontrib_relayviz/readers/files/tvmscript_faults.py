"""Prints of ill-formed programs. People print those to see what is wrong, so they are drawn."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..common.faults import cause
from ..common.modules import definitions, graph_ir, is_module
from ..common.objects import class_name
from ..common.quiet import captured_stderr
from ..common.redaction import redacted
from .edits import Edit, after, dedenting, functions_with, replacing

#: The name, among a script's globals, of the faults of the programs that it has printed.
_FAULTS = "__ill_formed__"
#: The global by which a repaired script calls `free_variable`.
FREE_VARIABLE = "undefined_variable"
#: The parts of TVM's objections that tell a reader nothing, or differ from run to run.
_PREAMBLE = re.compile(
    r"^(?:\w*(?:Warning|Error): |This IR is not well formed: |TIR is ill-formed: )+| at <root>\S*"
)
_FUNCTION_ADDRESS = re.compile(r"\bFunction 0x[0-9a-f]+")


def repairs(program: ast.stmt) -> Iterator[tuple[str, Edit]]:
    """Each fault at which the parser would stop: its note, and an edit that gets past it."""
    for function in functions_with(program, "R.function"):
        yield from _undefined_variables(function)
        for block in ast.walk(function):
            if isinstance(block, ast.With) and ast.unparse(block.items[0]) == "R.dataflow()":
                has_if = any(isinstance(each, ast.If) for each in block.body)
                yield from (_branching_block if has_if else _escaped_variables)(block, function)


def ill_formed(fault: str) -> str:
    """The note about a fault."""
    return f"This program is ill formed: {fault.rstrip('.')}."


def rebound_variables(program: ast.stmt) -> Iterator[str]:
    """A note for each variable that one block binds twice. The printer gives no two one name."""
    for function in functions_with(program, "R.function"):
        for body in (function.body, *(e.body for e in function.body if isinstance(e, ast.With))):
            bindings = (e for e in body if isinstance(e, ast.AnnAssign) and e.value)
            times = Counter(ast.unparse(each.target) for each in bindings)
            twice = (name for name in times if times[name] > 1 and name != "_")
            yield from (ill_formed(f"{function.name} binds {name} twice") for name in twice)


def _undefined_variables(function: ast.FunctionDef) -> Iterator[tuple[str, Edit]]:
    """TVM prints a variable that is used before anything defines it as ``name: type`` alone."""
    names = (node for node in ast.walk(function) if isinstance(node, ast.Name))
    read = {node.id for node in names if isinstance(node.ctx, ast.Load)}
    for statement in function.body:
        if isinstance(statement, ast.AnnAssign) and statement.value is None:
            name, written = ast.unparse(statement.target), ast.unparse(statement.annotation)
            if name not in read:
                yield "", replacing(statement, "")
                continue
            note = ill_formed(f"{function.name} uses {name} before anything defines it")
            yield note, replacing(statement, f"{name} = {FREE_VARIABLE}({name!r}, {written})")


def free_variable(name: str, type: Any) -> Any:
    """A Relax variable that nothing defines."""
    from tvm import relax

    return relax.Var(name, type() if callable(type) else type)


def _branching_block(block: ast.With, function: ast.FunctionDef) -> Iterator[tuple[str, Edit]]:
    """A dataflow block that holds an ``if`` becomes plain statements."""
    note = ill_formed(f"{function.name} has an if within a dataflow block")
    yield note, Edit(block.lineno, block.col_offset, block.col_offset, "# ")
    yield from ((note, edit) for edit in dedenting(block))
    if call := _output_call(block):
        yield note, replacing(call, "")


def _escaped_variables(block: ast.With, function: ast.FunctionDef) -> Iterator[tuple[str, Edit]]:
    """A dataflow block comes to output the variables that are used after it."""
    names = _used_after(block, function)
    for name in names:
        fault = f"{function.name} uses {name} after a dataflow block that does not output it"
        yield ill_formed(fault), _output(block, names)


def _used_after(block: ast.With, function: ast.FunctionDef) -> list[str]:
    """The block's variables that it does not output, and that are read before being bound anew."""
    inner = [node for node in ast.walk(block) if isinstance(node, ast.Name)]
    hidden = {node.id for node in inner if isinstance(node.ctx, ast.Store)} - set(_outputs(block))
    names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
    # A name that is bound before the block too means that earlier value.
    hidden -= {each.arg for each in function.args.args}
    hidden -= {n.id for n in names if isinstance(n.ctx, ast.Store) and n.lineno < block.lineno}
    later = [node for node in names if node.lineno > (block.end_lineno or 0) and node.id in hidden]
    first_uses: dict[str, ast.Name] = {}
    for node in sorted(later, key=lambda each: (each.lineno, isinstance(each.ctx, ast.Store))):
        first_uses.setdefault(node.id, node)
    return [name for name, node in first_uses.items() if isinstance(node.ctx, ast.Load)]


def _output_call(block: ast.With) -> ast.Call | None:
    last = getattr(block.body[-1], "value", None)
    return last if isinstance(last, ast.Call) and ast.unparse(last.func) == "R.output" else None


def _outputs(block: ast.With) -> list[str]:
    call = _output_call(block)
    return list(map(ast.unparse, call.args)) if call else []


def _output(block: ast.With, names: Sequence[str]) -> Edit:
    if call := _output_call(block):
        return after(call.func, f"({', '.join(names)}, ", dropping="(")
    return after(block.body[-1], f"; R.output({', '.join(names)})")


def note_faults(namespace: dict[str, Any], found: Mapping[str, Sequence[str]], check: bool) -> None:
    """Keep what is wrong with each printed program, for `faults_of`.

    ``found`` has, by the program's name, the notes that its text called for. If there are none,
    and with ``check``, TVM is asked.
    """
    for name, notes in found.items():
        program = namespace.get(name)
        if faults := notes or (check and list(map(ill_formed, _tvms_objections(program)))):
            namespace.setdefault(_FAULTS, []).append((program, faults))


def faults_of(value: Any, namespace: Mapping[str, Any]) -> tuple[str, ...]:
    """A sentence for each fault of the printed program that ``value`` is, or is a function of."""
    for program, faults in namespace.get(_FAULTS, ()):
        functions = (function for _, function in definitions(program))
        if value is program or any(function.same_as(value) for function in functions):
            return tuple(faults)
    return ()


def _tvms_objections(program: Any) -> Iterator[str]:
    import tvm
    from tvm import relax

    checks = [relax.analysis.well_formed] if graph_ir(program) == "relax" else []
    if is_module(program) or class_name(program) == "PrimFunc":
        homes = (
            getattr(tvm, name).analysis for name in ("s_tir", "tirx", "tir") if hasattr(tvm, name)
        )
        checks += [
            each.verify_well_formed for each in homes if hasattr(each, "verify_well_formed")
        ][:1]
    for check in checks:
        with captured_stderr() as written:
            try:
                # TVM 0.19 logs Relax's faults, and later releases raise them.
                said = cause(Exception(written())) if check(program) is False else ""
            except Exception as error:
                said = cause(error, written())
        if said:
            # It is published under the picture, since it is what such a page is about.
            yield redacted(_FUNCTION_ADDRESS.sub("a function", _PREAMBLE.sub("", said)))
