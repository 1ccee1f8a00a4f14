"""Find the passes that an author names, and run them."""

import ast
import builtins
import difflib
import importlib
import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from .. import is_drawable, read, unwrap
from ..common.faults import PassError, cause
from ..common.modules import graph_ir, is_module, shallow_copy
from ..common.objects import class_name, text
from ..common.quiet import captured_stderr
from ..common.vendor import vendor
from ..relay.inference import as_module, try_to_infer_types
from ..tir import reader as tir
from .traces import before_its_trace, is_trace

#: A Sequential skips the passes above the context's level. This is the highest that TVM's have.
_OPT_LEVEL = 4
#: Characters. A step's label is a button in the viewer, and several must fit on a line.
_LONGEST_LABEL = 32
_TIR_HOMES = ("tvm.s_tir.transform", "tvm.tirx.transform", "tvm.tir.transform")


class LabelledPass(NamedTuple):
    label: str
    #: A TVM pass, any function from module to module, or a schedule's trace.
    run: Any


def resolve_passes(text: str, namespace: Mapping[str, Any], value: Any) -> list[LabelledPass]:
    """The passes in a text such as ``FoldConstant, FuseOps(2)``, each labelled as it is written, or
    by its name alone if that is long.

    Names come from ``namespace``, else from the ``transform`` module of ``value``'s IR.
    """
    if not text.strip():
        return []
    source = f"[{text}\n]"
    try:
        listed = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError):
        listed = None
    if not isinstance(listed, ast.List):
        raise PassError(
            f"cannot read the passes {text.strip()!r}: write names or calls with commas between "
            "them, as in FoldConstant, FuseOps(2)"
        )
    scope = {**stock_names(_as_module(unwrap(value)[0])), **namespace}
    passes: list[LabelledPass] = []
    for item in listed.elts:
        label = _short_label(" ".join((ast.get_source_segment(source, item) or "").split()), item)
        found = _evaluate(item, label, scope)
        is_several = isinstance(found, list | tuple)
        passes += label_passes(found) if is_several else [LabelledPass(label, _made(found, label))]
    return passes


def _short_label(written: str, item: ast.expr) -> str:
    """``FuseOpsByPattern(…)`` for ``relax.transform.FuseOpsByPattern(patterns, annotate=True)``."""
    if len(written) <= _LONGEST_LABEL:
        return written
    call = item.body if isinstance(item, ast.Lambda) else item
    # In `Pass(2)(mod)`, the inner call names the pass.
    while isinstance(call, ast.Call) and isinstance(call.func, ast.Call):
        call = call.func
    named = call.func if isinstance(call, ast.Call) else call
    name = getattr(named, "attr", None) or getattr(named, "id", None)
    if name is None:
        return f"{written[: _LONGEST_LABEL - 1]}…"
    if not isinstance(call, ast.Call):
        return str(name)
    arguments = ", ".join(map(ast.unparse, [*call.args, *call.keywords]))
    fits = not arguments or len(name) + len(arguments) + 2 <= _LONGEST_LABEL
    return f"{name}({arguments if fits else '…'})"


def label_passes(passes: Any) -> list[LabelledPass]:
    """Label one pass object, or each of several, with its own name."""
    labelled = []
    for each in passes if isinstance(passes, list | tuple) else [] if passes is None else [passes]:
        if not isinstance(each, LabelledPass):
            made = _made(each, _name(each))
            each = LabelledPass(_name(made), made)
        labelled.append(each)
    return labelled


def starting_point(value: Any, passes: Sequence[LabelledPass], namespace: Mapping[str, Any]) -> Any:
    """What the passes are run on. For a schedule with its own trace, that is its original."""
    if passes and is_trace(passes[0].run):
        return before_its_trace(value, passes[0].run, namespace)
    return value


def prepared(program: Any) -> Any:
    """The program as a module. Relay's is typed, as most of its passes take that for granted."""
    module = _as_module(program)
    typed = try_to_infer_types(module) if graph_ir(module) == "relay" else None
    return module if typed is None else typed


