"""The text beside a picture, and its diff."""

import pytest
from tvm import relay

from sphinxcontrib_relayviz.options import ViewOptions
from sphinxcontrib_relayviz.readers.series import label_passes, read_series
from sphinxcontrib_relayviz.render.drawing import Drawing
from sphinxcontrib_relayviz.render.pipeline import draw
from sphinxcontrib_relayviz.views.graph.text import excerpt as text_module
from sphinxcontrib_relayviz.views.graph.text.line_diff import same_lines
from tests.graphs import ENGINE, chain, drawn
from tests.views.graph.test_steps import layers

X = relay.var("x", shape=(4,))


def drawing_of(value, passes=(), compare=None, target="text", **options):
    series = read_series(value, passes=label_passes(list(passes)), compare=compare, ir=True)
    return draw(series, ViewOptions(ir=True, **options), target, ENGINE)


def text_of(value, step=0, **given):
    return drawing_of(value, **given).steps[step].tabs[0].text


def signed(text, sign):
    lines = zip(text.signs, text.text.split("\n"), strict=True)
    return [line.split(" /*")[0].strip(" ;") for each, line in lines if each == sign]


def through(*names):
    value = X
    for name in names:
        value = getattr(relay, name)(value)
    return relay.Function([X], value)


def test_a_card_has_the_line_that_declares_its_weight_and_the_output_that_of_the_result():
    data, weight = relay.var("data", shape=(1, 4)), relay.var("weight", shape=(4, 4))
    text = text_of(relay.exp(relay.nn.dense(data, weight)))
    starts = [line.split(":")[0].split("(")[0] for line in text.text.split("\n")]
    assert [starts[first - 1 : last] for first, last in text.lines] == [
        ["free_var %data"],
        ["free_var %weight", "%0 = nn.dense"],
        ["exp"],
        ["exp"],
    ]


def test_a_weight_in_a_signature_is_a_further_line_of_its_card():
    data, weight = relay.var("data", shape=(1, 4)), relay.var("weight", shape=(4, 4))
    function = relay.Function([data, weight], relay.nn.dense(relay.exp(data), weight))
    assert text_of(function).lines == [(2, 2), (3, 3), (4, 4, 2), (4, 4)]
    assert text_of(function, start_at="fn (").lines[2] == (3, 3, 1)
    assert text_of(function, start_at="exp(").lines[:3] == [(0, 0), (1, 1), (2, 2)]


def test_renumbering_marks_nothing():
    rest = ["exp", "tanh"] * 20
    text = text_of(through("exp", "tanh", "log", *rest), compare=through("exp", "tanh", *rest))
    assert signed(text, "+") == ["%2 = log(%1)", "%3 = exp(%2)"]
    assert signed(text, "-") == ["%2 = exp(%1)"]


@pytest.mark.parametrize(
    ("language", "old", "new", "same"),
    [
        ("relay", "%0 = f(%x)|%1 = g(%x)|h(%0, %1)", "%5 = f(%x)|%6 = g(%x)|h(%5, %6)", [0, 1, 2]),
        ("relay", "%0 = f(%x)|%1 = g(%x)|h(%0, %1)", "%0 = f(%x)|%1 = g(%x)|h(%1, %0)", [0, 1]),
        ("relay", "f(meta[relay.Constant][3])", "f(meta[relay.Constant][0])", [0]),
        ("relay", "def @f(%w1, %w2: A)|g(%w1)", "def @f(%w1, %w2: B)|g(%w2)", []),
        ("relay", 'f(%0, name="%1")', 'f(%0, name="%2")', []),
        ("python", "lv = R.f(x)|lv1 = R.g(lv)", "lv7 = R.f(x)|lv8 = R.g(lv7)", [0, 1]),
        ("python", "lv = R.f(cls.add1)", "lv = R.f(cls.add2)", []),
        ("python", "lv = R.f(x, axis=1)", "lv = R.f(x, axis=2)", []),
    ],
)
def test_which_lines_are_the_same(language, old, new, same):
    old, new = old.split("|"), new.split("|")
    pairs = same_lines(old, new, language, [None] * len(old), [None] * len(new))
    assert pairs == [(at, at) for at in same]


def test_the_plain_text_of_a_diff_is_the_later_program():
    later = through("exp", "log")
    text = text_of(later, compare=through("exp", "tanh"))
    assert text.plain() == text_of(later).text
    assert [line[0] for line in text.diff().splitlines()].count("-") == 1
    assert text_of(later).diff() == ""


def test_each_card_has_its_line_even_a_removed_one():
    text = text_of(through("exp", "log", "abs"), compare=through("exp", "tanh", "abs"))
    lines = text.text.split("\n")
    found = {
        (text.signs[a - 1], lines[a - 1].split("(")[0].split()[-1]) for a, _ in text.lines if a
    }
    assert found >= {(" ", "exp"), ("-", "tanh"), ("+", "log")}


def test_the_text_follows_the_function():
    from tvm.relax.transform import LegalizeOps

    module = LegalizeOps()(layers(1))
    assert text_of(module).text.count("def ") == 3
    [definition] = [
        line for line in text_of(module, function="relu").text.split("\n") if "def " in line
    ]
    assert "def relu(" in definition


def test_the_text_follows_the_focus():
    text = text_of(through("exp", "tanh", "log", "abs", "sin"), focus="log", radius=0)
    assert signed(text, " ")[2:] == ["%2 = log(%1)"]
    assert signed(text, ".") == ["// ... 2 lines left out", "// ... 3 lines left out"]


def test_long_text_is_cut_but_keeps_its_changes(monkeypatch):
    monkeypatch.setattr(text_module, "MOST_LINES", 12)
    text = text_of(through(*["exp"] * 40, "log"), compare=through(*["exp"] * 40, "abs"))
    assert (signed(text, "-"), signed(text, "+")) == (["abs(%39)"], ["log(%39)"])
    assert len(text.signs.replace(".", "")) == 12
    assert text.note.startswith("12 of 45 lines are shown.")


def test_removed_lines_do_not_crowd_out_the_program(monkeypatch):
    monkeypatch.setattr(text_module, "MOST_LINES", 20)
    text = text_of(through(*["log"] * 12), compare=through(*["exp"] * 40))
    assert (len(signed(text, "+")), len(signed(text, "-"))) == (12, 5)


def test_a_graph_with_no_text_gets_a_warning():
    [warning] = drawn(chain("a"), target="text", ir=True).warnings
    assert (warning.subtype, warning.option) == ("option", "ir")


def test_a_drawing_comes_back_from_the_cache_with_each_picture_stored_once():
    from tvm.relax import transform

    passes = transform.LegalizeOps(), transform.AnnotateTIROpPattern(), transform.FuseOps()
    drawing = drawing_of(layers(), passes, target="html")
    stored = drawing.dumps()
    assert Drawing.loads(stored, "html") == drawing
    pictures = [picture for tab in drawing.tabs() for picture in tab.pictures]
    assert stored.count("<svg ") == len({picture.body for picture in pictures}) < len(pictures)
    last = drawing.steps[-1].tabs[0].pictures
    assert [picture.title for picture in last if not picture.same_as] == [""]


@pytest.mark.parametrize("fault", [{"loops": 5}, {"same_as": (3, 0, 0)}, {"same_as": (0,)}])
def test_a_cached_drawing_that_refers_to_a_missing_picture_is_not_used(fault):
    drawing = drawn(chain("a"), target="text")
    pictures = drawing.steps[0].tabs[0].pictures
    pictures[0] = pictures[0]._replace(**fault)
    assert Drawing.loads(drawing.dumps(), "text") is None
