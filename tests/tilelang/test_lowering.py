"""TileLang's passes by name, and the code that it generates."""

import itertools
import json

import pytest
import tilelang
from tilelang import tvm
from tilelang.cuda.pipeline import CUDAPassPipelineBodyPrologue

from sphinxcontrib_relayviz.errors import RelayvizError
from sphinxcontrib_relayviz.readers.series import label_passes, read_series, resolve_passes
from tests.tilelang import kernels
from tests.tilelang.test_kernels import cost, edges, uses
from tests.views.grids.drawing import drawn, owner, redrawn

AMPERE = json.dumps({"kind": "cuda", "arch": "sm_80"})
LAUNCH = f"BindTarget(tvm.target.Target({AMPERE})), MaterializeKernelLaunch"


def series(kernel, passes="", **options):
    return read_series(kernel, passes=resolve_passes(passes, {}, kernel), **options)


def code(steps):
    """The lines of the generated source. We move its headers to the end."""
    return sorted(filter(None, "".join(each.text for each in steps[-1].generated).split("\n")))


def lowered_by_tilelang(kernel, **settings):
    with tvm.transform.PassContext(3, config=settings), tvm.target.Target(AMPERE) as target:
        return sorted(filter(None, tilelang.lower(kernel, target=target).kernel_source.split("\n")))


@pytest.mark.parametrize("arch", ["sm_80", "sm_90a"])
def test_lowering_keeps_the_count_and_the_directions(arch):
    """It unrolls the pipeline for one GPU, and gives copies to warps of their own for the other."""
    target = tvm.target.Target({"kind": "cuda", "arch": arch}, host="c")

    def prologue(module):
        with target:
            return CUDAPassPipelineBodyPrologue(module, target)

    steps = read_series(kernels.product(), passes=label_passes(prologue), inner_passes=True)
    lowering = [step.label for step in steps].index("tl.LowerTileOp")
    assert all(cost(step.graph) == (256 * 192 * 128, set()) for step in steps[:lowering])
    for step in steps:
        assert uses(step.graph) == {"A": "read", "B": "read", "C": "write"}
        assert {"left", "right"} <= {source for source, _ in edges(step.graph)}
    assert all(cost(step.graph)[1] for step in steps[lowering:])


def test_its_passes_overrule_those_of_tvm_only_for_its_own_kernels():
    (own,) = resolve_passes("Simplify", {}, kernels.product())
    tensor = tvm.te.compute((4,), lambda i: i)
    (stock,) = resolve_passes("Simplify", {}, tvm.te.create_prim_func([tensor]))
    assert (own.run.info.name, stock.run.info.name) == ("tl.Simplify", "tirx.Simplify")


def test_layouts_are_unknown_until_they_are_inferred():
    assert (
        "total, left, right."
        in drawn(kernels.one_warp_product(), view="layout").text().splitlines()[-1]
    )
    passes = resolve_passes(f"{LAUNCH}, LayoutInference", {}, kernels.one_warp_product())
    found = redrawn(
        read_series(kernels.one_warp_product(), passes=passes, indexing=True), view="layout"
    )
    owners = found.owners("total", step=3)
    # PTX's mma gives each lane two neighbours in a row, and four lanes to each of eight rows.
    for row, column in itertools.product(range(8), repeat=2):
        assert owners[row, column] == {owner(thread=row * 4 + column // 2, m=column % 2)}


def test_the_code_is_what_tilelang_generates():
    expected = lowered_by_tilelang(kernels.one_warp_product())
    assert code(series(kernels.one_warp_product(), codegen=AMPERE)) == expected
    assert (
        code(series(kernels.one_warp_product(), f"{LAUNCH}, PipelinePlanning", codegen=AMPERE))
        == expected
    )
    settings = {"tl.disable_thread_storage_sync": True}
    configured = code(
        series(tilelang.jit(pass_configs=settings)(kernels.one_warp_product), codegen=AMPERE)
    )
    assert configured == lowered_by_tilelang(kernels.one_warp_product(), **settings) != expected


def test_passes_that_its_compiler_would_not_run_are_refused():
    with pytest.raises(RelayvizError, match="a form that its own compiler does not go through"):
        series(kernels.one_warp_product(), f"{LAUNCH}, LayoutInference", codegen=AMPERE)
