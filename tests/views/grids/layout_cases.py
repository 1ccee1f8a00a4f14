"""TIRx's layouts, against TVM's own `apply`."""

import itertools
import math
import random

import tvm
from tvm.tirx import layout
from tvm.tirx.layout import Axis, Iter, R, S, TileLayout, laneid, warpid

from sphinxcontrib_relayviz.errors import OptionError, RelayvizError
from tests.readers.cases import raises
from tests.readers.tir.tir_programs import tirx
from tests.views.grids.drawing import drawn, owner, redrawn, series_of

ROWS = TileLayout(S[(8, 64) : (64, 1)])
#: Two warps share a 4×8 tile, and two more hold a copy.
SPREAD = TileLayout(S[(4, 2, 2, 2) : (2 @ laneid, 1 @ warpid, 1 @ laneid, 1)] + R[2 : 2 @ warpid])


def swizzled(tile, *parameters):
    if hasattr(layout, "SwizzleLayout"):
        return layout.ComposeLayout(layout.SwizzleLayout(*parameters), tile)
    return layout.ComposeLayout(*parameters[:3], tile, *parameters[3:])


def applied(value, shape, replicas=()):
    """The places of each element: `apply` on plain numbers, and then each replica's strides."""
    found = {}
    for flat, index in enumerate(itertools.product(*map(range, shape))):
        base = {str(name): int(each) for name, each in value.apply(flat).items()}
        found[index] = set()
        for turns in itertools.product(*(range(extent) for extent, _, _ in replicas)):
            place = dict(base)
            for turn, (_, stride, axis) in zip(turns, replicas, strict=True):
                place[axis] = place.get(axis, 0) + turn * stride
            found[index].add(owner(**place))
    return found


def random_shape(size, choose):
    shape = []
    for _ in range(choose.randint(0, 2)):
        shape.append(choose.choice([each for each in range(1, size + 1) if size % each == 0]))
        size //= shape[-1]
    return [*shape, size]


def case_random_layouts_hold_each_element_where_apply_says():
    families = ["laneid", "warpid", "m"], ["tid_in_wg", "wgid", "m"], ["TLane", "TCol"], ["m"]
    for seed in range(24):
        choose = random.Random(seed)
        axes = families[seed % len(families)]
        shard, replicas = (
            [(choose.randint(1, 4), choose.randint(0, 9), choose.choice(axes)) for _ in range(n)]
            for n in (choose.randint(1, 4), choose.randint(0, 2))
        )
        offset = {Axis.get(choose.choice(axes)): choose.randint(1, 5)} if seed % 3 else {}
        value = TileLayout.from_iters(
            *([Iter(*e) for e in each] for each in (shard, replicas)), offset
        )
        shape = random_shape(math.prod(extent for extent, _, _ in shard), choose)
        found = drawn(value, shapes="x".join(map(str, shape)))
        assert found.owners() == applied(value, shape, replicas), (seed, value)


def case_random_swizzles_hold_each_element_where_apply_says():
    for seed in range(8):
        choose = random.Random(seed)
        rows, columns = choose.choice([4, 6, 8]), choose.choice([16, 32])
        tile = TileLayout(S[(rows, columns) : choose.choice([(columns + 8, 1), (1, rows)])])
        value = swizzled(tile, choose.randint(0, 3), choose.randint(1, 2), 2, bool(seed % 2))
        assert drawn(value).owners() == applied(value, (rows, columns)), value


def case_the_inverse_has_each_element_at_each_of_its_places():
    found = drawn(SPREAD, shapes="4x8")
    assert [tab.label for tab in found.drawing.steps[0].tabs] == ["Elements", "Inverse"]
    assert "4×8, over 8 lanes of 4 warps, 2 each, 2 replicas of each element" in found.text()
    panels = found.text(tab=1).split("warpid ")[1:]
    assert [each.split()[0] for each in panels] == ["0", "1", "2", "3"]
    # Lane 3 of the second warp, and of its replica, has row 1 and the last two columns.
    assert ["3 | 1,6 1,7" in each for each in panels] == [False, True, False, True]


def case_a_swizzle_spreads_a_column_over_the_banks():
    plain, spread = (drawn(each, dtype="float16") for each in (ROWS, swizzled(ROWS, 3, 3, 3)))
    assert "8 rows of a column at once has an 8-way bank conflict" in plain.text()
    assert "8 rows of a column at once has no bank conflict" in spread.text()
    # Row 1 starts at address 72, which is the fifth word of the second line.
    line = next(each for each in spread.text(tab=1).splitlines() if each.startswith("1 |"))
    assert line.split()[2:].index("1,0") == 8
    # Twice as wide, a row takes two lines, and the same swizzle no longer serves.
    assert "2-way bank conflict" in drawn(swizzled(ROWS, 3, 3, 3), dtype="float32").text()


