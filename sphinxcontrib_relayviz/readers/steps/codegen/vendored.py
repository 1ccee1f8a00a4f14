"""Run a vendor's own compiler on one of its kernels."""

from typing import Any

from ...common.vendor import vendor
from ..instruments import watching
from .building import Build, stage_of
from .history import earlier_forms, kernels_of


def build_with_vendor(name: str, kernel: Any, target: Any) -> Build:
    """The vendor's build, from the latest form of the kernel that it can start from.

    It cannot start halfway. So if the author's passes have begun to lower the kernel, its source
    is given only if the build goes through that same form.
    """
    start = next(filter(vendor().is_unlowered, [kernel, *earlier_forms(kernel)]), None)
    if start is None:
        raise ValueError(
            "it is partly lowered, and its compiler cannot start from there. Draw the kernel as "
            "it was written, and name the lowering passes with passes"
        )
    stages = _Stages({name: start})
    with watching(stages):
        source = vendor().source(start.with_attr("global_symbol", name), target)
    build = Build(source, stages.kernels, [])
    if stage_of(kernel, name, build) is None:
        raise ValueError(
            "the passes have made a form that its own compiler does not go through, so that "
            "cannot finish it. Run them in the compiler's order, and leave out none that changes it"
        )
    return build


class _Stages:
    """Keeps the kernels that a build starts with, and those after each of its passes."""

    def __init__(self, first: dict[str, Any]) -> None:
        self.kernels = [first]

    def before(self, name: str, module: Any) -> None:
        pass

    def after(self, name: str, module: Any) -> None:
        self.kernels.append(kernels_of(module))
