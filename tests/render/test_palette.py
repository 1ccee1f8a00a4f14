"""The colours that carry meaning, as colour-blind readers see them and as a grey print has them."""

import re
from functools import cache
from itertools import combinations, pairwise

import pytest
from coloraide import Color

from sphinxcontrib_relayviz.render.palette import chart_sheets, variables_css
from sphinxcontrib_relayviz.views.grids.colours import HUES, Colouring
from sphinxcontrib_relayviz.views.grids.model import Colour

BLINDNESSES = ["protan", "deutan", "tritan"]
#: In CIEDE2000, where about 2 can just be seen: for cells that touch, and for a cell and its key.
SIDE_BY_SIDE, APART = 2.5, 4.5
TONES = re.findall(r"rv-tone-\d \{ fill-opacity: ([\d.]+)", chart_sheets()["grid"])

pytestmark = pytest.mark.parametrize("is_dark", [False, True], ids=["light", "dark"])


def named(name, is_dark):
    return Color(re.findall(rf"--rv-{name}: (#\w+)", variables_css())[is_dark])


@cache
def cell(colour, is_dark):
    hue, tone = named(f"hue-{colour.hue}", is_dark), float(TONES[colour.shade])
    return named("paper", is_dark).mix(hue, tone, space="srgb")


def least_difference(pairs, sight):
    return min(a.filter(sight).delta_e(b.filter(sight), method="2000") for a, b in pairs)


def owners(count, is_dark):
    colouring = Colouring(["lane"], [range(count)])
    return [cell(colouring.colour(owner), is_dark) for owner in range(count)]


@pytest.mark.parametrize("sight", [*BLINDNESSES, "grayscale"])
def test_neighbouring_owners_and_neighbouring_shares_differ(sight, is_dark):
    shades = [named(f"shade-{share}", is_dark) for share in range(6)]
    for colours in (shades, *(owners(count, is_dark) for count in (8, 16, 32))):
        assert least_difference(pairwise(colours), sight) > SIDE_BY_SIDE


@pytest.mark.parametrize("sight", BLINDNESSES)
def test_any_two_of_eight_owners_differ_and_so_do_neighbouring_hues_in_one_tone(sight, is_dark):
    assert least_difference(combinations(owners(HUES, is_dark), 2), sight) > APART
    hues = [cell(Colour(hue % HUES, 1), is_dark) for hue in range(HUES + 1)]
    assert least_difference(pairwise(hues), sight) > APART


def test_labels_can_be_read_on_every_cell(is_dark):
    assert min(named("text", is_dark).contrast(each) for each in owners(32, is_dark)) >= 4.5
