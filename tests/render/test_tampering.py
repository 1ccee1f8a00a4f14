"""Whatever part of a cached drawing is tampered with, no script gets into a page."""

import json
from dataclasses import replace

from bs4 import BeautifulSoup

from sphinxcontrib_relayviz.graph import GeneratedCode, Step
from sphinxcontrib_relayviz.options import ViewOptions
from sphinxcontrib_relayviz.render.drawing import Drawing
from sphinxcontrib_relayviz.render.html.viewer import to_html
from sphinxcontrib_relayviz.render.pipeline import draw
from tests.graphs import ENGINE, chain

MARKUP = (
    "<script>alert(1)</script>",
    '<rect onload="alert(1)"/>',
    '<a href="javascript:alert(1)"><text>x</text></a>',
    "<foreignObject><iframe></iframe></foreignObject>",
)
ACTIVE = "script, [onload], [href^=javascript], iframe"


def tampered(data, markup):
    """Each copy of the data that has the markup in one of its texts, or in place of a number."""
    if isinstance(data, list):
        for index, item in enumerate(data):
            yield from (
                [*data[:index], each, *data[index + 1 :]] for each in tampered(item, markup)
            )
    elif isinstance(data, dict):
        for name, item in data.items():
            yield from (data | {name: each} for each in tampered(item, markup))
    elif isinstance(data, str) and data.endswith("</svg>"):
        yield data.replace("</svg>", f"{markup}</svg>")
    else:
        yield f'"></script>{markup}'


def test_each_part_of_a_drawing():
    first, second = (replace(chain(*ops), text="a\nb") for ops in ("ab", "ac"))
    code = (GeneratedCode("kernel", "c", "int x;"),)
    series = (
        Step(first),
        Step(first, "Idle", True),
        Step(second, "Edit"),
        Step(second, "c", True, code),
    )
    drawing = draw(series, ViewOptions(ir=True, costs=True, color_by="bytes"), "html", ENGINE)
    accepted = 0
    for data in tampered(json.loads(drawing.dumps()), "".join(MARKUP)):
        if loaded := Drawing.loads(json.dumps(data), "html"):
            accepted += 1
            assert not BeautifulSoup(to_html(loaded, "p", {}), "html.parser").select(ACTIVE)
    assert accepted > 10
