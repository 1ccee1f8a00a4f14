"""A scene and its geometry as SVG. Classes carry the look, so that themes can change it.

The markup holds no id or URL of its own. ``markup.py`` puts those in for each page.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from math import atan2, cos, sin

from ...views.scene.model import Card, Edge, Extent, Frame, Scene
from ...views.wording import MARK_SIGNS, printable
from ..layout import metrics
from ..layout.geometry import Box, Geometry, Route
from ..layout.geometry import number as n
from ..layout.metrics import is_slight, opens, shown
from .markup import svg_element
from .strokes import strokes_svg

#: For each card, the anchors that lead to it: an id, and the vertex that is meant.
Anchors = Mapping[int, Sequence[tuple[str, int]]]

_KINDS_WITH_A_LOOK = ("input", "output", "weight", "constant")


def to_svg(
    scene: Scene,
    geometry: Geometry,
    label: str,
    tints: Mapping[str, str],
    *,
    in_diff: bool = False,
    anchors: Anchors | None = None,
    standalone: bool = False,
) -> str:
    """A ``standalone`` picture is for a file, and so has no links and no data for the viewer."""
    parts = []
    for index, box in sorted(geometry.frames.items()):
        parts.append(_frame(scene.groups[index], box, tints))
    for index, edge in enumerate(scene.edges):
        parts += _edge(edge, geometry.routes.get(index))
    for index, box in sorted(geometry.frames.items()):
        y = geometry.frame_titles[index][1]
        parts.append(_heading(scene.groups[index], box.x + 9, y, tints, standalone))
    for index, card in enumerate(scene.cards):
        box = geometry.cards[index]
        if card.style:
            face = "".join(strokes_svg(geometry.strokes[index], geometry))
            right, top = box.x + box.width - 9, box.y + 9
            face += _toggle(card, right, top, (right, top + 18))
        else:
            face = "".join(_face(card, box))
        face += "".join(
            f'<rect class="rv-anchor" id="{escape(name)}" data-cell="{vertex}" {_place(box)}/>'
            for name, vertex in (anchors or {}).get(index, ())
        )
        parts.append(_card(card, face, tints, standalone))
    classes = ["rv-diff"] if in_diff else []
    return svg_element(geometry.width, geometry.height, "".join(parts), label, *classes)


def _card(card: Card, face: str, tints: Mapping[str, str], standalone: bool) -> str:
    classes = ["card", tints.get(card.backend, card.family), *card.states]
    classes += [card.kind] if card.kind in (*_KINDS_WITH_A_LOOK, "repeat") else []
    classes += ["slight"] * is_slight(card)
    style = dict(card.style)
    names = " ".join([*(f"rv-{name}" for name in classes), *style.get("class", "").split()])
    whole = [
        text for text in (card.title, *(t for t, _ in card.lines)) if shown(text) != printable(text)
    ]
    if tooltip := style.get("tooltip", "; ".join(whole)):
        face = f"<title>{escape(printable(tooltip))}</title>{face}"
    op = f' data-op="{escape(printable(card.op))}"' if card.op else ""
    if url := style.get("URL", style.get("href")):
        face = f'<a href="{escape(url)}">{face}</a>'
    elif opens(card) is not None and not standalone:
        face = f'<a href="#rv-ID-{opens(card)}">{face}</a>'
    elif op and not standalone:
        face = f"<a{op.replace('data-op', 'data-docs', 1)}>{face}</a>"
    return f'<g class="{escape(names)}"{op}{"" if standalone else _extent(card.extent)}>{face}</g>'


def _extent(extent: Extent | None) -> str:
    if extent is None:
        return ""
    fields = extent[:2] if extent.opens is None else extent
    return f' data-span="{" ".join(str(field) for field in fields if field is not None)}"'


def _face(card: Card, box: Box) -> Iterator[str]:
    if card.kind == "repeat":
        depth = metrics.STACK_DEPTH
        box = box._replace(width=box.width - depth, height=box.height - depth)
        # Units in series lie under one another, and those in parallel side by side.
        drop = "parallel" not in card.states
        box = box if drop else box._replace(height=box.height + depth)
        for shift in (depth, depth / 2):
            yield _outline(card, box._replace(x=box.x + shift, y=box.y + shift * drop))
    yield _outline(card, box)
    x = n(box.x + box.width / 2)
    y = box.y + (14.5 if is_slight(card) else metrics.PADDING + 12.5)
    aside = f'<tspan class="rv-aside">  {escape(shown(card.aside))}</tspan>' if card.aside else ""
    yield f'<text class="rv-title" x="{x}" y="{n(y)}">{escape(shown(card.title))}{aside}</text>'
    for text, kind in card.lines:
        y += metrics.LINE_HEIGHT
        look = "" if kind == "note" else f' class="rv-line-{kind}"'
        yield f'<text{look} x="{x}" y="{n(y)}">{escape(shown(text))}</text>'
    yield from _swatches(card.swatches, box.x + box.width / 2, y + 7.5)
    right, top = box.x + box.width - 14, box.y + 13
    # A card of one line has no room under its plus.
    yield _toggle(card, right, top, (right, top + 18) if card.lines else (box.x + 14, top + 4))
    for state in card.states:
        if state in MARK_SIGNS:
            yield f'<circle class="rv-badge" cx="{n(box.x + 1)}" cy="{n(box.y + 1)}" r="7.5"/>'
            yield f'<text class="rv-sign" x="{n(box.x + 1)}" y="{n(box.y + 5.5)}">'
            yield f"{MARK_SIGNS[state]}</text>"


def _outline(card: Card, box: Box) -> str:
    if card.kind in ("input", "output") or is_slight(card):
        radius = min(box.height / 2, 20)
    else:
        radius = 1 if card.kind in ("weight", "constant") else 7
    return f'<rect class="rv-box" {_place(box)} rx="{n(radius)}"/>'


def _place(box: Box) -> str:
    return f'x="{n(box.x)}" y="{n(box.y)}" width="{n(box.width)}" height="{n(box.height)}"'


def _swatches(families: Sequence[str], centre: float, y: float) -> Iterator[str]:
    step = metrics.SWATCH_STEP
    left = centre - step * len(families) / 2 + 2.75
    dashes: dict[str, str] = defaultdict(str)
    for index, family in enumerate(families):
        dashes[family] += f"M{n(left + index * step)} {n(y)}h2.5"
    for family, path in dashes.items():
        yield f'<path class="rv-swatch rv-swatch-{family}" d="{path}"/>'


def _toggle(part: Card | Frame, x: float, y: float, number_at: tuple[float, float]) -> str:
    """A boxed plus, and the number of the picture that it opens, for readers who cannot click."""
    if opens(part) is None:
        return ""
    return (
        f'<path class="rv-toggle" d="M{n(x - 5.5)} {n(y - 5.5)}h11v11h-11zm2.5 5.5h6"/>'
        f'<path class="rv-toggle rv-plus" d="M{n(x)} {n(y - 3)}v6"/>'
        f'<text class="rv-number" x="{n(number_at[0])}" y="{n(number_at[1])}">{opens(part)}</text>'
    )


def _frame(group: Frame, box: Box, tints: Mapping[str, str]) -> str:
    looks = ("frame", _frame_tint(group, tints), group.mark and f"frame-{group.mark}")
    classes = " ".join(f"rv-{look}" for look in looks if look)
    # A repeat is a pile, as its closed card is.
    shifts = (metrics.STACK_DEPTH / 2, 0) if group.units > 1 else (0,)
    boxes = (_place(box._replace(x=box.x + shift, y=box.y + shift)) for shift in shifts)
    outlines = "".join(f'<rect class="rv-box" {place} rx="10"/>' for place in boxes)
    return f'<g class="{classes}">{outlines}</g>'


def _frame_tint(group: Frame, tints: Mapping[str, str]) -> str:
    return tints.get(group.backend, "frame-repeat" if group.units > 1 else "")


def _heading(group: Frame, x: float, y: float, tints: Mapping[str, str], standalone: bool) -> str:
    title = metrics.frame_title(group)
    # In the frame's colour, so that an edge passes behind the title.
    words = metrics.text_width(title, bold=True)
    width = words + metrics.TOGGLE_WIDTH * (opens(group) is not None) * (1 + standalone)
    tint = f" rv-{name}" if (name := _frame_tint(group, tints)) else ""
    backing = f'<rect class="rv-box" {_place(Box(x - 1, y - 6, width + 1, 14))}/>'
    face = f'<g class="rv-frame rv-backing{tint}">{backing}</g>'
    face += f'<text x="{n(x)}" y="{n(y + 5)}">{escape(shown(title))}</text>'
    face += _toggle(group, x + words + 10, y + 1, (x + words + 28, y + 5))
    if group.extent is None or standalone:
        return f'<g class="rv-heading">{face}</g>'
    link = f'<a href="#rv-ID-{opens(group)}">{face}</a>'
    return f'<g class="rv-heading"{_extent(group.extent)}>{link}</g>'


def _edge(edge: Edge, route: Route | None) -> Iterator[str]:
    look = "" if edge.kind == "data" else f" rv-edge-{edge.kind}"
    path = _path(route) if route and route.points else "M0 0"
    yield f'<path class="rv-edge{look}" data-edge="{edge.source} {edge.target}" d="{path}"/>'
    if route and route.label and edge.label:
        x, y = route.label
        yield f'<text class="rv-label" x="{n(x)}" y="{n(y + 4)}">{escape(shown(edge.label))}</text>'


def _path(route: Route) -> str:
    first, *rest = (f"{n(x)} {n(y)}" for x, y in route.points)
    path = f"M{first}C{' '.join(rest)}"
    if route.tip is None:
        return path
    (x, y), (from_x, from_y) = route.tip, route.points[-1]
    angle = atan2(from_y - y, from_x - x)
    barbs = [f"{n(x + 6 * cos(angle + s))} {n(y + 6 * sin(angle + s))}" for s in (-0.55, 0.55)]
    return f"{path}L{n(x)} {n(y)}M{barbs[0]}L{n(x)} {n(y)} {barbs[1]}"
