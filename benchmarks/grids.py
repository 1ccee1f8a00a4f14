"""Build pages with a large layout and with a large product's accesses, cold, beside one operator.

python -m benchmarks.grids [--runs N]
"""

import argparse
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.models import IN_RELAX, ONE_RELAX, added_bytes
from benchmarks.sites import Site, directive, verdict

_LAYOUTS = "from tvm.tirx.layout import ComposeLayout, S, TileLayout, laneid, warpid\n"
ACCUMULATOR = "TileLayout(S[(8, 2, 8, 32, 4, 2) : (1 @ warpid, 2, 4 @ laneid, 4, 1 @ laneid, 1)])"
SWIZZLED = "ComposeLayout(3, 3, 3, TileLayout(S[(128, 4, 64) : (64, 8192, 1)]))"
_PRODUCT = """\
import tvm
from tvm import te
A, B = (te.placeholder((1024, 1024), name=name) for name in "AB")
k = te.reduce_axis((0, 1024), name="k")
C = te.compute((1024, 1024), lambda i, j: te.sum(A[i, k] * B[k, j], axis=k), name="C")
sch = tvm.s_tir.Schedule(te.create_prim_func([A, B, C]))
i, j, k = sch.get_loops("C")
"""
FOR_CPU = """\
i_0, i_1 = sch.split(i, [None, 32])
j_0, j_1 = sch.split(j, [None, 32])
k_0, k_1 = sch.split(k, [None, 4])
sch.reorder(i_0, j_0, k_0, i_1, j_1, k_1)
sch"""
FOR_GPU = """\
i_0, i_1, i_2 = sch.split(i, [None, 16, 8])
j_0, j_1, j_2 = sch.split(j, [None, 16, 8])
k_0, k_1 = sch.split(k, [None, 8])
sch.reorder(i_0, j_0, i_1, j_1, k_0, k_1, i_2, j_2)
sch.reverse_compute_at(sch.cache_write("C", 0, "local"), j_1)
sch.bind(i_0, "blockIdx.y")
sch.bind(j_0, "blockIdx.x")
sch.bind(i_1, "threadIdx.y")
sch.bind(j_1, "threadIdx.x")
for operand in (0, 1):
    copy = sch.cache_read("C", operand, "shared")
    sch.compute_at(copy, k_0)
    _, y, x = sch.split(sch.fuse(*sch.get_loops(copy)[-2:]), [None, 16, 16])
    sch.bind(y, "threadIdx.y")
    sch.bind(x, "threadIdx.x")
sch"""
BASELINE = "one operator"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    pages = {
        BASELINE: directive(ONE_RELAX),
        "128×256 accumulator": directive(_LAYOUTS + ACCUMULATOR, ":shapes: 128x256"),
        "128×256 swizzle": directive(_LAYOUTS + SWIZZLED, ":shapes: 128x256", ":dtype: float16"),
        "1024³ product, CPU tiles": directive(_PRODUCT + FOR_CPU, ":view: access"),
        "1024³ product, GPU tiles": directive(_PRODUCT + FOR_GPU, ":view: access"),
    }
    with TemporaryDirectory() as name:
        sites = {
            case: Site(Path(name, str(number)), IN_RELAX, [page, ""])
            for number, (case, page) in enumerate(pages.items())
        }
        rounds = [{case: site.cold().seconds for case, site in sites.items()} for _ in range(runs)]
        added = {case: sum(added_bytes(site)) for case, site in sites.items()}
    seconds = {case: median(each[case] for each in rounds) for case in sites}
    for case, figure in seconds.items():
        print(f"{case:28}{figure:8.2f} s")
    print()
    for case in (each for each in sites if each != BASELINE):
        verdict(f"{case} / {BASELINE}", seconds[case] / seconds[BASELINE], "at most", 1.3)
        verdict(f"{case} adds to its page", added[case] / 1000, "at most", 150, "kB")


if __name__ == "__main__":
    main()
