"""The source that TVM generates for each kernel of a program. No device is needed."""

import re
from collections import defaultdict
from dataclasses import replace
from importlib import import_module
from typing import Any

from ...errors import RelayvizError
from ...graph import GeneratedCode
from ..common.faults import cause
from ..common.modules import definitions, graph_ir, shallow_copy
from ..common.objects import class_name, function_attributes, text
from ..common.quiet import captured_stderr
from ..te import reader as te
from ..te.text import lowered
from ..tir.syntax import ir
from .passes import prepared

#: Pygments' lexer for each kind of target.
_LANGUAGES = {
    **dict.fromkeys(("c", "opencl"), "c"),
    **dict.fromkeys(("llvm", "rocm", "nvptx", "hexagon"), "llvm"),
    "cuda": "cuda",
    "metal": "cpp",
    "webgpu": "wgsl",
}
#: LLVM's notes for debuggers and for alias analysis. They hold memory addresses.
_LLVM_METADATA = re.compile(
    r"^(?:!.*|\s*#dbg_.*|.*@llvm\.dbg\..*)\n|,? ![a-z][\w.]* !\d+", re.MULTILINE
)
_DEFAULT_SCHEDULE = "No loop was bound to a thread, so DLight's fallback rule scheduled it."
_CUDA_PARTS = re.compile(
    rf"(?P<remark>(?:// {re.escape(_DEFAULT_SCHEDULE)}\n)?)"
    r'(?P<preamble>.+?)^(?P<kernel>extern "C" __global__ .*)',
    re.DOTALL | re.MULTILINE,
)


class CodegenError(RelayvizError):
    """A name that is no target, or a program that TVM cannot compile."""

    def __init__(self, message: str, remedy: str = "") -> None:
        super().__init__(message, remedy=remedy, option="codegen")


def find_target(name: str) -> Any:
    """None for a target that this TVM knows, but was built without."""
    import tvm

    with captured_stderr():
        try:
            target = tvm.target.Target(name)
        except Exception as error:
            reason = cause(error).rstrip(".")
            raise CodegenError(f"{name!r} is not a target: {reason}", _offer()) from None
    return target if _has_generator(text(target.kind.name)) else None


def generate(program: Any, target: Any) -> tuple[GeneratedCode, ...]:
    with captured_stderr() as written:
        try:
            kernels = _kernels(program, target)
        except RelayvizError as error:
            raise CodegenError(str(error)) from None
        except Exception as error:
            raise CodegenError(f"cannot lower the program: {cause(error, written())}") from None
        generated = []
        for name in kernels:
            if _attribute(kernels[name], "is_host_func"):
                continue
            try:
                generated.append(_generate(name, kernels, target))
            except Exception as error:
                reason = cause(error, written())
                raise CodegenError(
                    f"cannot compile {name} for {target.kind.name}: {reason}"
                ) from None
    if not generated:
        raise CodegenError("the program has no kernels to generate code for")
    return _preambles_last(generated)


def _preambles_last(kernels: list[GeneratedCode]) -> tuple[GeneratedCode, ...]:
    """CUDA's headers would hide each kernel below them. Give each distinct set once, at the end."""
    users: dict[str, list[str]] = defaultdict(list)
    bodies = []
    for kernel in kernels:
        if kernel.language == "cuda" and (found := _CUDA_PARTS.fullmatch(kernel.text)):
            users[found["preamble"].strip("\n") + "\n"].append(kernel.name)
            kernel = replace(kernel, text=found["remark"] + found["kernel"])
        bodies.append(kernel)
    for source, names in users.items():
        name = "preamble" if len(users) == 1 else f"preamble of {', '.join(names)}"
        bodies.append(GeneratedCode(name, "cuda", source))
    return tuple(bodies)


def _has_generator(kind: str) -> bool:
    import tvm

    return tvm.get_global_func(f"target.build.{kind}", allow_missing=True) is not None


def _offer() -> str:
    kinds = ", ".join(filter(_has_generator, ("c", "llvm", "cuda", "opencl", "metal", "webgpu")))
    return f"This TVM has: {kinds}."


