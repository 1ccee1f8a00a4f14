"""A reshape stays in its own module, so that equal modules in a row are not said to vary."""

import pytest

from tests.views.overview.models import Model, drawn


def stack(turned_in=(), is_turned_after=False):
    """Four layers, with the module paths that an importer gives to every operator."""
    model = Model()
    x = model.input("x", 8, 8)

    def turn(value, scope):
        return model.op("permute_dims", value, attrs={"axes": (1, 0)}, scope=scope)

    for index in range(4):
        scope = ("layers", str(index))
        x = model.op("matmul", x, model.weight("", 8, 8), scope=(*scope, "linear"))
        x = model.op("sin", model.op("cos", x, scope=scope), scope=scope)
        x = turn(x, scope) if index in turned_in else x
    return model.graph(turn(x, ()) if is_turned_after else x)


@pytest.mark.parametrize(
    ("graph", "varies"),
    [
        (stack(turned_in=range(4)), False),
        (stack(is_turned_after=True), False),
        (stack(turned_in=[3]), True),
    ],
    ids=["at the end of each", "after the last", "in the last alone"],
)
def test_a_repeat_varies_only_by_the_reshapes_of_its_own_units(graph, varies):
    scene = drawn(graph).scene_set.scenes[0]
    frames = [frame.title for frame in scene.groups if frame.units == 4]
    cards = [" ".join(text for text, _ in card.lines) for card in scene.cards if card.units == 4]
    [words] = frames + cards
    assert ("vary" in words) == varies
