"""``view: text``, ``step``, and the options that trim text."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sphinx.directives.code import LiteralIncludeReader

from sphinxcontrib_relayviz.errors import OptionError
from sphinxcontrib_relayviz.graph import GeneratedCode, Step
from sphinxcontrib_relayviz.options import ViewOptions, read_options
from sphinxcontrib_relayviz.render.pipeline import draw
from sphinxcontrib_relayviz.render.text.whole import listing
from sphinxcontrib_relayviz.views.graph.text.excerpt import MOST_LINES
from sphinxcontrib_relayviz.views.graph.text.trimming import trim
from tests.ext.models import model
from tests.graphs import ENGINE, chain

BEFORE, SWAPPED, LONGER = model("tanh"), model("sigmoid"), model("sigmoid", "exp")
KERNELS = (
    GeneratedCode("dense", "cuda", "void dense_kernel() {\n  if (i) {\n    sum();\n  }\n}\n"),
    GeneratedCode("exp", "cuda", "void exp_kernel() {\n  grow();\n}\n"),
    GeneratedCode("preamble", "cuda", "#include <cuda.h>\n"),
)
SERIES = (
    Step(BEFORE),
    Step(BEFORE, "Idle", True),
    Step(SWAPPED, "transform.Swap(2)"),
    Step(LONGER, "Swap"),
    Step(LONGER, "cuda", True, KERNELS),
)


def drawing(series=SERIES, **options):
    return draw(series, ViewOptions.parse(options), "text", ENGINE)


def text(series=SERIES, **options):
    drawn = drawing(series, view="text", **options)
    assert not drawn.warnings
    return listing(drawn)


@pytest.mark.parametrize(
    ("step", "graph"),
    [
        (0, BEFORE),
        ("input", BEFORE),
        ("Idle", BEFORE),
        ("1", BEFORE),
        ("transform.Swap( 2 )", SWAPPED),
        ("Swap()", LONGER),
        (3, LONGER),
    ],
)
def test_one_step_is_its_text_and_nothing_else(step, graph):
    assert text(step=step) == graph.text


def test_a_pass_goes_by_its_bare_name_too():
    assert text(SERIES[:3], step="swap") == text(SERIES[:3], step="last") == SWAPPED.text


@pytest.mark.parametrize("view", ["auto", "text", "table"])
@pytest.mark.parametrize("step", ["Sw", "5", "-1"])
def test_an_unknown_step_lists_the_right_ones(view, step):
    with pytest.raises(
        OptionError, match=r"0 Input, 1 Idle, 2 transform.Swap\(2\), 3 Swap, 4 cuda"
    ):
        drawing(view=view, step=step)


@pytest.mark.parametrize("options", [{}, {"focus": "nn.dense", "radius": 1}, {"view": "table"}])
def test_a_chosen_step_is_drawn_as_it_is_in_the_series(options):
    [alone] = drawing(step=3, **options).steps
    assert alone._replace(tabs=[]) == drawing(**options).steps[3]._replace(tabs=[])
    assert listing(drawing(step=3, **options)) in listing(drawing(**options))


def test_the_steps_of_a_comparison():
    comparison = Step(BEFORE), Step(SWAPPED)
    assert "-  %2 = tanh(%1);\n+  %2 = sigmoid(%1);" in text(comparison)
    assert text(comparison, step="before") == BEFORE.text
    assert text(comparison, step="last") == SWAPPED.text


def test_without_a_step_the_first_is_whole_and_the_others_are_diffs():
    whole = text()
    assert whole.startswith(f"Input\n\n{BEFORE.text}\n\nIdle changed nothing")
    assert "+  %3 = exp(%2);" in whole and whole.endswith("grow();\n}")


def test_codegen_alone_gives_the_kernels_without_their_input_or_preamble():
    series = Step(LONGER), SERIES[-1]
    assert text(series) == f"{KERNELS[0].text}\n{KERNELS[1].text}".rstrip()
    assert text(series, function="main") == text(series)
    assert text(series, function="preamble") == "#include <cuda.h>"


@pytest.mark.parametrize("view", ["text", "auto"])
@pytest.mark.parametrize("name", ["exp", "exp_kernel"])
def test_function_chooses_a_kernel_of_the_generated_code(view, name):
    found = listing(drawing(view=view, step="last", function=name))
    assert "grow();" in found and "sum();" not in found
    with pytest.raises(OptionError, match=r"no kernel 'ex' .* dense, exp, preamble"):
        drawing(view=view, step="last", function="ex")


def test_function_is_that_function_alone_as_tvm_prints_it():
    module = (
        "@I.ir_module\nclass Module:\n    @T.prim_func\n    def add(a):\n        a[0] = 1\n\n"
        "    @R.function\n    def main(x):\n        return cls.add(x)\n"
    )
    series = (Step(replace(chain("a"), ir="relax", text=module)),)
    assert text(series, function="add") == "@T.prim_func\ndef add(a):\n    a[0] = 1"
    assert "a[0]" not in text(series, function="main")
    with pytest.raises(OptionError, match="Its functions are add, main"):
        text(series, function="ad")


def test_focus_gives_the_lines_of_its_cards():
    found = text(step=3, focus="exp", radius=0)
    assert "exp(" in found and "nn.dense" not in found


LINES = st.lists(st.sampled_from(["a", "b", "a b", "c", ""]), min_size=1, max_size=7)


@given(
    LINES,
    st.sampled_from([{}, {"start-at": "a"}, {"start-after": "a"}]),
    st.sampled_from([{}, {"end-at": "b"}, {"end-before": "b"}, {"end-before": "a"}]),
)
def test_trimming_agrees_with_literalinclude(lines, start, end):
    reader = LiteralIncludeReader("", start | end, SimpleNamespace(source_encoding="utf-8"))
    kept, unmatched = trim(lines, ViewOptions.parse(start | end))
    try:
        expected = reader.end_filter(reader.start_filter(lines))
    except ValueError:
        expected = []
    if expected:
        assert (lines[kept.start : kept.stop], unmatched) == (expected, {})
    else:
        assert unmatched and kept


def test_an_excerpt_loses_the_indentation_that_its_lines_share():
    assert text(step="last", start_at="if (i)", end_at="}") == "if (i) {\n  sum();\n}"


def test_text_is_trimmed_before_it_is_cut_to_the_limit():
    lines = "\n".join(f"line {number};" for number in range(MOST_LINES + 500))
    series = (Step(replace(BEFORE, text=lines)),)
    assert text(series, start_at="line 2400;", end_at="2401") == "line 2400;\nline 2401;"
    assert f"{MOST_LINES:,} of {MOST_LINES + 500:,} lines are shown" in text(series)


@pytest.mark.parametrize("options", [{"view": "text"}, {"ir": True}])
def test_text_that_no_step_has_is_a_warning(options):
    assert not drawing(start_at="tanh", **options).warnings
    [warning] = drawing(step=3, end_at="tanh", **options).warnings
    assert (warning.option, "'tanh' matches no line" in warning.message) == ("end-at", True)


def test_the_trimmed_text_beside_a_picture_keeps_its_cards_lines():
    program = drawing(SERIES[3:4], ir=True, start_at="sigmoid", end_at="exp").steps[0].tabs[0].text
    assert program.text == "%2 = sigmoid(%1);\n%3 = exp(%2);"
    assert [span for span in program.lines if span != (0, 0)] == [(1, 1), (2, 2), (2, 2)]


def test_trimming_with_no_text_is_a_warning_and_the_view_with_none_an_error():
    [warning] = drawing(SERIES[:1], start_at="a").warnings
    assert "this diagram shows none" in warning.message
    with pytest.raises(OptionError, match="needs the program's text"):
        text((Step(chain("a")),))


def test_figures_cut_from_one_pipeline_ask_for_the_same_run():
    cut = {"view": "text", "step": "2", "start-at": "a", "function": "f", "passes": "P"}
    assert read_options(cut) == read_options({"ir": True, "passes": "P"})
