"""The one table of options, and the syntax of their values."""

import pytest

from sphinxcontrib_relayviz.options import ViewOptions, parse
from sphinxcontrib_relayviz.selector import parse_groups
from sphinxcontrib_relayviz.shapes import parse_shapes


def test_options_are_known_by_either_spelling():
    given = {"color_by": "MACS", "inner-passes": None, "class_": ["a", "b"], "costs": False}
    wanted = {"color-by": "macs", "inner-passes": True, "class": "a b", "costs": False}
    assert parse(given, "directive") == (wanted, [])
    assert ViewOptions.parse(wanted) == ViewOptions(color_by="macs")


def test_a_fault_names_its_option():
    _, faults = parse({"radius": "-1", "colour-by": "macs", "detail": "ops"}, "directive")
    assert [fault.option for fault in faults] == ["radius", "colour-by"]
    assert faults[1].message == "unknown option 'colour-by'; is it 'color-by'?"


def test_shapes():
    text = "batch=1, input:0 = 1x3×8,\nmask=(2, 5), one=[7]"
    assert parse_shapes(text) == {"batch": 1, "input:0": (1, 3, 8), "mask": (2, 5), "one": (7,)}


@pytest.mark.parametrize("text", ["batch", "batch=", "=1", "x=1xn", "x=-1", "x=1,3", "n=1, n=2"])
def test_wrong_shapes(text):
    with pytest.raises(ValueError, match=r"cannot read|twice"):
        parse_shapes(text)


def test_groups():
    groups = parse_groups('the stem = conv2d[strides=2], relu; odd = "a;b";')
    assert [(title, [each.text for each in found]) for title, found in groups] == [
        ("the stem", ["conv2d[strides=2]", "relu"]),
        ("odd", ['"a;b"']),
    ]


@pytest.mark.parametrize("text", ["", "relu", "conv2d[strides=2]", "title =", "a = b["])
def test_wrong_groups(text):
    with pytest.raises(ValueError, match=r"cannot read|needs a value"):
        parse_groups(text)
