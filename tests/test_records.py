import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import pytest

from sphinxcontrib_relayviz.records import Decoder, Mismatch, as_data

Tree = "int | tuple[Tree, ...]"


class Point(NamedTuple):
    x: float
    y: float = 0


@dataclass(frozen=True)
class Dot:
    at: Point
    kind: Literal["dot"] = "dot"


@dataclass(frozen=True)
class Bar:
    span: tuple[int, int]
    kind: Literal["bar"] = "bar"

    def __post_init__(self):
        if self.span[0] > self.span[1]:
            raise ValueError("it ends before it starts")


@dataclass(frozen=True)
class Alone:
    name: str


@dataclass(frozen=True)
class Chart:
    marks: Sequence[Dot | Bar]
    side: Literal["left", "right"] = "left"
    labels: Mapping[int, list[str]] = field(default_factory=dict)
    tree: Tree = 0
    inset: "Chart | None" = None
    author: Alone | None = None


def test_round_trip():
    marks = (Dot(Point(1.5, 2)), Bar((1, 2)))
    chart = Chart(marks, "right", {3: ["a"]}, (1, (2, ())), Chart(()), Alone("name"))
    assert Decoder().decode(Chart, json.loads(json.dumps(chart, default=as_data))) == chart


def test_defaults_are_left_out_but_not_a_tag():
    assert as_data(Chart(())) == {"marks": ()}
    assert as_data(Bar((1, 2))) == {"span": (1, 2), "kind": "bar"}


def test_a_named_tuple_is_a_list_or_an_object():
    assert Decoder().decode(list[Point], [[1], {"x": 1}]) == [Point(1, 0)] * 2


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"marks": None}, "marks: expected a list, not null"),
        ({"marks": [{"kind": "pie"}]}, "marks[0].kind: expected 'dot' or 'bar', not 'pie'"),
        ({"marks": [{"kind": []}]}, "marks[0].kind: expected 'dot' or 'bar', not []"),
        ({"marks": [{"kind": "dot"}]}, "marks[0]: it lacks the field 'at'"),
        ({"marks": [{"kind": "dot", "at": [1, 2, 3]}]}, "marks[0].at: expected 2 items at most"),
        ({"marks": [{"kind": "bar", "span": [1]}]}, "marks[0].span: expected 2 items, not 1"),
        ({"marks": [{"kind": "bar", "span": [1, True]}]}, "marks[0].span[1]: expected a whole"),
        ({"marks": [{"kind": "bar", "span": [2, 1]}]}, "marks[0]: it ends before it starts"),
        ({"side": "top"}, "side: expected 'left' or 'right', not 'top'"),
        ({"labels": {"1": ["a", 2]}}, "labels['1'][1]: expected text, not a whole number"),
        ({"labels": {"a": []}}, "labels['a']: invalid literal"),
        ({"tree": [1, [2.5]]}, "tree[1][0]: expected a whole number or a list, not a number"),
        ({"inset": {"marks": [], "colour": 1}}, "inset.colour: unknown field"),
    ],
)
def test_a_mismatch_names_its_place(data, message):
    with pytest.raises(Mismatch) as raised:
        Decoder().decode(Chart, {"marks": [], **data})
    assert str(raised.value).startswith(message)


def test_endless_nesting_is_a_mismatch():
    tree = []
    for _ in range(5000):
        tree = [tree]
    with pytest.raises(Mismatch, match="nested too deeply"):
        Decoder().decode(Chart, {"marks": [], "tree": tree})


@pytest.mark.parametrize("annotation", [Dot | Alone, list[int] | tuple[str, ...], bytes])
def test_an_annotation_that_json_cannot_hold_is_our_fault_and_no_mismatch(annotation):
    with pytest.raises(TypeError):
        Decoder().decode(annotation, None)
