from dataclasses import replace

from tests.graphs import cards, chain, drawn, picture, words


def with_matches(**matches):
    return replace(chain(*"abcde"), matches=matches)


def frames(svg):
    return [
        text for each in svg.iter() if each.get("class") == "rv-heading" for text in words(each)
    ]


def test_each_match_is_framed_by_name_and_its_cards_are_marked():
    drawing = drawn(with_matches(pair=((1, 2), (4, 5))))
    assert [card.get("data-op") for card in cards(picture(drawing), "match")] == list("abde")
    assert frames(picture(drawing)) == ["pair", "pair"]
    assert drawing.warnings == []


def test_a_match_that_overlaps_another_is_named_on_its_cards():
    svg = picture(drawn(with_matches(first=((1, 2),), second=((2, 3),))))
    assert frames(svg) == ["first"]
    notes = [[text for text in words(card) if "match" in text] for card in cards(svg, "match")]
    assert notes == [[], ["also in a match of second"], ["in a match of second"]]


def test_a_pattern_with_no_match_is_a_warning():
    [warning] = drawn(with_matches(found=((1,),), lost=())).warnings
    assert (warning.option, warning.message) == ("match", "the pattern lost matches nothing")


def test_a_match_in_any_step_is_enough():
    assert (
        drawn(with_matches(pair=((1, 2),)), replace(chain("z"), matches={"pair": ()})).warnings
        == []
    )


def test_the_name_of_a_pattern_is_a_selector():
    svg = picture(drawn(with_matches(pair=((3, 4),)), focus="pair", radius=0))
    assert [card.get("data-op") for card in cards(svg) if card.get("data-op")] == ["c", "d"]
