"""A gallery's thumbnail.

A whole diagram would be unreadable at that size. So the thumbnail is a window on the most telling
part of it, in which cards have only their titles.
"""

from collections.abc import Iterator
from dataclasses import replace

from ..errors import RelayvizError
from ..render.dot.source import dot_graph, to_dot
from ..render.layout.engine import Engine
from ..render.layout.geometry import Box, Geometry
from ..render.layout.metrics import frame_title_size
from ..render.palette import backend_tints
from ..render.parts import Chart
from ..render.pipeline import draw
from ..render.pipeline.views import own_view
from ..render.svg.markup import chart_svg, size_of, svg_file
from ..render.svg.picture import to_svg
from ..views.graph.steps import view_steps
from ..views.overview.fit.compose import compose
from ..views.scene.model import Card, Frame, Scene
from ..views.scene.stubs import cut_long_edges
from .figure import Figure

#: The size that the gallery's style sheet gives it.
_SIZE = 160, 112
#: The size of the window on the picture. At this scale, titles of 13 px come out at 8.
_WINDOW = 260, 182
_MARGIN = 8
_MOST_CHARACTERS = 24
_MOST_CARDS, _OVERVIEW_CARDS = 60, 11
_EDGE_ALLOWANCE = 200
#: The score of a card that is marked or offloaded, in choosing the window. An ordinary card scores
#: 2.
_TELLING = 6
_CLOSE_SET = {"ranksep": "0.22", "nodesep": "0.18"}


def thumbnail(figure: Figure, engine: Engine) -> str:
    """The thumbnail as SVG. It is blank if drawing fails, which the directive will report."""
    try:
        picture, window = _detail(figure, engine)
    except RelayvizError:
        picture, window = "", Box(0, 0, *_WINDOW)
    x, y, width, height = window
    place = f'x="{x:g}" y="{y:g}" width="{width}" height="{height}"'
    # It has no background, so that it suits a dark page too. The cards that are cut off fade out.
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_SIZE[0]}" height="{_SIZE[1]}" '
        f'viewBox="{x:g} {y:g} {width} {height}"><style>rect.rv-paper{{display:none}}</style>'
        '<filter id="soft"><feGaussianBlur stdDeviation="3"/></filter>'
        f'<mask id="fade" maskUnits="userSpaceOnUse" {place}><rect {place} fill="white"/>'
        f'<rect {place} fill="none" stroke="black" stroke-width="{_MARGIN}" filter="url(#soft)"/>'
        f'</mask><g mask="url(#fade)">{picture}</g></svg>'
    )


def _detail(figure: Figure, engine: Engine) -> tuple[str, Box]:
    """The picture as SVG, and the part of it to show."""
    view = figure.view
    if own_view(figure.series, view):
        tabs_drawn = draw(figure.series, view, "svg", engine).tabs()
        if charts := [chart for tab in tabs_drawn for chart in tab.parts_of(Chart)]:
            return _whole(svg_file(chart_svg(charts[0])))
        view = replace(view, view="auto")
    tabs = [tab for step in view_steps(figure.series, view) for tab in step.tabs]
    if not tabs:  # The step that was chosen is generated code.
        tabs = list(next(view_steps(figure.series, replace(view, step="0", function=""))).tabs)
    tab = next((each for each in tabs if each.marks), tabs[0])
    view_graph = tab.view_graph
    is_long = sum(not vertex.in_kernel for vertex in view_graph.vertices) > _MOST_CARDS
    budget = _OVERVIEW_CARDS if is_long and view_graph.form == "dataflow" else None
    scene = _titles_only(compose(view_graph, "none", budget, None).scenes[0])
    scene = cut_long_edges(scene, _EDGE_ALLOWANCE)
    tints = backend_tints({f.backend for step in figure.series for f in step.graph.functions})
    source = dot_graph(to_dot(scene, "TB", tints, lettered=False), **_CLOSE_SET)
    geometry = Geometry(engine.run(source, "json0").decode())
    picture = to_svg(
        scene,
        geometry,
        tab.description,
        tints,
        in_diff=bool(tab.marks),
        standalone=True,
    )
    return svg_file(picture), _best_window(scene, geometry)


def _whole(picture: str) -> tuple[str, Box]:
    """The picture with a window that holds all of it, since a chart is known by its pattern."""
    width, height = size_of(picture)
    zoom = max((width + 2 * _MARGIN) / _WINDOW[0], (height + 2 * _MARGIN) / _WINDOW[1])
    across, down = round(_WINDOW[0] * zoom), round(_WINDOW[1] * zoom)
    return picture, Box(round((width - across) / 2), round((height - down) / 2), across, down)


def _titles_only(scene: Scene) -> Scene:
    def brief(card: Card) -> Card:
        aside = card.aside * (card.kind == "repeat")
        return replace(card, title=_short(card.title), aside=aside, lines=(), extent=None)

    def plain(group: Frame) -> Frame:
        title = f"on {group.backend}" if group.backend else group.title
        return replace(group, title=_short(title), extent=None)

    return replace(
        scene,
        cards=tuple(map(brief, scene.cards)),
        edges=tuple(edge._replace(label="") for edge in scene.edges),
        groups=tuple(map(plain, scene.groups)),
    )


def _short(title: str) -> str:
    return title if len(title) <= _MOST_CHARACTERS else f"{title[: _MOST_CHARACTERS - 1]}…"


def _best_window(scene: Scene, geometry: Geometry) -> Box:
    """The window whose uncut cards have the highest score, centred on those cards."""
    worth = [(geometry.cards[index], _worth(card)) for index, card in enumerate(scene.cards)]
    for index, frame in geometry.frames.items():
        if (group := scene.groups[index]).backend:
            worth.append((Box(frame.x, frame.y, *frame_title_size(group)), _TELLING))
    width, height = (length - 2 * _MARGIN for length in _WINDOW)

    def contents() -> Iterator[list[tuple[Box, int]]]:
        for top in sorted({box.y for box, _ in worth}):
            row = [each for each in worth if top <= each[0].y <= top + height - each[0].height]
            for left in sorted({box.x for box, _ in row}):
                yield [each for each in row if left <= each[0].x <= left + width - each[0].width]

    best = max(contents(), key=lambda cards: sum(value for _, value in cards), default=[])
    boxes = [box for box, _ in best or worth[:1]] or [Box(0, 0, 0, 0)]
    across = min(box.x for box in boxes) + max(box.x + box.width for box in boxes)
    down = min(box.y for box in boxes) + max(box.y + box.height for box in boxes)
    return Box(round((across - _WINDOW[0]) / 2), round((down - _WINDOW[1]) / 2), *_WINDOW)


def _worth(card: Card) -> int:
    if card.states or card.backend:
        return _TELLING
    return 1 if card.kind in ("input", "weight", "constant", "port", "stub") else 2
