"""Run TVM's own build on one kernel, from its start or from where the author's passes stopped."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ....private.tvm import ffi
from ...common.objects import class_name, text
from ...tir.syntax import ir
from .forms import attribute, is_unlowered, needs_tirx_pipeline
from .history import Host, earlier_forms, kernels_of

#: What TVM calls the passes that only hold the others.
_PIPELINES = frozenset({"sequential", "_pipeline"})
#: LLVM's notes for debuggers and for alias analysis. They hold memory addresses.
_LLVM_METADATA = re.compile(
    r"^(?:!.*|\s*#dbg_.*|.*@llvm\.dbg\..*)\n|,? ![a-z][\w.]* !\d+", re.MULTILINE
)

#: Whether to leave out a pass of the build, given its position and its name.
Skip = Callable[[int, str], bool]


class Build(NamedTuple):
    source: str
    #: The kernels that the build started with, then those after each of its passes.
    stages: list[dict[str, Any]]
    #: The names of those passes.
    passes: list[str]

    def kernel_names(self) -> set[str]:
        """Those that it was given, and those that it split off for the device."""
        return {name for stage in self.stages for name in stage}


def module_of(name: str, kernel: Any, kernels: Mapping[str, Any]) -> Any:
    """A module that exports one kernel, with those of ``kernels`` that it calls."""
    import tvm

    is_exported = attribute(kernel, "global_symbol") is not None
    module = tvm.IRModule(
        {name: kernel if is_exported else kernel.with_attr("global_symbol", name)}
    )
    pending, seen = [kernel], {name}
    while pending:
        roots = [each for stmt in ir.statements(pending.pop().body) for each in ir.operands(stmt)]
        for call in (each for each in ir.expressions(*roots) if ir.kind(each) == "Call"):
            called = ir.called(call)
            if class_name(call.op) == "GlobalVar" and called in kernels and called not in seen:
                seen.add(called)
                module[call.op] = kernels[called]
                pending.append(kernels[called])
    return module


def build(module: Any, target: Any, is_tirx: bool, skip: Skip = lambda at, name: False) -> Build:
    """``tvm.build``, without the passes that ``skip`` says were run already."""
    import tvm

    stages, passes = [kernels_of(module)], list[str]()
    depth = 0

    @tvm.instrument.pass_instrument
    class Guide:
        def should_run(self, module: Any, info: Any) -> bool:
            if depth or (name := text(info.name)) in _PIPELINES:
                return True
            passes.append(name.rpartition(".")[2])
            return not skip(len(passes) - 1, passes[-1])

        def run_before_pass(self, module: Any, info: Any) -> None:
            nonlocal depth
            depth += text(info.name) not in _PIPELINES

        def run_after_pass(self, module: Any, info: Any) -> None:
            nonlocal depth
            if text(info.name) not in _PIPELINES:
                depth -= 1
                if not depth:
                    stages.append(kernels_of(module))

    current = tvm.transform.PassContext.current()
    settings = {
        "config": dict(current.config.items()),
        "disabled_pass": list(current.disabled_pass),
    }
    with tvm.transform.PassContext(current.opt_level, instruments=[Guide()], **settings):
        built = tvm.build(module, target=target, **({"pipeline": "tirx"} if is_tirx else {}))
    return Build(_source(built), stages, passes)


def build_lowered(module: Any, target: Any) -> Build:
    """The second half of a build on TVM 0.19, for what ``tvm.lower`` has made."""
    is_bound = False

    def is_lowering(_: int, name: str) -> bool:
        nonlocal is_bound
        is_bound = is_bound or name == "BindTarget"
        return not is_bound

    return build(module, target, False, is_lowering)


def finish_build(name: str, kernels: Mapping[str, Any], target: Any) -> Build:
    """The rest of TVM's build, for a kernel that has `earlier_forms`.

    The kernel is built as it was before lowering began. The stage of that build which equals the
    latest form of the kernel is where the author's passes stopped, or went their own way.
    """
    forms = [kernels[name], *earlier_forms(kernels[name])]
    whole, is_tirx = _build_from_the_start(name, forms, kernels, target)
    done = next((at for form in forms if (at := stage_of(form, name, whole)) is not None), 0)
    stage = whole.stages[done]
    if lacking := {each for at in whole.stages[: done + 1] for each in at} - kernels.keys():
        raise ValueError(f"it launches {min(lacking)}, which is no longer in the module")

    def resumed() -> Build:
        ours = {each: _with_attributes_of(kernels[each], stage[each]) for each in stage}
        module = module_of(name, ours[name], ours)
        for each in ours.keys() - kernels_of(module).keys():
            module[each] = ours[each]
        # Filter parts the host from the device. Without it, each would get the other's passes too.
        return build(module, target, is_tirx, lambda at, name: at < done and name != "Filter")

    if not is_unlowered(stage[name]):
        return whole._replace(source=resumed().source)
    # What is left of the build expects blocks, and may ruin a kernel that has lost them.
    try:
        is_same = resumed().source == whole.source
    except Exception:
        is_same = False
    if not is_same:
        raise ValueError(
            f"it was lowered without {_next_change(name, whole, done)}, or in another order than "
            "TVM's own, so TVM's build cannot finish it. Run the passes in TVM's order, or stop "
            "before they remove its blocks"
        )
    return whole


def finish_device_build(name: str, kernel: Any, host: Host, target: Any) -> Build:
    """Generate code for a device kernel whose host function is no longer in the module."""
    whole, _ = _build_from_the_start(
        host.name, [host.kernel, *earlier_forms(host.kernel)], {}, target
    )
    if stage_of(kernel, name, whole) is None:
        raise ValueError(
            f"TVM's build cannot go on without its host, {host.name}, and does not itself go "
            "through this form of it. Keep the host in the module"
        )
    return whole


def _build_from_the_start(
    name: str, forms: list[Any], kernels: Mapping[str, Any], target: Any
) -> tuple[Build, bool]:
    """TVM's build of a kernel as it was before lowering, and whether that is TIRx's pipeline.

    ``forms`` are the kernel's, the latest first.
    """
    start = next(filter(is_unlowered, forms), forms[-1])
    if (own_target := (forms[0].attrs or {}).get("target")) and own_target.host:
        start = start.with_attr("target", own_target)
    is_tirx = needs_tirx_pipeline(start)
    return build(module_of(name, start, kernels), target, is_tirx), is_tirx


def stage_of(kernel: Any, name: str, whole: Build) -> int | None:
    """How many passes of the build it takes to make this kernel. None if it never does."""
    bare = _without_attributes(kernel)
    for at, stage in enumerate(whole.stages):
        if name in stage and ffi().alike(bare, _without_attributes(stage[name])):
            return at
    return None


def _next_change(name: str, whole: Build, done: int) -> str:
    """The first pass that changes the kernel after so many are done."""
    kernel = _without_attributes(whole.stages[done][name])
    later = zip(whole.passes[done:], whole.stages[done + 1 :], strict=True)
    return next(
        each for each, at in later if not ffi().equal(kernel, _without_attributes(at[name]))
    )


def _without_attributes(kernel: Any) -> Any:
    for key in list(kernel.attrs.keys()) if kernel.attrs else ():
        kernel = kernel.without_attr(key)
    return kernel


def _with_attributes_of(kernel: Any, other: Any) -> Any:
    """The author may have left out the passes that only set attributes, such as the target."""
    for key, value in other.attrs.items() if other.attrs else ():
        kernel = kernel.with_attr(key, value)
    return kernel


def _source(built: Any) -> str:
    """That of the device's code, or of the host's where there is no device."""
    if hasattr(type(built), "inspect_source"):
        sources = [each.inspect_source() for each in list(built.imports) or [built]]
    else:
        sources = [each.get_source() for each in built.imported_modules or [built]]
    source = "\n".join(map(text, sources))
    return _LLVM_METADATA.sub("", source) if source.startswith("; ModuleID") else source
