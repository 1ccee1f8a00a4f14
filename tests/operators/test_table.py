"""The table of operators."""

from collections import Counter

import pytest

from sphinxcontrib_relayviz.operators import FAMILIES, operator
from sphinxcontrib_relayviz.operators.definitions import ACTIVATION_TITLES, NORM_TITLES
from sphinxcontrib_relayviz.operators.einsum import is_matmul
from sphinxcontrib_relayviz.operators.table import TABLE


def test_no_name_is_in_two_rows():
    names = Counter(name for row in TABLE for name in row.spellings.split())
    assert [name for name, rows in names.items() if rows > 1] == []


def test_each_row_has_a_family_and_known_roles():
    assert {row.family for row in TABLE} <= set(FAMILIES)
    roles = {role for row in TABLE for role in row.roles}
    assert roles == {"data", "weight", "scale", "matrix", "table", "bias", "indices"}


@pytest.mark.parametrize(
    "names",
    [
        ("relax.nn.conv2d", "nn.conv1d", "qnn.conv2d", "onnx.Conv", "aten.conv2d.default"),
        ("relax.add", "add", "onnx.Sum", "aten.add_.Tensor"),
        ("relax.sum", "onnx.ReduceSum", "aten.sum.dim_IntList"),
        ("relax.nn.pixel_shuffle", "nn.depth_to_space", "onnx.DepthToSpace"),
        ("relax.nn.softmax", "nn.fast_softmax", "aten._softmax"),
    ],
)
def test_every_ir_has_the_same_row(names):
    (row,) = set(map(operator, names))
    assert row.is_known


@pytest.mark.parametrize("name", ["acme.conv2d_relu", "my.Relu", "aten.brand_new"])
def test_nothing_is_claimed_of_an_unknown_operator(name):
    row = operator(name)
    assert (row.is_known, row.count, row.roles, row.pointwise) == (False, "unknown", (), False)


def test_an_unknown_operator_takes_its_colour_from_a_known_word():
    assert operator("acme.relu_conv2d").family == "linear"


def test_a_definition_needs_no_row_of_its_own():
    assert {operator(name).family for name in ACTIVATION_TITLES} == {"activation"}
    assert {operator(name).family for name in NORM_TITLES} == {"norm"}


def test_an_einsum_is_a_matmul_by_its_indices():
    products = ["ik,kj->ij", "bhqd, bhkd -> bhqk", "...k,kj", "k,k->"]
    others = ["ij->ji", "i,j->ij", "ii,ij->j", "ik,lj->ij", "ij,ij->ij", "ij,jk,kl->il"]
    assert [each for each in products + others if is_matmul(each)] == products