def apply_pass(labelled: LabelledPass, module: Any) -> Any:
    """The module after the pass. The one given stays as it is."""
    from tvm import transform

    run = labelled.run
    level = _OPT_LEVEL
    if isinstance(run, transform.Pass):
        # A Sequential first runs the passes that this one requires.
        run, level = transform.Sequential([run]), max(level, run.info.opt_level)
    config = dict(transform.PassContext.current().config.items())
    with captured_stderr() as written:
        try:
            context = transform.PassContext(opt_level=level, config=config)
            with context, vendor().pass_context(module):
                result = run(shallow_copy(module))
        except Exception as error:
            reason = cause(error, written())
            raise PassError(f"the pass {labelled.label} failed: {reason}") from error
    result = unwrap(result)[0]
    if not is_module(result):
        raise PassError(f"the pass {labelled.label} returned {class_name(result)}, not an IRModule")
    return prepared(result)


def _as_module(program: Any) -> Any:
    if is_module(program):
        return program
    if graph_ir(program) == "relay":
        return as_module(program)
    if tir.accepts(program) and class_name(program) == "Schedule":
        return program.mod
    if class_name(program) in ("Function", "PrimFunc") and (
        graph_ir(program) or tir.accepts(program)
    ):
        import tvm

        return tvm.IRModule.from_expr(program)
    if not is_drawable(program):
        read(program)  # Says what can be drawn.
    raise PassError(f"passes need an IRModule or a function, not {class_name(program)}")


def stock_names(module: Any) -> dict[str, Any]:
    """The passes that TVM or a vendor has for the module's IR, and the packages that hold them."""
    import tvm

    names: dict[str, Any] = {"tvm": tvm}
    homes = list(_transform_modules(graph_ir(module)))
    if any(vendor().owns(function) for _, function in tir.named_functions(module)):
        homes += map(importlib.import_module, vendor().pass_modules)
        names[vendor().package] = importlib.import_module(vendor().package)
    for home in homes:
        names.update((name, each) for name, each in vars(home).items() if name[0].isupper())
    if ir := graph_ir(module):
        names[ir] = getattr(tvm, ir)
    return names


def _transform_modules(ir: str) -> Iterator[Any]:
    """Later ones overrule earlier ones. A Relax module holds TIR functions too."""
    homes = ["tvm.ir.transform", *(() if ir == "relay" else _TIR_HOMES)]
    for name in [*homes, f"tvm.{ir}.transform"] if ir else homes:
        with suppress(ImportError):
            yield importlib.import_module(name)


def _evaluate(item: ast.expr, label: str, scope: dict[str, Any]) -> Any:
    if isinstance(item, ast.Name) and item.id not in scope:
        raise PassError(f"no pass is named {item.id}{_suggestion(item.id, scope)}")
    try:
        return eval(compile(ast.Expression(item), "<passes>", "eval"), scope)
    except NameError as error:
        hint = _suggestion(error.name or "", {**vars(builtins), **scope})
        raise PassError(f"in the pass {label}: {error}{hint}") from None
    except AttributeError as error:
        hint = _suggestion(error.name or "", dict.fromkeys(dir(error.obj)))
        raise PassError(f"in the pass {label}: {error}{hint}") from None
    except Exception as error:
        raise PassError(f"cannot make the pass {label}: {cause(error)}") from error


def _suggestion(wrong: str, names: Mapping[str, Any]) -> str:
    by_lower = {name.lower(): name for name in sorted(names) if not name.startswith("_")}
    close = difflib.get_close_matches(wrong.lower(), by_lower, n=1)
    return f". Did you mean {by_lower[close[0]]}?" if close else ""


def _made(found: Any, label: str) -> Any:
    """A pass from what may be only its class or factory: `FoldConstant` for `FoldConstant()`."""
    from tvm import transform

    if not isinstance(found, transform.Pass) and callable(found) and _is_factory(found):
        try:
            found = found()
        except TypeError as error:
            raise PassError(f"the pass {label} needs arguments: {error}") from None
        except Exception as error:
            raise PassError(f"cannot make the pass {label}: {cause(error)}") from error
    if not callable(found) and not is_trace(found):
        raise PassError(f"{label} is not a pass: its type is {class_name(found)}")
    return found


def _is_factory(function: Any) -> bool:
    home = getattr(function, "__module__", None) or ""
    if inspect.isclass(function) or (home.startswith("tvm.") and "transform" in home.split(".")):
        return inspect.isclass(function) or inspect.isfunction(function)
    try:
        inspect.signature(function).bind()
    except (TypeError, ValueError):
        return False
    return True


def _name(each: Any) -> str:
    from tvm import transform

    if isinstance(each, transform.Pass):
        return text(each.info.name)
    if is_trace(each):
        return "trace"
    return repr(each) if isinstance(each, str) else getattr(each, "__name__", class_name(each))
