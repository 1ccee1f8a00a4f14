"""A picture that serves several values of a loop, against the picture of each value itself."""

import random

import pytest

from sphinxcontrib_relayviz.indexing import Access, Buffer, Indexing, Loop
from sphinxcontrib_relayviz.options import ViewOptions
from sphinxcontrib_relayviz.views.grids.accesses import Accesses
from sphinxcontrib_relayviz.views.grids.stepping import loop_pictures

#: With `v0` the loop that is stepped: tiles, halos, fused and reversed loops, and a double buffer.
ROWS = (
    *("v0 * 4 + v1", "v0 * 4 + v1 - 1", "v0 * 4 + v1 + 9", "v0 // 3 * 4 + v1", "44 - v0 * 4 - v1"),
    *("v0 % 2 * 4 + v1", "(v0 * 4 + v1) // 3", "v1", "v0 * 8 + v1"),
)
COLUMNS = ("v2", "v0 % 3 * 3 + v2", "v2 - 1", "v0 + v2")
CONDITIONS = ("v0 * 4 + v1 < 42", "v0 * 3 + v2 == 0", "v0 > 4", "v1 != v0", "v2 < 2")


def kernel(turns, size, accesses):
    loops = Loop("outer", stop=str(turns)), Loop("i", stop="4"), Loop("j", stop="3")
    return Indexing("main", (Buffer("A", size, dtype="int8"),), loops, tuple(accesses))


def at(kernel, value):
    return Accesses(kernel, ViewOptions(view="access", at=f"outer={value}", color_by="i"))


def cells(grid, move=(0, 0)):
    window = grid.elements.window
    starts = [each.start + by for each, by in zip(window.ranges, move, strict=True)]
    hooks = grid.hooks and [grid.hooks.attributes[each] for each in grid.hooks.of_element]
    return starts, window.sizes, grid.use, grid.notes, hooks


def served(accesses):
    for _, _, picture in loop_pictures(accesses):
        values, moves = picture.serves
        for position, value in enumerate(values):
            move = [each[position] for each in moves.get("A", ())] or (0, 0)
            yield value, [cells(grid, move) for grid in picture.grids]


@pytest.mark.parametrize("seed", range(40))
def test_each_value_is_served_by_its_own_picture(seed):
    choose = random.Random(seed)
    accesses = [
        Access(
            0,
            choose.choice(["read", "write"]),
            (0, 1, 2),
            (choose.choice(ROWS), choose.choice(COLUMNS)),
            conditions=tuple(choose.sample(CONDITIONS, choose.randint(0, 1))),
        )
        for _ in range(choose.randint(1, 2))
    ]
    drawn = kernel(12, choose.choice([("46", "40"), ("46", "40"), ("46", "9")]), accesses)
    assert dict(served(at(drawn, 5))) == {
        value: list(map(cells, at(drawn, value).picture({}).grids))
        for value in range(12)
        if value != 5
    }


def test_a_long_loop_needs_one_picture_and_another_for_its_short_last_tile():
    access = Access(0, "read", (0, 1, 2), (ROWS[0], "v2"), conditions=("v0 * 4 + v1 < 3998",))
    pictures = loop_pictures(at(kernel(1000, ("3998", "3"), [access]), 0))
    assert [each.picture.serves.values for each in pictures] == [list(range(1, 999)), [999]]


def test_pictures_that_all_differ_are_limited_to_an_unbroken_run():
    access = Access(0, "read", (0, 1, 2), ("(v0 * 4 + v1) // 3", "v2"))
    values = sorted(dict(served(at(kernel(1000, ("2000", "3"), [access]), 990))))
    assert sorted([*values, 990]) == list(range(903, 1000))
