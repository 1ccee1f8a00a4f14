"""How a diagram shows the nodes that TVM does not import."""

from dataclasses import replace

from sphinxcontrib_relayviz import saved
from sphinxcontrib_relayviz.render.text.whole import listing
from tests.environments import ROOT
from tests.graphs import Builder, cards, drawn, picture, words

LINE = "Not imported by TVM 0.27: LSTM ×2, my.Warp"


def partly_imported():
    builder = Builder()
    last = builder.add("input", name="x")
    for op in ("my.Warp", "onnx.LSTM", "exp", "onnx.LSTM"):
        last = builder.op(op, last, not_imported="no converter" if "." in op else "")
    return replace(builder.graph(), importer="TVM 0.27")


def test_their_cards_are_marked_and_their_details_say_why():
    drawing = drawn(partly_imported())
    marked = [words(card) for card in cards(picture(drawing), "unimported")]
    assert [each[0] for each in marked] == ["my.Warp", "onnx.LSTM", "onnx.LSTM"]
    assert all("not imported" in each for each in marked)
    assert '{"name":"not imported","text":"no converter"}' in str(list(drawing.tabs()))


def test_one_line_and_one_warning_list_them():
    drawing = drawn(partly_imported(), target="text")
    (warning,) = drawing.warnings
    assert (warning.subtype, warning.message) == ("import", LINE)
    assert "no converter" in warning.remedy and listing(drawing).count(LINE) == 1


def test_kokoro_fits_the_page_and_its_closed_blocks_show_what_they_hold():
    (step,) = saved.loads((ROOT / "docs/models/imported/kokoro.json").read_text("utf-8"))
    drawing = drawn(step.graph)
    svg = picture(drawing)
    assert int(svg.get("width")) <= 800 and int(svg.get("height")) <= 1600
    said = " ".join(text for card in cards(svg, "unimported") for text in words(card))
    assert "not imported: LSTM" in said and "STFT" in said
    assert len(cards(svg, "unimported")) < len(cards(svg))
    assert [each.message for each in drawing.warnings] == [
        "Not imported by TVM 0.27: LSTM ×6, STFT"
    ]
