"""All that a timeline says. Time is counted in calls, from 0, and sizes in bytes."""

from typing import NamedTuple


class Bar(NamedTuple):
    """A tensor, or several where there are too many to draw."""

    name: str
    bytes: int
    #: Its size in words, which may be a formula.
    size: str
    #: The call that makes it, and the last that needs it.
    first: int
    last: int
    is_at_peak: bool
    #: How many bytes into its storage it starts. None where it has memory of its own.
    offset: int | None = None
    #: The position of its card's vertex in the graph's picture, if it has one.
    vertex: int | None = None


class Row(NamedTuple):
    title: str
    #: Lighter words after the title.
    aside: str
    bars: list[Bar]
    #: For a storage, its bytes.
    capacity: int | None = None


class Stretch(NamedTuple):
    """A call on the axis, or the calls of one block."""

    title: str
    first: int
    last: int

    def holds(self, call: int) -> bool:
        return self.first <= call <= self.last


class TimelineView(NamedTuple):
    #: The bytes that are live during each call.
    live: list[int]
    peak_at: int
    #: The peak in words.
    peak: str
    #: That of the step before, in bytes and in words, where it was another.
    earlier_peak: tuple[int, str] | None
    axis: list[Stretch]
    rows: list[Row]
    #: Sentences on what it assumes or leaves out.
    notes: list[str]

    @property
    def peak_title(self) -> str:
        """The call or the block in which the peak lies."""
        return next((s.title for s in self.axis if s.holds(self.peak_at)), "")
