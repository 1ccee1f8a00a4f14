"""The overview's names for what exporters write in ONNX, which each TVM imports in its own way."""

import numpy

from sphinxcontrib_relayviz.readers import read
from sphinxcontrib_relayviz.views.overview.wording.titles import describe
from tests.readers.importers.onnx_cases import model, ones
from tests.views.overview.models import tree


def names(source):
    return {name for block in tree(read(source)).parts for name in block.names}


def norm_of_rows(rows):
    """As torch writes a norm of 64 channels in so many groups."""
    return model(
        """g (float[2, 64, 4, 4] x) => (float[2, 64, 4, 4] y) {
            g = Reshape(x, rows)
            n = InstanceNormalization(g, one, zero)
            b = Reshape(n, back)
            s = Mul(b, scale)
            y = Add(s, shift) }""",
        rows=numpy.array([2, rows, -1]),
        back=numpy.array([2, 64, 4, 4]),
        one=ones(rows),
        zero=0 * ones(rows),
        scale=2 * ones(64, 1, 1),
        shift=3 * ones(64, 1, 1),
    )


def case_an_instance_norm_of_groups_is_a_group_norm():
    for rows in (4, 32):
        found = names(norm_of_rows(rows))
        assert "group_norm" in found and "instance_norm" not in found, found
    for rows in (64, 128):
        assert "group_norm" not in names(norm_of_rows(rows))


def case_a_clip_keeps_its_bounds():
    def gate(high):
        return model(
            """g (float[2, 8] x) => (float[2, 8] y) {
                a = Add(x, three)
                c = Clip(a, low, high)
                m = Mul(x, c)
                y = Div(m, six) }""",
            **{
                name: numpy.array(value, "float32")
                for name, value in {"three": 3, "low": 0, "high": high, "six": 6}.items()
            },
        )

    assert "hardswish" in names(gate(6))
    assert "hardswish" not in names(gate(5))


def case_an_mlp_has_its_widths_though_other_sizes_are_open():
    source = model(
        """g (float[n, m, 4] x) => (float[n, m, 4] y) {
            u = MatMul(x, up) r = Relu(u) y = MatMul(r, down) }""",
        up=ones(4, 12),
        down=ones(12, 4),
    )
    blocks = list(tree(read(source)).walk())
    assert "4 → 12 → 4, ReLU" in [block.note for block in blocks]
    assert {"linear 4 → 12", "linear 12 → 4"} <= set(map(describe, blocks))
