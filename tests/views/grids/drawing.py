"""Draws a value as grids, and reads the cells back from the hooks in the SVG."""

from typing import NamedTuple
from xml.etree import ElementTree

from sphinxcontrib_relayviz import saved
from sphinxcontrib_relayviz.options import ViewOptions
from sphinxcontrib_relayviz.readers.series import label_passes, read_series
from sphinxcontrib_relayviz.render.parts import Chart, Note
from sphinxcontrib_relayviz.render.pipeline.own_views import draw_own_view
from sphinxcontrib_relayviz.render.pipeline.views import own_view
from sphinxcontrib_relayviz.render.svg.markup import chart_svg, is_inert


def series_of(value, passes=None, compare=None):
    """As it comes back from the cache."""
    series = read_series(value, passes=label_passes(passes), compare=compare, indexing=True)
    return saved.loads(saved.dumps(series))


def drawn(value, passes=None, compare=None, **options):
    return redrawn(series_of(value, passes, compare), **options)


def redrawn(series, is_interactive=False, **options):
    options = ViewOptions.parse(options)
    return Drawn(draw_own_view(own_view(series, options), series, options, is_interactive))


class Drawn(NamedTuple):
    drawing: object

    @property
    def warnings(self):
        return [each.text() for each in self.drawing.warnings]

    def tab(self, step=0, tab=0):
        return self.drawing.steps[step].tabs[tab]

    def charts(self, step=0, tab=0):
        return self.tab(step, tab).parts_of(Chart)

    def text(self, step=0, tab=0):
        notes = [note.text for note in self.tab(step, tab).parts_of(Note)]
        return "\n".join([*(chart.text for chart in self.charts(step, tab)), *notes])

    def hooks(self, buffer="", step=0, tab=0, kind="data-buffer"):
        """The attributes of each cell, by its index."""
        found = {}
        for svg in map(chart_svg, self.charts(step, tab)):
            assert is_inert(svg)
            for grid in ElementTree.fromstring(svg).iterfind(f".//*[@{kind}='{buffer}']"):
                for cell in grid.iterfind(".//*[@data-index]"):
                    index = tuple(int(each) for each in cell.get("data-index").split(",") if each)
                    assert index not in found or kind == "data-inverse"
                    found[index] = cell.attrib
        return found

    def owners(self, buffer="", **where):
        """For each cell that has owners, the set of them. An owner is its sorted (name, value)s."""
        return {
            index: {owner(**_pairs(each)) for each in hook["data-owners"].split("; ")}
            for index, hook in self.hooks(buffer, **where).items()
            if hook["data-owners"]
        }

    def having(self, attribute, buffer="", **where):
        return {index for index, hook in self.hooks(buffer, **where).items() if attribute in hook}

    def used(self, use, buffer, **where):
        hooks = self.hooks(buffer, **where)
        return {index for index, hook in hooks.items() if use in hook.get("data-use", "")}


def owner(**values):
    return tuple(sorted(values.items()))


def _pairs(text):
    return {name: int(value) for name, value in (each.split("=") for each in text.split())}


def thread(x):
    return owner(**{"threadIdx.x": x})
