"""Index maps, against TVM's own `map_indices` and `map_shape`."""

import itertools
import math
import random

from sphinxcontrib_relayviz.errors import OptionError
from tests.readers.cases import raises
from tests.readers.te.te_programs import tir
from tests.views.grids.drawing import drawn, owner

MAPS = (
    lambda a, b: lambda i, j: [i // a, j // b, i % a, j % b],
    lambda a, b: lambda i, j: [j, i],
    lambda a, b: lambda i, j: [i // a, j, i % a],
    lambda a, b: lambda i, j: [(i + 1) // a, j, (i + 1) % a],
    lambda a, b: lambda i, j: [(i * 6 + j) // a, (i * 6 + j) % a],
    lambda a, b: lambda i, j: [j // b, i * a, j % b],
)


def case_random_maps_put_each_element_where_tvm_does_and_have_its_padding():
    for seed in range(18):
        choose = random.Random(seed)
        function = MAPS[seed % len(MAPS)](choose.randint(2, 5), choose.randint(2, 5))
        index_map, shape = tir.IndexMap.from_func(function), [choose.randint(2, 9), 6]
        found = drawn(index_map, shapes=f"{shape[0]}x6")
        assert found.owners() == {
            index: {owner(**{f"ax{n}": int(e) for n, e in enumerate(index_map.map_indices(index))})}
            for index in itertools.product(*map(range, shape))
        }
        after = [int(each) for each in index_map.map_shape(shape)]
        padding = math.prod(after) - math.prod(shape)
        heading = next(each for each in found.text().splitlines() if each.startswith("After"))
        said = f", with {padding} element" if padding else ""
        assert heading.startswith(f"After: {'×'.join(map(str, after))}{said}"), (index_map, heading)
        assert found.text().split().count("-") == padding


def case_a_map_that_tvm_gives_no_shape_to_is_drawn_up_to_its_last_element():
    text = drawn(tir.IndexMap.from_func(lambda i, j: [i + 2, j % 4, j // 4]), shapes="3x3").text()
    assert "After: 5×4×1, with 11 elements of padding" in text


def case_dimensions_named_like_axes_are_kept_apart_from_them():
    found = drawn(tir.IndexMap.from_func(lambda ax0, ax1: [ax1, ax0]), shapes="2x3")
    assert found.owners()[1, 2] == {owner(out0=2, out1=1)}


def case_three_channels_are_padded_to_a_block_of_four():
    index_map = tir.IndexMap.from_func(lambda n, c, h, w: [n, c // 4, h, w, c % 4])
    text = drawn(index_map, shapes="1x3x2x2").text()
    assert "After: 1×1×2×2×4, with 4 elements of padding" in text
    assert "[0, 0, 1, :, :]" in text


def case_with_no_shape_it_is_drawn_on_two_tiles_and_says_so():
    text = drawn(tir.IndexMap.from_func(lambda i, j: [j // 8, i, j % 8])).text()
    assert "This one is drawn on 8×16." in text


def case_a_shape_of_another_rank_is_refused():
    with raises(OptionError, "takes 2 dimensions. Give a size for each of row, column, as in 8x8"):
        drawn(tir.IndexMap.from_func(lambda row, column: [column, row]), shapes="4x4x4")