def case_padding_a_row_removes_the_conflict():
    assert "32-way" in drawn(TileLayout(S[(32, 32) : (32, 1)])).text()
    assert "32 rows of a column at once has no" in drawn(TileLayout(S[(32, 32) : (33, 1)])).text()


def case_a_bare_swizzle_takes_any_multiple_of_its_period():
    value = swizzled(TileLayout(S[(64,)]), 2, 2, 2)
    value = getattr(value, "swizzle", value)
    assert drawn(value, shapes="8x16").owners() == applied(value, (8, 16))


def case_compare_marks_what_moved():
    before = TileLayout(S[(4, 4) : (1 @ laneid, 1)])
    found = drawn(TileLayout(S[(4, 4) : (1, 1 @ laneid)]), compare=before)
    assert found.having("data-changed") == {(i, j) for i in range(4) for j in range(4) if i != j}
    assert (found.tab().summary, found.tab().marks) == ("12 of 16 elements moved", {"changed": 12})
    same = drawn(TileLayout(S[(2, 2, 4) : (2 @ laneid, 1 @ laneid, 1)]), compare=before)
    assert (same.tab().summary, same.having("data-changed")) == ("No element moved", set())


def case_at_keeps_one_warp_or_one_slice():
    series = series_of(SPREAD)
    owners = redrawn(series, shapes="4x8", at="warpid=3").owners()
    assert set(owners) == {(i, j) for i in range(4) for j in range(4, 8)}
    assert owners[1, 7] == {owner(laneid=3, warpid=3, m=1)}
    assert set(redrawn(series, shapes="2x2x8", at="i0=1").owners()) == {
        (1, i, j) for i in range(2) for j in range(8)
    }


def case_wrong_names_and_shapes_are_told_the_right_ones():
    series = series_of(SPREAD)
    with raises(OptionError, "it has 36 elements, and this layout has 32. .* 4x8, 8x4, 2x16"):
        redrawn(series, shapes="6x6")
    assert redrawn(series, color_by="lane", at="warp=0, warpid=7").warnings == [
        "color-by 'lane' is no axis of this layout, which has laneid, warpid, m",
        "at 'warp' is no axis or dimension of this layout, which has laneid, warpid, m, i0, i1",
        "at warpid=7 holds nothing: warpid is from 0 to 3",
    ]
    with raises(OptionError, "needs a kernel"):
        redrawn(series, view="access")


def case_a_large_tile_has_no_cell_labels_but_a_close_up_and_a_larger_one_is_cropped():
    tile = TileLayout(S[(8, 2, 8, 32, 4, 2) : (1 @ warpid, 2, 4 @ laneid, 4, 1 @ laneid, 1)])
    found = drawn(tile)
    whole, corner = found.charts()
    assert found.hooks() == {} and whole.shapes.count("<text") < 100 and len(whole.shapes) < 40_000
    assert "L31:W0:r5" in corner.text
    cropped = drawn(TileLayout(S[(1024, 1024) : (1, 1024)])).text()
    assert "Cropped to [0:128, 0:256]: 128×256 of 1024×1024." in cropped


def case_a_slender_tile_is_cut_into_pieces_that_stand_side_by_side():
    value = TileLayout(S[(128, 2) : (1 @ Axis.get("tid_in_wg"), 1)])
    found = drawn(value)
    assert found.owners() == applied(value, (128, 2)) and found.charts()[0].height < 1100


def case_a_layout_that_tvm_cannot_apply_is_refused_with_its_reason():
    with raises(RelayvizError, "cannot draw this ComposeLayout: .*TVM cannot apply"):
        drawn(swizzled(SPREAD, 1, 1, 1))


def case_a_kernel_shows_the_layouts_of_its_buffers():
    body = """
        lane = T.lane_id([32])
        tile = T.alloc_buffer((4, 8), "float16", scope="local", layout=SPREAD)
        stage = T.alloc_buffer((8, 64), "float16", scope="shared", layout=SWIZZLED)
        row = lane // 4
        Y[row, 0] = X[row, 0]
    """
    names = {"SPREAD": SPREAD, "SWIZZLED": swizzled(ROWS, 3, 3, 3)}
    found = drawn(tirx(body, names, X=(64, 64), Y=(8, 2)), view="layout")
    assert found.owners("tile") == applied(SPREAD, (4, 8), [(2, 2, "warpid")])
    assert found.owners("stage") == applied(names["SWIZZLED"], (8, 64))
    assert found.owners("Y")[3, 1] == {owner(m=7)}
    assert "Row-major, and not drawn: X." in found.text() and "row:" not in found.text()


def case_a_symbolic_extent_takes_its_size_from_shapes():
    series = series_of(TileLayout(S[(tvm.tirx.Var("n", "int32"), 4) : (1 @ laneid, 1)]))
    assert redrawn(series, shapes="n=3").owners()[2, 1] == {owner(laneid=2, m=1)}
    with raises(OptionError, "n has none. Write :shapes: n=16"):
        redrawn(series)
