"""The zoo's saved graphs, which came through TVM's importers, have their papers' counts."""

from pathlib import Path

import pytest

from sphinxcontrib_relayviz import saved
from tests.graphs import cards, drawn, picture, words

FOLDER = Path(__file__).parents[3] / "docs/models/imported"
BEFORE = ["layer norm", "attention", "add", "layer norm", "MLP", "add"]
AFTER = ["attention", "add", "layer norm", "MLP", "add", "layer norm"]
CROSSING = [*BEFORE[:3], "layer norm", "cross-attention", "add", *BEFORE[3:]]


@pytest.mark.parametrize(
    ("name", "stacks", "layer", "heads"),
    [
        ("gpt2", ["layers ×12"], BEFORE, 12),
        ("bert", ["layers ×12"], AFTER, 12),
        ("vit", ["layers ×12"], BEFORE, 12),
        ("whisper", ["layers ×6", "layers ×6"], CROSSING, 8),
        ("minilm", ["layers ×6"], AFTER, 12),
        ("minilm_int8", ["layers ×6"], AFTER, 12),
    ],
)
def test_a_transformer_fits_the_page_with_its_layers_open(name, stacks, layer, heads):
    (step,) = saved.loads((FOLDER / f"{name}.json").read_text("utf-8"))
    svg = picture(drawn(step.graph))
    assert int(svg.get("width")) <= 800
    assert int(svg.get("height")) <= 1600
    assert [title for each in cards(svg, "heading") if "×" in (title := words(each)[0])] == stacks
    titles = [words(card)[0] for card in cards(svg)]
    assert " > ".join(layer) in " > ".join(title.split("  ")[0] for title in titles)
    assert f"attention  {heads} heads" in titles
