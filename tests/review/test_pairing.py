"""Which old diagram each new one is."""

from hypothesis import given
from hypothesis import strategies as st

from sphinxcontrib_relayviz.review.manifest import Diagram, line_hashes
from sphinxcontrib_relayviz.review.pairing import pair


def diagram(code, graph=None, name="", page="index", **options):
    lines = line_hashes(code.split(";"))
    return Diagram(page, 1, name, lines, options, code if graph is None else graph, "", "")


def test_a_name_is_followed_to_another_page():
    old = [diagram("a", name="net"), diagram("b")]
    assert pair(old, [diagram("b"), diagram("z", name="net", page="other")]) == {0: 1, 1: 0}


def test_an_edit_below_an_insertion():
    old = [diagram("a"), diagram("x;y;z"), diagram("c")]
    new = [diagram("a"), diagram("new"), diagram("x;y;edited"), diagram("c")]
    assert pair(old, new) == {0: 0, 2: 1, 3: 2}


def test_a_rewritten_diagram_is_known_by_its_neighbours():
    old = [diagram("a"), diagram("b"), diagram("c")]
    new = [diagram("new"), diagram("a"), diagram("rewritten"), diagram("c")]
    assert pair(old, new) == {1: 0, 2: 1, 3: 2}


def test_two_names_are_two_diagrams():
    assert pair([diagram("a", name="one")], [diagram("b", name="two")]) == {}


def test_one_model_in_two_views():
    old = [diagram("a", "old", detail="ops"), diagram("a", "old")]
    new = [
        diagram("a", "new", view="calls"),
        diagram("a", "new", detail="ops"),
        diagram("a", "new"),
    ]
    assert pair(old, new) == {1: 0, 2: 1}


@given(st.lists(st.sampled_from("abc"), max_size=6), st.integers(0, 6), st.booleans())
def test_an_insertion_changes_no_other(graphs, place, has_code):
    """Blocks of a chain may all have the same code, and a gallery's have none."""
    old = [diagram("mod" * has_code, graph) for graph in graphs]
    new = [*old[:place], diagram("mod" * has_code, "inserted"), *old[place:]]
    pairs = pair(old, new)
    assert sorted(pairs.values()) == list(range(len(old)))
    assert all(new[now] == old[was] for now, was in pairs.items())
