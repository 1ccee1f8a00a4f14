"""Symbolic sizes, against Python's own arithmetic."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sphinxcontrib_relayviz.views.costs.amount import at_least, exactly, one_of, total
from sphinxcontrib_relayviz.views.costs.formula import covers, evaluate
from sphinxcontrib_relayviz.views.costs.wording import amount_text, rounded, rounded_bytes
from sphinxcontrib_relayviz.views.graph.effects.memory import dtype_bits

FORMS = ("({} + {})", "({} - {})", "({} * {})", "min({}, {})", "max({}, {})")
expressions = st.recursive(
    st.sampled_from(["n", "m", "1", "2", "6"]),
    lambda inner: (
        st.builds(str.format, st.sampled_from(FORMS), inner, inner)
        | st.builds("({} {} {})".format, inner, st.sampled_from(["//", "%"]), st.integers(1, 4))
    ),
    max_leaves=6,
)
sizes = st.fixed_dictionaries({"n": st.integers(1, 50), "m": st.integers(1, 50)})


@given(expressions, sizes)
def test_a_formula_has_the_value_of_its_text(text, values):
    assert evaluate(text, values) == eval(text, {}, values)
    assert eval(str(evaluate(text, {})), {}, values) == eval(text, {}, values)


@pytest.mark.parametrize(
    ("left", "right", "surely"),
    [("n * 2", "n + 1", True), ("n * m", "n * m", True), ("n", "m", False), ("n", "2", False)],
)
def test_one_size_covers_another(left, right, surely):
    assert covers(evaluate(left, {}), evaluate(right, {})) == surely


def test_amounts_in_words():
    quadratic = exactly(evaluate("n * n * 4608 + 7500000000 * n - 3", {}))
    assert amount_text(quadratic) == "4.61 k × n² + 7.5 G × n − 3"
    assert amount_text(exactly(evaluate("batch size", {}))) == "batch size"
    either = one_of([exactly(1000), exactly(3000)])
    assert amount_text(total([either, exactly(500)])) == "1.5 k to 3.5 k"
    assert amount_text(total([either, at_least(0, "a call")])) == "at least 1 k"
    assert one_of([exactly(5), exactly(5)]).number == 5


def test_rounding():
    assert [*map(rounded, (0, 999, 999_499, 999_500, 11_699_892))] == [
        *("0", "999", "999 k", "1 M", "11.7 M")
    ]
    assert [*map(rounded_bytes, (12, 46_799_568))] == ["12 B", "46.8 MB"]


def test_the_bits_of_a_dtype():
    bits = {"bool": 8, "int4": 4, "uint1": 1, "bfloat16": 16, "float32x4": 128, "handle": 0}
    bits |= {"float8_e4m3fn": 8, "e5m2_float8": 8, "float4_e2m1fn": 4, "custom[posit]16": 16}
    assert {dtype: dtype_bits(dtype) for dtype in bits} == bits
