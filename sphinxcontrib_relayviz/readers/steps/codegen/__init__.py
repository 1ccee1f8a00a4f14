"""The source that TVM generates for each kernel of a program. No device is needed."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib import import_module
from math import prod
from typing import Any

from ....errors import RelayvizError
from ....graph import GeneratedCode
from ...common.faults import cause
from ...common.objects import text
from ...common.quiet import captured_stderr
from ...common.vendor import vendor
from ...tir.syntax import ir
from .building import Build, build, build_lowered, finish_build, finish_device_build, module_of
from .forms import attribute, is_threaded, is_unlowered, needs_tirx_pipeline
from .history import earlier_forms, host_of, keeping_history
from .programs import Kernels, kernels_to_build
from .vendored import build_with_vendor

__all__ = ["CodegenError", "find_target", "generate", "keeping_history"]

#: Pygments' lexer for each kind of target.
_LANGUAGES = {
    **dict.fromkeys(("c", "opencl"), "c"),
    "hip": "cuda",
    **dict.fromkeys(("llvm", "rocm", "nvptx", "hexagon"), "llvm"),
    "cuda": "cuda",
    "metal": "cpp",
    "webgpu": "wgsl",
}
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
    # A vendor has generators of its own, and its compiler says if this is not among them.
    return target if vendor().package or _has_generator(text(target.kind.name)) else None


def generate(program: Any, target: Any) -> tuple[GeneratedCode, ...]:
    """The source of each kernel, as TVM's own build of the program gives it.

    Call it inside the `keeping_history` in which any lowering passes were run.
    """
    with captured_stderr() as written:
        try:
            kernels = kernels_to_build(program, target)
        except RelayvizError as error:
            raise CodegenError(str(error)) from None
        except Exception as error:
            raise CodegenError(f"cannot lower the program: {cause(error, written())}") from None
        with _as_part_of(kernels):
            generated = list(_sources(kernels, target, written))
    if not generated:
        raise CodegenError("the program has no kernels to generate code for")
    return _preambles_last(generated)


def _as_part_of(kernels: Kernels) -> Any:
    """A pass context in which a kernel that is built alone comes out as it would among the others.

    TVM adds an entry point to a module that exports only one kernel.
    """
    import tvm

    exported = [each for each in kernels.by_name.values() if attribute(each, "global_symbol")]
    disabled = ["tir.AnnotateEntryFunc", "tirx.AnnotateEntryFunc"] if len(exported) > 1 else []
    config = dict(tvm.transform.PassContext.current().config.items())
    return tvm.transform.PassContext(disabled_pass=disabled, config=config)


def _sources(kernels: Kernels, target: Any, written: Callable[[], str]) -> Iterator[GeneratedCode]:
    """``written`` gives what TVM has logged, which may hold the cause of a failure."""
    kind, split_off = text(target.kind.name), set[str]()
    for name in _hosts_first(kernels.by_name):
        if name in split_off:
            continue
        try:
            result = _build(name, kernels, target)
        except Exception as error:
            reason = cause(error, written())
            raise CodegenError(f"cannot compile {name} for {kind}: {reason}") from None
        split_off |= result.kernel_names() - result.stages[0].keys()
        source, sizes = result.source.strip("\n") + "\n", _buffer_sizes(kernels.by_name[name])
        yield GeneratedCode(name, _LANGUAGES.get(kind, "text"), source, sizes)


def _buffer_sizes(kernel: Any) -> tuple[int, ...]:
    """As ``GeneratedCode.buffer_sizes``."""
    buffers = filter(ir.is_buffer, ir.parameters(kernel))
    return tuple(prod(ir.integer(size) or 1 for size in buffer.shape) for buffer in buffers)


def _hosts_first(kernels: dict[str, Any]) -> list[str]:
    """The names of the kernels to show, each before any that was split off from it."""
    names = [name for name, each in kernels.items() if not attribute(each, "is_host_func")]
    return sorted(
        names, key=lambda name: (bool(host_of(kernels[name])), not earlier_forms(kernels[name]))
    )


def _build(name: str, kernels: Kernels, target: Any) -> Build:
    kernel = kernels.by_name[name]
    forms = [kernel] if is_unlowered(kernel) else [kernel, *earlier_forms(kernel)]
    _refuse_another_target(forms, target)
    if any(map(vendor().owns, forms)):
        return build_with_vendor(name, kernel, target)
    if is_threaded(kernel) and "cpu" in target.keys:
        raise ValueError("its loops are bound to a GPU's threads")
    module = module_of(name, kernel, kernels.by_name)
    if kernels.are_lowered:
        return build_lowered(module, target)
    if host := host_of(kernel):
        return finish_device_build(name, kernel, host, target)
    if len(forms) > 1:
        return finish_build(name, kernels.by_name, target)
    if attribute(kernel, "calling_conv"):
        raise ValueError(
            "it has been given its calling convention, and TVM cannot build it again. Draw the "
            "module from before its lowering, and name the lowering passes with passes"
        )
    if "gpu" in target.keys and not is_threaded(kernel):
        return _build_with_fallback_schedule(module, target)
    return build(module, target, needs_tirx_pipeline(kernel))


def _refuse_another_target(forms: list[Any], target: Any) -> None:
    """``forms`` are a kernel's, the latest first. The earliest target is the device's."""
    own = [each.attrs["target"] for each in forms if each.attrs and "target" in each.attrs]
    if own and (kind := text(own[-1].kind.name)) != text(target.kind.name):
        raise ValueError(
            f"its own target attribute is {kind}, and TVM builds it for that whatever it is "
            f"asked. Ask for {kind}, or remove the attribute"
        )


def _build_with_fallback_schedule(module: Any, target: Any) -> Build:
    """TVM refuses a kernel for a GPU that binds no thread. The source says what was done."""
    import tvm

    dlight = import_module("tvm.s_tir.dlight" if hasattr(tvm, "s_tir") else "tvm.dlight")
    with target:
        module = dlight.ApplyDefaultSchedule(dlight.gpu.Fallback())(module)
    result = build(module, target, is_tirx=False)
    comment = ";" if _LANGUAGES.get(text(target.kind.name)) == "llvm" else "//"
    return result._replace(source=f"{comment} {_DEFAULT_SCHEDULE}\n{result.source}")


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
