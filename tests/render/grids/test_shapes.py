"""Merging cells into boxes and dashes must not change which cells are filled."""

import random
import re

from sphinxcontrib_relayviz.render.grids.shapes import boxes, filled


def cells_under(markup):
    """The cells that the paths cover, each as often as it is covered."""
    for stroke, dashes, path in re.findall(
        r'(?:stroke-width="(\d+)" stroke-dasharray="([\d ]+)" )?d="([^"]*)"', markup
    ):
        if not stroke:
            for x, y, w, h in (map(int, e) for e in re.findall(r"M(\d+) (\d+)h(\d+)v(\d+)", path)):
                yield from ((x + i, y + j) for i in range(w) for j in range(h))
            continue
        thickness, (dash, gap) = int(stroke), map(int, dashes.split())
        for x, y, way, length in re.findall(r"M([\d.]+) ([\d.]+)([hv])(\d+)", path):
            start, middle = map(float, (x, y) if way == "h" else (y, x))
            for step in (each for each in range(int(length)) if each % (dash + gap) < dash):
                for side in range(thickness):
                    cell = start + step, middle - thickness / 2 + side
                    yield cell if way == "h" else cell[::-1]


def test_the_paths_cover_each_cell_of_a_colour_once_and_no_other():
    kinds_of_markup = set()
    for seed in range(60):
        choose = random.Random(seed)
        width, height = choose.randint(1, 70), choose.randint(1, 70)
        a, b, c, d = (choose.randint(1, 4) for _ in range(4))
        noise = choose.choice([0, 0, 0.05])
        cells = tuple(
            choose.randrange(3) if choose.random() < noise else (x // a * c + y // b * d) % 3
            for y in range(height)
            for x in range(width)
        )
        for kind, found in boxes(cells, width, (0, 1, 2)).items():
            markup = filled(found)
            kinds_of_markup.add(re.search(r"M[\d. ]+([hv])", markup)[1] * ("dash" in markup))
            wanted = [(at % width, at // width) for at, each in enumerate(cells) if each == kind]
            assert sorted(cells_under(markup)) == sorted(wanted), seed
    assert kinds_of_markup == {"", "h", "v"}