def _attribute(function: Any, name: str) -> Any:
    """The namespace of TIR's attributes differs from release to release."""
    found = function_attributes(function)
    return next((value for key, value in found.items() if key.rpartition(".")[2] == name), None)


def _kernels(program: Any, target: Any) -> dict[str, Any]:
    """The TIR functions by name. Graph operators that are left are lowered as a build would."""
    module = lowered(program) if te.accepts(program) else prepared(program)
    if graph_ir(module) == "relay":
        module = _lowered_relay(module, target)
    elif graph_ir(module) == "relax":
        from tvm import relax

        with target:
            module = relax.transform.LegalizeOps()(module)
    return {name: each for name, each in definitions(module) if class_name(each) == "PrimFunc"}


def _lowered_relay(module: Any, target: Any) -> Any:
    """The module with its operators fused, scheduled and lowered, as for a build."""
    import tvm
    from tvm import autotvm, relay

    # C has no vectors, which Relay's schedules ask for.
    config = {"tir.disable_vectorize": target.kind.name == "c"}
    # Outside of any tuning context, TVM would download its tuning logs.
    with autotvm.apply_history_best([]), tvm.transform.PassContext(opt_level=3, config=config):
        return relay.vm.VMCompiler().optimize(shallow_copy(module), target)[0]


def _generate(name: str, kernels: dict[str, Any], target: Any) -> GeneratedCode:
    import tvm

    kernel, kind = kernels[name], text(target.kind.name)
    # A helper that it calls is compiled with it.
    module = tvm.IRModule({name: kernel.with_attr("global_symbol", name)})
    for variable in _callees(kernel, kernels):
        module[variable] = kernels[text(variable.name_hint)]
    is_threaded = any(map(_is_threaded, ir.statements(kernel.body)))
    if is_threaded and "cpu" in target.keys:
        raise ValueError("its loops are bound to a GPU's threads")
    if is_unbound := "gpu" in target.keys and not is_threaded:
        dlight = import_module("tvm.s_tir.dlight" if hasattr(tvm, "s_tir") else "tvm.dlight")
        with target:
            module = dlight.ApplyDefaultSchedule(dlight.gpu.Fallback())(module)
    kinds = set(map(ir.kind, ir.statements(kernel.body)))
    is_tirx = bool(kinds & {"ScopeIdDefStmt", "TilePrimitiveCall"})
    built = tvm.build(module, target=target, **({"pipeline": "tirx"} if is_tirx else {}))
    is_new = hasattr(type(built), "inspect_source")
    devices = list(built.imports if is_new else built.imported_modules)
    sources = (
        each.inspect_source() if is_new else each.get_source() for each in devices or [built]
    )
    source, language = "\n".join(map(text, sources)), _LANGUAGES.get(kind, "text")
    if language == "llvm":
        source = _LLVM_METADATA.sub("", source)
    if is_unbound:
        source = f"{';' if language == 'llvm' else '//'} {_DEFAULT_SCHEDULE}\n{source}"
    return GeneratedCode(name, language, source.strip("\n") + "\n")


def _is_threaded(stmt: Any) -> bool:
    if ir.kind(stmt) == "For":
        return stmt.thread_binding is not None and "Idx" in str(stmt.thread_binding.thread_tag)
    is_launch = ir.is_thread_launch(stmt) and stmt.attr_key == "thread_extent"
    return is_launch or ir.kind(stmt) == "ScopeIdDefStmt"


def _callees(kernel: Any, kernels: dict[str, Any]) -> list[Any]:
    """The global variables of the kernels that a kernel calls, and of those that they call."""
    found: dict[str, Any] = {}
    pending = [kernel]
    while pending:
        roots = [each for stmt in ir.statements(pending.pop().body) for each in ir.operands(stmt)]
        for call in (each for each in ir.expressions(*roots) if ir.kind(each) == "Call"):
            name = ir.called(call)
            if class_name(call.op) == "GlobalVar" and name in kernels and name not in found:
                found[name] = call.op
                pending.append(kernels[name])
    return list(found.values())
