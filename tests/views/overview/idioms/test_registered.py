"""A project's own idioms."""

import runpy

import pytest

from sphinxcontrib_relayviz import Mismatch, register_idiom, show
from sphinxcontrib_relayviz.errors import RelayvizError
from sphinxcontrib_relayviz.views import registry
from tests.environments import ROOT
from tests.sites import Site, directive
from tests.views.overview import models
from tests.views.overview.models import Model, drawn, titles


@pytest.fixture(autouse=True)
def no_idioms(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})


def first(graph):
    return drawn(graph).scene_set.scenes[0]


def wave(result):
    """x + sin(x)"""
    x, other = result.operands
    return [x] if other.op == "sin" and other.data == [x] else None


def waved(model, x):
    return model.op("add", x, model.op("sin", x))


def network(write=waved):
    model = Model()
    return model.graph(
        model.linear(write(model, model.linear(model.input("x", 4, 8), "", 6)), "", 2)
    )


@pytest.mark.parametrize(
    "graph",
    [
        network(),
        models.lowered(network()),
        network(lambda model, x: model.fused(lambda y: waved(model, y), x)),
    ],
    ids=["written", "lowered", "fused"],
)
def test_a_block_has_its_title_note_and_colour(graph):
    register_idiom("wave", wave, ends_with="add", note=lambda t: t.shape, family="activation")
    (card,) = (card for card in first(graph).cards if card.title == "wave")
    assert (card.lines[0].text, card.family) == ("(4, 6)", "activation")


def test_the_manuals_example_is_no_parallel_pair_of_layers():
    runpy.run_path(str(ROOT / "docs/models/lora.py"))
    model = Model()
    x = model.input("x", 4, 8)

    def product(y, width):
        return model.op("nn.dense", y, model.weight("", width, model.shape(y)[1]), shape=(4, width))

    y = model.op("add", product(product(x, 2), 8), product(x, 8))
    z = model.op("add", product(y, 8), product(y, 8))
    assert [b.note for b in models.tree(model.graph(z)).walk() if b.title] == ["rank 2"]


def test_a_block_with_no_layer_may_be_part_of_an_mlp():
    register_idiom("wave", wave, ends_with="add")
    model = Model()
    hidden = waved(model, model.linear(model.input("x", 4, 8), "", 16))
    blocks = models.tree(model.graph(model.linear(hidden, "", 8))).walk()
    assert [block.title for block in blocks if block.title] == ["MLP", "wave"]


def test_built_in_idioms_are_found_inside():
    def sandwich(result):
        inner = result
        while inner.data and inner.op != "log":
            inner = inner.data[0]
        return inner.data or None

    register_idiom("sandwich", sandwich, ends_with="nn.softmax")
    model = Model()
    y = model.op("softmax", model.mlp(model.op("log", model.input("x", 4, 8)), ""))
    assert [b.title for b in models.tree(model.graph(y)).walk() if b.title] == ["sandwich", "MLP"]


def read_outside(model, x):
    sine = model.op("sin", x)
    return model.op("multiply", model.op("add", x, sine), sine)


@pytest.mark.parametrize(
    "write",
    [read_outside, lambda model, x: model.fused(lambda y: model.op("exp", waved(model, y)), x)],
    ids=["read from outside", "part of a fused function"],
)
def test_a_match_that_no_card_could_stand_for_is_left_out(write):
    register_idiom("wave", wave, ends_with="add")
    assert "wave" not in {block.title for block in models.tree(network(write)).walk()}


def test_a_title_is_only_a_title():
    def pictures(title):
        registry._registered.clear()
        register_idiom(title, wave, ends_with="add")
        return [
            [t.replace(title, "") for t in titles(s)] for s in drawn(network()).scene_set.scenes
        ]

    assert pictures("recurrence") == pictures("cross-attention") == pictures("steps")


def refuses(result):
    raise Mismatch("not today")


@pytest.mark.parametrize("finder", [refuses, lambda result: [result], lambda result: []])
def test_a_finder_may_give_up(finder):
    plain = titles(first(network()))
    register_idiom("never", finder)
    assert titles(first(network())) == plain


@pytest.mark.parametrize(
    ("finder", "message"),
    [
        (wave, r"'mine' failed on a sin: ValueError at .*test_registered.py:\d+: not enough"),
        (lambda result: True, "'mine' returned True: it must return a list of the tensors"),
        (lambda result: result, "'mine' returned <Tensor sin"),
    ],
)
def test_a_fault_in_a_finder_is_an_error_that_names_it(finder, message):
    register_idiom("mine", finder, ends_with="sin")
    with pytest.raises(RelayvizError, match=message):
        first(network())


@pytest.mark.parametrize(
    ("arguments", "options", "error"),
    [
        ((wave, "wave"), {}, TypeError),
        (("a", wave), {"note": "b"}, TypeError),
        (("a", wave), {"family": "red"}, ValueError),
    ],
)
def test_a_wrong_call(arguments, options, error):
    with pytest.raises(error):
        register_idiom(*arguments, **options)


def test_show(capsys):
    register_idiom("wave", wave, ends_with="add")
    show(network(), detail="overview")
    assert "wave" in capsys.readouterr().out


def test_a_page_follows_its_idioms_from_build_to_build(tmp_path):
    site = Site(tmp_path)
    site.page("index", directive(argument=site.save("model.json", network()), detail="overview"))

    def has_wave():
        return "my wave" in site.clean_build("text", "-j", "2").read("index.txt")

    assert not has_wave()
    site.configure("import sys; import os; sys.path.append(os.getcwd()); import mine")
    for op, is_found in (("sin", True), ("square", False)):
        finder = f"lambda t: t.data[:1] if t.data[-1].op == {op!r} else None"
        call = f"register_idiom('my wave', {finder}, ends_with='add')"
        site.write("mine.py", f"from sphinxcontrib_relayviz import register_idiom\n{call}")
        assert has_wave() == is_found


@pytest.mark.parametrize("value, is_cached", [("{!r}", True), ("[{!r}]", False)])
def test_a_drawing_is_cached_with_idioms_that_use_only_constants(tmp_path, value, is_cached):
    site = Site(tmp_path)
    site.page("index", directive(argument=site.save("model.json", network()), detail="overview"))
    site.configure("import sys; import os; sys.path.append(os.getcwd()); import mine")

    def build(op):
        """Whether the page has the idiom, and whether anything was drawn."""
        lines = (
            "import atexit, sys",
            "from sphinxcontrib_relayviz import register_idiom",
            f"OP = {value.format(op)}",
            "finder = lambda t: t.data[:1] if t.data[-1].op in OP else None",
            "register_idiom('my wave', finder, ends_with='add')",
            f"log = open({str(tmp_path / 'modules')!r}, 'w')",
            "atexit.register(lambda: print(*sys.modules, file=log, flush=True))",
        )
        site.write("mine.py", "\n".join(lines))
        has_wave = "my wave" in site.clean_build("text").read("index.txt")
        return has_wave, "relayviz.render.pipeline" in (tmp_path / "modules").read_text()

    assert build("sin") == (True, True)
    assert build("sin") == (True, not is_cached)
    assert build("square") == (False, True)
