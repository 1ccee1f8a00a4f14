"""The kernels that TVM's build makes of a whole program."""

from contextlib import suppress
from typing import Any, NamedTuple

from ...common.modules import graph_ir, shallow_copy
from ...te import reader as te
from ...te.text import lowered
from ..passes import prepared
from .forms import is_unlowered
from .history import earlier_forms, kernels_of

#: These end Relax's pipeline. They make no kernel for the device, and cannot run twice.
_MEMORY_AND_SHAPE_PASSES = (
    "StaticPlanBlockMemory",
    "RewriteCUDAGraph",
    "LowerAllocTensor",
    "KillAfterLastUse",
    "LowerRuntimeBuiltin",
    "ComputePrimValue",
    "VMShapeLower",
)


class Kernels(NamedTuple):
    by_name: dict[str, Any]
    #: Whether they have been through ``tvm.lower``, the first half of a build on TVM 0.19.
    are_lowered: bool = False


def kernels_to_build(program: Any, target: Any) -> Kernels:
    """The program's own kernels, and those that a build would make of its graph operators."""
    if te.accepts(program):
        kernels = kernels_of(lowered(program))
        return Kernels(kernels, not any(map(is_unlowered, kernels.values())))
    module = prepared(program)
    if graph_ir(module) == "relay":
        return Kernels(kernels_of(_lowered_relay(module, target)), are_lowered=True)
    if graph_ir(module) == "relax":
        module = _lowered_relax(module, target)
    return Kernels(kernels_of(module))


def _lowered_relay(module: Any, target: Any) -> Any:
    """The module with its operators fused, scheduled and lowered, as by ``relay.vm.compile``."""
    import tvm
    from tvm import autotvm, relay

    # C has no vectors, which Relay's schedules ask for.
    config = {"tir.disable_vectorize": target.kind.name == "c"}
    # Outside of any tuning context, TVM would download its tuning logs.
    with autotvm.apply_history_best([]), tvm.transform.PassContext(opt_level=3, config=config):
        return relay.vm.VMCompiler().optimize(shallow_copy(module), target)[0]


def _lowered_relax(module: Any, target: Any) -> Any:
    """The module after the pipeline that ``relax.build`` chooses for the target."""
    import tvm
    from tvm import relax

    if any(earlier_forms(each) and not is_unlowered(each) for each in kernels_of(module).values()):
        # Fusion and DLight need blocks, and the author's passes have removed those.
        pipeline = relax.transform.LegalizeOps()
    else:
        pipeline = _default_pipeline(target)
    config = dict(tvm.transform.PassContext.current().config.items())
    with target, tvm.transform.PassContext(disabled_pass=_MEMORY_AND_SHAPE_PASSES, config=config):
        return pipeline(shallow_copy(module))


def _default_pipeline(target: Any) -> Any:
    """Since TVM 0.25, a build for a GPU fuses and schedules, if that GPU has such a pipeline."""
    from tvm import relax

    if "gpu" in target.keys and hasattr(relax, "get_default_pipeline"):
        with suppress(ValueError, AttributeError):
            return relax.get_default_pipeline(target)
    return relax.get_pipeline("default_build")
