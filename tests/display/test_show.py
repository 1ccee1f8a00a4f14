"""`show()` in a plain script."""

import io
import subprocess
import sys

import pytest
import tvm
from tvm import relay, te

from sphinxcontrib_relayviz import show, snapshot
from sphinxcontrib_relayviz.errors import RelayvizError
from tests.environments import NO_TVM


@pytest.fixture
def mod():
    x, scale = relay.var("x", shape=(1, 4)), relay.var("scale", shape=(4,))
    return tvm.IRModule.from_expr(relay.exp(x) + relay.exp(x) * scale)


def test_it_prints_the_listing_under_its_caption(mod, capsys):
    assert show(mod, caption="Two ``exp``, see :ref:`this <x>`", highlight=["multiply"]) is None
    caption, _, *lines = capsys.readouterr().out.splitlines()
    assert caption == "Two exp, see this"
    assert sum("= exp(" in line for line in lines) == 2
    assert [line.split()[3].partition("(")[0] for line in lines if line[:1] == "*"] == ["multiply"]


def test_params_name_the_weights(mod, capsys):
    show(mod)
    assert "= scale" in capsys.readouterr().out
    show(mod, {"scale": None})
    folded = capsys.readouterr().out
    assert "= scale" not in folded
    show((mod, {"scale": None}))
    assert capsys.readouterr().out == folded


@pytest.mark.parametrize(
    "passes",
    [
        relay.transform.EliminateCommonSubexpr(),
        [relay.transform.InferType(), relay.transform.EliminateCommonSubexpr],
        tvm.transform.Sequential([relay.transform.EliminateCommonSubexpr()]).passes,
        "InferType, EliminateCommonSubexpr",
        ["EliminateCommonSubexpr", lambda module: module],
    ],
    ids=["one", "list", "of a Sequential", "text", "mixed"],
)
def test_passes_are_applied_to_a_copy(mod, passes, capsys):
    before = str(mod)
    show(mod, passes=passes)
    assert "EliminateCommonSubexpr: 4 → 3 operators" in capsys.readouterr().out
    assert str(mod) == before


def test_passes_in_text_see_the_callers_names(mod, capsys):
    def tidy(module):
        return relay.transform.EliminateCommonSubexpr()(module)

    show(mod, passes="tidy")
    assert "tidy: 4 → 3 operators" in capsys.readouterr().out


def test_a_snapshot_outlasts_a_change_in_place(capsys):
    tensor = te.compute((64,), lambda i: i, name="B")
    schedule = te.create_schedule(tensor.op)
    before = snapshot(schedule)
    schedule[tensor].split(tensor.op.axis[0], factor=8)
    show(schedule, compare=before, view="schedule")
    assert "1 → 2 loops" in capsys.readouterr().out


def test_an_instrument_can_show_without_seeing_our_own_passes(mod, capsys):
    seen = []

    @tvm.instrument.pass_instrument
    class Showing:
        def run_before_pass(self, module, info):
            seen.append(info.name)
            show(module, passes="InferType", caption=info.name)

    with tvm.transform.PassContext(instruments=[Showing()]):
        relay.transform.InferType()(mod)
    assert seen == ["InferType"]
    assert capsys.readouterr().out.startswith("InferType\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"captoin": "x"}, "no option 'captoin'. Did you mean 'caption'"),
        ({"zzz": 1}, "no option 'zzz'. It has align, alt, at, attrs, blocks"),
        ({"env": "relax"}, "env is an option of the relay-graph directive only"),
        ({"detail": "most"}, "option detail: 'most' is not one of auto, overview"),
        ({"radius": -1}, "option radius: '-1' is not a whole number"),
        ({"scale": 0.5}, "option scale: '0.5' is not a percentage"),
        ({"highlight": relay.var("x")}, "option highlight: it takes text.* not Var"),
        ({"attrs": False}, "option attrs: it takes text.* not bool"),
        ({"view": "schedule"}, "the view 'schedule' needs TE or TIR code"),
        ({"function": "mian"}, "no function 'mian'"),
        ({"compare": "before"}, "compare: cannot draw a value of type str"),
        ({"passes": [3]}, "is not a pass"),
        ({"passes": "FoldConstants"}, "Did you mean FoldConstant"),
        ({"passes": "InferType", "compare": relay.var("x")}, "either passes or compare"),
        ({"params": tvm.IRModule()}, r"write show\(after, compare=before\)"),
    ],
)
def test_a_bad_option_is_named(mod, options, message):
    with pytest.raises(RelayvizError, match=message) as raised:
        show(mod, **options)
    assert len(raised.traceback) == 2  # This test, and show() itself.


def test_a_value_that_cannot_be_drawn_is_refused():
    with pytest.raises(RelayvizError, match="cannot draw a value of type NoneType"):
        show(None)


def test_a_selector_that_matches_nothing_warns_at_the_call(mod):
    with pytest.warns(UserWarning, match="'epx' matches nothing") as warned:
        show(mod, highlight="epx")
    assert [each.filename for each in warned] == [__file__]


@pytest.mark.parametrize(("encoding", "shape"), [("ascii", r"1\xd74"), ("cp1252", "1×4")])
def test_signs_that_a_terminal_lacks_are_escaped(mod, monkeypatch, encoding, shape):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    show(mod, passes="EliminateCommonSubexpr", caption="図")
    sys.stdout.seek(0)
    printed = sys.stdout.read()
    assert r"4 \u2192 3 operators" in printed
    assert f"{shape} float32" in printed


@pytest.mark.parametrize("python", [sys.executable, NO_TVM], ids=["with TVM", "without"])
def test_importing_it_loads_neither_sphinx_nor_tvm(python):
    code = (
        "import sys; from sphinxcontrib_relayviz import register_reader, show;"
        "print({'sphinx', 'docutils', 'tvm', 'IPython'} & set(sys.modules))"
    )
    assert subprocess.check_output([python, "-c", code], text=True) == "set()\n"


def test_the_options_that_it_reads_with(mod, capsys):
    pipeline = tvm.transform.Sequential(
        [relay.transform.FoldConstant(), relay.transform.EliminateCommonSubexpr()]
    )
    show(mod, passes=pipeline, inner_passes=True, ir=True, codegen="c", blocks="none")
    printed = capsys.readouterr().out
    assert "def @main(" in printed
    assert "EliminateCommonSubexpr: 4 → 3 operators" in printed
    assert [line for line in printed.splitlines() if line[:1] == "-" and "exp(%x)" in line]
    assert "expf(" in printed


def test_shapes_and_groups_may_be_dicts(capsys):
    x, w = relay.var("x", shape=(tvm.tir.Var("n", "int32"), 8)), relay.var("w", shape=(4, 8))
    mod = tvm.IRModule.from_expr(relay.tanh(relay.nn.relu(relay.nn.dense(x, w))))
    show(mod, {"w": None}, shapes={"n": 3}, costs=True, group={"tail": ["nn.relu", "tanh"]})
    printed = capsys.readouterr().out
    assert "96 multiply-adds" in printed and "tail" in printed
    show(mod, {"w": None}, shapes="n=3", costs=True, group="tail = nn.relu, tanh")
    assert capsys.readouterr().out == printed


def test_a_long_formula_is_listed_in_one_piece(capsys):
    a, b = (te.placeholder((8,), name=f"a_long_name_for_the_{n}") for n in ("first", "second"))
    show(te.compute((8,), lambda i: a[i] * b[i] + a[i], name="result"), view="dataflow")
    formula = "a_long_name_for_the_first[i] * a_long_name_for_the_second[i] + a_long_name"
    assert f"result[i] = {formula}" in capsys.readouterr().out
