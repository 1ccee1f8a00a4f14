import pytest
from tvm import relay

from sphinxcontrib_relayviz.errors import RelayvizError
from sphinxcontrib_relayviz.graph import Step
from sphinxcontrib_relayviz.options import ViewOptions
from sphinxcontrib_relayviz.views.graph.steps import view_steps
from tests.graphs import Builder, cards, chain, drawn, listed, picture, words, zoo


def convolutions():
    builder = Builder()
    last = builder.add("input", name="a[0], b")
    for index, (layout, size) in enumerate([("NCHW", 3), ("NHWC", 1), ("NCHW", 1)]):
        weight = builder.add("weight", name=f"stage{index}_weight")
        attrs = {"data_layout": layout, "kernel_size": (size, size)}
        last = builder.op("nn.relu", builder.op("nn.conv2d", last, weight, attrs=attrs))
    return builder.graph()


@pytest.mark.parametrize(
    ("selector", "lit"),
    [
        ("nn.conv2d", [1, 3, 5]),
        ("conv2d", [1, 3, 5]),
        ("nn.*", [1, 2, 3, 4, 5, 6]),
        ("nn.conv2d[data_layout=NCHW]", [1, 5]),
        ("nn.conv2d[data_layout=NCHW][1]", [5]),
        ("nn.conv2d[data_layout=NCHW, kernel_size=1]", [5]),
        ("nn.conv2d[kernel_size!=1]", [1]),
        ("*[kernel_size=(3, 3)]", [1]),
        ("[kernel_size=3x3]", [1]),
        ("nn.relu[0], nn.relu[-1]", [2, 6]),
        ("stage1_*", [3]),
        ('"a[0], b"', [0]),
    ],
)
def test_selectors(selector, lit):
    drawing = drawn(convolutions(), highlight=selector)
    every = cards(picture(drawing))
    assert [i for i, card in enumerate(every) if "rv-highlight" in card.get("class")] == lit
    assert drawing.warnings == []


@pytest.mark.parametrize(
    ("selector", "hint"),
    [
        ("nn.conv2d[3]", "The last index is 2."),
        ("nn.conv2d[groups=2]", "None of the 3 cards of that name passes its tests."),
        ("nn.conv2d[kernel=3]", "passes its tests. Did you mean 'kernel_size'?"),
        ("nn.relu, nn.con2d", "Did you mean 'nn.conv2d'?"),
    ],
)
def test_a_selector_that_matches_nothing_says_why(selector, hint):
    [(subtype, message, *_)] = drawn(convolutions(), target="text", highlight=selector).warnings
    assert (subtype, message.endswith(hint)) == ("option", True)


@pytest.mark.parametrize("selector", ["a[", "a[0][b=1]", "a[b]", "a,,b", " "])
def test_a_selector_that_cannot_be_read(selector):
    with pytest.raises(RelayvizError, match="option focus"):
        drawn(convolutions(), focus=selector)


def test_a_bias_that_is_named_after_its_convolution_is_not_one():
    builder = Builder()
    builder.op("relax.add", builder.op("relax.nn.conv2d", builder.add("input")), name="conv2d")
    [card] = cards(picture(drawn(builder.graph(), highlight="conv2d")), "highlight")
    assert card.get("data-op") == "relax.nn.conv2d"


def test_a_misspelt_attribute_warns_and_an_absent_one_does_not():
    [(_, message, *_)] = drawn(convolutions(), target="text", attrs="kernel_sizes, axis").warnings
    assert message == "attrs 'kernel_sizes' is on no card. Did you mean 'kernel_size'?"


def test_a_focus_follows_its_card_through_passes_and_shows_what_replaces_it():
    programs = "n a b n c d n e", "a b n c d n e", "a b y z c d e", "a b y z c d"
    series = tuple(Step(chain(*ops.split()), "Pass") for ops in programs)
    steps = [step.tabs[0] for step in view_steps(series, ViewOptions(focus="n[1]", radius=0))]
    shown = [[(c.node.op, c.mark) for c in step.view_graph.vertices if c.node.op] for step in steps]
    assert shown[:2] == [[("n", "")], [("n", "")]]
    assert shown[2] == [("n", "removed"), ("y", "added"), ("z", "added")]
    assert shown[3] == [("y", ""), ("z", "")]
    assert [step.view_graph.vertices[0].node.label for step in steps] == ["from b"] * 4


def test_an_edge_from_a_removed_card_outside_a_crop_is_no_operand():
    lines = listed(chain(*"abcd"), chain(*"acd"), focus="c", radius=0)
    assert "* %2 = c(%0, %1 [was]) 4 float32" in lines


def test_a_crop_shows_where_edges_leave_it():
    assert listed(chain(*"abcdefg"), focus="d", radius=1)[1:] == [
        "%0 = from b 4 float32",
        "%1 = c(%0) 4 float32",
        "* %2 = d(%1) 4 float32",
        "%3 = e(%2) 4 float32",
        "%4 = to f(%3)",
    ]


def test_a_highlight_shows_on_the_closed_block_that_holds_it():
    svg = picture(drawn(zoo("resnet50")[1], highlight="stage3_unit4_conv2_weight"))
    assert [words(card)[0] for card in cards(svg, "highlight")] == ["stage3  ×6"]


MODULE = """#[version = "0.0.5"]
def @square(%x: float32) { %x * %x }
def @unused(%x: float32) { exp(%x) }
def @main(%x: float32) { @square(@square(%x)) }
"""


def test_the_default_is_the_entry_point_and_all_that_it_calls():
    def ops(**options):
        svg = picture(drawn(relay.parse(MODULE), **options))
        return [card.get("data-op") for card in cards(svg) if card.get("data-op")]

    assert (ops(), ops(function="unused")) == (["multiply"], ["exp"])


def test_the_calls_view_has_every_function_and_counts_calls():
    svg = picture(drawn(relay.parse(MODULE), view="calls"))
    titles = [words(card)[0] for card in cards(svg)]
    assert sorted(titles) == ["main", "square", "unused"]
    [edge] = cards(svg, "edge")
    assert [titles[int(end)] for end in edge.get("data-edge").split()] == ["main", "square"]
    assert [label.text for label in cards(svg, "label")] == ["×2"]
