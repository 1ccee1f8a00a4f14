"""A timeline in SVG: the live bytes on top, then the rows of bars, then the calls' names."""

from collections.abc import Iterator
from html import escape
from math import ceil

from ...views.timeline.model import Bar, Row, Stretch, TimelineView
from ...views.wording import printable
from ..layout.metrics import text_width
from .packing import PlacedBar, packed

#: All in pixels.
_MARGIN, _GAP, _LINE = 8, 8, 14
_PAGE_WIDTH, _WIDEST_CALL, _WIDEST_TITLE, _WIDEST_ASIDE, _LONGEST_NAME = 700, 64, 170, 110, 190
_PROFILE_TOP, _PROFILE_HEIGHT = 22, 64
#: Names that do not fit under their calls are slanted by 45°, and then need this much of the axis.
_SLANTED_WIDTH, _SINE_OF_SLANT = 13.5, 0.71
#: The Tab key stops at no more bars than this. Those at the peak come first.
_MOST_STOPS = 48


class TimelinePainter:
    """Makes ``shapes``, ``width`` and ``height``, for a ``Chart``."""

    def __init__(self, view: TimelineView) -> None:
        self._view = view
        labels = [sum(map(text_width, _label(row))) for row in view.rows]
        self._left = ceil(max(*labels, text_width("live bytes"))) + _MARGIN + _GAP
        self._per_call = min((_PAGE_WIDTH - self._left - _MARGIN) / len(view.live), _WIDEST_CALL)
        self._right = self._x(len(view.live))
        self._widest = self._right
        bars = [bar for row in view.rows for bar in row.bars]
        self._stops = set(sorted(bars, key=lambda bar: bar.is_at_peak, reverse=True)[:_MOST_STOPS])
        self._most_bytes = max(*(bar.bytes for bar in bars), *(r.capacity or 0 for r in view.rows))
        self._y: float = _PROFILE_TOP + _PROFILE_HEIGHT + _GAP
        rows = [shape for row in view.rows for shape in self._row(row)]
        shapes = [*self._bands(), *self._profile(), *rows, *self._names()]
        self.shapes = "".join(shapes)
        self.width, self.height = ceil(self._widest) + _MARGIN, ceil(self._y) + _MARGIN

    def _x(self, call: float) -> float:
        return self._left + call * self._per_call

    def _bands(self) -> Iterator[str]:
        """Every other call or block is tinted from top to bottom, and the peak's call is marked."""
        height = self._y - _PROFILE_TOP
        for _, first, last in self._view.axis[::2]:
            yield _rect("rv-band", self._x(first), _PROFILE_TOP, self._span(first, last), height)
        width = max(self._per_call, 2)
        middle = self._x(self._view.peak_at + 0.5)
        yield _rect("rv-peak-call", middle - width / 2, _PROFILE_TOP, width, height)

    def _span(self, first: int, last: int) -> float:
        return (last - first + 1) * self._per_call

    def _profile(self) -> Iterator[str]:
        view, bottom = self._view, _PROFILE_TOP + _PROFILE_HEIGHT
        earlier, earlier_words = view.earlier_peak or (0, "")
        scale = _PROFILE_HEIGHT / max(*view.live, earlier, 1)
        outline = "".join(
            f"V{bottom - size * scale:.1f}H{self._x(end):.1f}"
            for end, size in _levels(view.live, ceil(1 / self._per_call))
        )
        yield f'<path class="rv-live-bytes" d="M{self._left} {bottom}{outline}V{bottom}Z"/>'
        yield _text("rv-end", self._left - _GAP, bottom - _PROFILE_HEIGHT / 2 + 4, "live bytes")
        words = f"peak {view.peak}"
        if earlier_words:
            y = bottom - earlier * scale
            yield f'<path class="rv-earlier-peak" d="M{self._left} {y:.1f}H{self._right:.1f}"/>'
            words += f", was {earlier_words}"
        half = text_width(words, bold=True) / 2
        middle = max(min(self._x(view.peak_at + 0.5), self._right - half), half + _MARGIN)
        self._widest = max(self._widest, middle + half)
        yield _text("rv-peak-words", middle, _PROFILE_TOP - 6, words)

    def _row(self, row: Row) -> Iterator[str]:
        bars, thickness = packed(row, self._most_bytes)
        # A storage's bars are named above it, where there is room for any of them.
        names = [self._name_above(each.bar, row) for each in bars] if row.capacity else []
        self._y += _LINE * any(names)
        top = self._y + max(_LINE - thickness, 0) / 2
        title, aside = _label(row)
        yield (
            f'<text class="rv-end rv-row-title" x="{self._left - _GAP}" '
            f'y="{top + thickness / 2 + 4:.1f}">{escape(title)}'
            f'<tspan class="rv-aside">{escape(aside)}</tspan></text>'
        )
        if row.capacity:
            first, last = min(b.first for b in row.bars), max(b.last for b in row.bars)
            yield _rect("rv-storage", self._x(first), top, self._span(first, last), thickness)
        yield from (self._bar(each, top) for each in bars)
        for each, name in zip(bars, names, strict=False):
            if name:
                yield _text("rv-start", self._x(each.bar.first) + 1, top - 3, name)
        if len(bars) == 1 and not row.capacity:
            yield self._size_beside(bars[0].bar, top + thickness / 2 + 4)
        self._y += max(thickness, _LINE) + 5

    def _name_above(self, bar: Bar, row: Row) -> str:
        """As much as fits before the next bar of its storage starts."""
        later = [each.first for each in row.bars if each is not bar and each.first >= bar.first]
        room = self._x(min(later, default=len(self._view.live))) - self._x(bar.first) - 4
        if len(self._view.axis) < len(self._view.live):
            return ""  # The few that fit among blocks would seem to be the ones that matter.
        choices = (f"{bar.name}, {bar.size}", bar.size)
        return next((each for each in choices if text_width(each) <= room), "")

    def _bar(self, placed: PlacedBar, row_top: float) -> str:
        bar = placed.bar
        kind = "rv-tensor rv-at-peak" if bar.is_at_peak else "rv-tensor"
        hooks = f'data-bytes="{bar.bytes}" data-from="{bar.first}" data-to="{bar.last}"'
        if bar.vertex is not None:
            hooks += f' data-cell="{bar.vertex}"' + ' tabindex="0"' * (bar in self._stops)
        span = self._span(bar.first, bar.last)
        inset = min(1.5, span / 8)  # So that one bar does not run into the next.
        x, y = self._x(bar.first) + inset, row_top + placed.top
        shape = _rect("", x, y, max(span - 2 * inset, 1), placed.thickness)
        tip = escape(printable(f"{bar.name}: {bar.size}"))
        return f'<g class="{kind}" {hooks}><title>{tip}</title>{shape}</g>'

    def _size_beside(self, bar: Bar, y: float) -> str:
        start, end, width = self._x(bar.first) - 3, self._x(bar.last + 1) + 3, text_width(bar.size)
        if end + width > self._right and start - width > self._left:
            return _text("rv-end", start, y, bar.size)
        self._widest = max(self._widest, end + width)
        return _text("rv-start", end, y, bar.size)

    def _names(self) -> Iterator[str]:
        """The names of the calls or blocks, under the rows."""
        named, top = self._named(), self._y
        if all(text_width(name) <= self._span(first, last) - 4 for name, first, last in named):
            self._y += _LINE
            yield from (_text("", self._middle(each), top + 11, each.title) for each in named)
            return
        for each in named:
            x = self._middle(each) + 3
            name = _cut(each.title, min(_LONGEST_NAME, (x - 2) / _SINE_OF_SLANT))
            self._y = max(self._y, top + _GAP + text_width(name) * _SINE_OF_SLANT)
            place = f"translate({x:.1f} {top + _GAP:.1f}) rotate(-45)"
            yield f'<text class="rv-end" transform="{place}">{escape(name)}</text>'

    def _named(self) -> list[Stretch]:
        """Those that have room for a name. The peak's comes first, and then the longest."""

        def rank(each: Stretch) -> tuple[bool, int]:
            return each.holds(self._view.peak_at), each.last - each.first

        named: list[Stretch] = []
        for each in sorted(self._view.axis, key=rank, reverse=True):
            gaps = (abs(self._middle(each) - self._middle(other)) for other in named)
            if each.title and min(gaps, default=_SLANTED_WIDTH) >= _SLANTED_WIDTH:
                named.append(each)
        return sorted(named, key=lambda each: each.first)

    def _middle(self, stretch: Stretch) -> float:
        return self._x((stretch.first + stretch.last + 1) / 2)


def _levels(live: list[int], calls_to_a_pixel: int) -> Iterator[tuple[int, int]]:
    """The profile's steps, each with the call at which it ends. A pixel shows its highest."""
    for start in range(0, len(live), calls_to_a_pixel):
        end = min(start + calls_to_a_pixel, len(live))
        yield end, max(live[start:end])


def _label(row: Row) -> tuple[str, str]:
    return _cut(row.title, _WIDEST_TITLE), row.aside and f"  {_cut(row.aside, _WIDEST_ASIDE)}"


def _cut(text: str, width: float) -> str:
    text = printable(text)
    if text_width(text) <= width:
        return text
    while text and text_width(f"{text}…") > width:
        text = text[:-1]
    return f"{text}…"


def _rect(kind: str, x: float, y: float, width: float, height: float) -> str:
    named = f' class="{kind}"' if kind else ""
    return f'<rect{named} x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"/>'


def _text(kind: str, x: float, y: float, words: str) -> str:
    named = f' class="{kind}"' if kind else ""
    return f'<text{named} x="{x:.1f}" y="{y:.1f}">{escape(printable(words))}</text>'
