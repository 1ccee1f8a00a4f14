"""TileLang's layouts, against its own `map_forward_thread` and `map_forward_index`."""

import itertools

import pytest
from tilelang import layout
from tilelang.layout import Fragment, Layout

from sphinxcontrib_relayviz.errors import OptionError
from tests.views.grids.drawing import drawn, owner


def indices(value):
    return itertools.product(*(range(int(each)) for each in value.get_input_shape()))


@pytest.mark.parametrize(
    "fragment",
    [
        layout.make_gemm_fragment_8x8(),
        layout.make_gemm_fragment_8x8_transposed().repeat([2, 2], repeat_on_thread=False),
        layout.make_gemm_fragment_8x8().repeat([2, 1], repeat_on_thread=True),
    ],
    ids=["plain", "repeated in registers", "repeated over warps"],
)
def test_a_fragment_holds_each_element_where_tilelang_says(fragment):
    assert drawn(fragment).owners() == {
        index: {
            owner(
                thread=int(fragment.map_forward_thread(index)[0]),
                m=int(fragment.map_forward_index(index)[0]),
            )
        }
        for index in indices(fragment)
    }


def test_each_replica_is_an_owner():
    fragment = Fragment((4, 2), lambda i, j, replica: (i + 4 * replica, j), replicate=3)
    found = drawn(fragment)
    assert found.owners()[1, 1] == {owner(thread=each, m=1) for each in (1, 5, 9)}
    assert "4×2, over 12 threads, 2 each, 3 replicas of each element" in found.text()


def test_a_layout_is_an_address_with_banks():
    plain = Layout((8, 32), lambda i, j: [i, j])
    skewed = Layout((8, 32), lambda i, j: [i, (i + j) % 32])
    assert drawn(skewed).owners() == {
        index: {owner(m=int(skewed.map_linearized_forward_index(index)))}
        for index in indices(skewed)
    }
    assert "8-way bank conflict" in drawn(plain).text()
    assert "no bank conflict" in drawn(skewed).text()


def test_a_shape_other_than_its_own_is_refused():
    with pytest.raises(OptionError, match=r"this layout is for 8×8\. Give 8x8, or no shape"):
        drawn(layout.make_gemm_fragment_8x8(), shapes="4x16")
