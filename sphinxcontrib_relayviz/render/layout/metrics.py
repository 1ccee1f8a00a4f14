"""The sizes of text and cards. We measure them, so that no installed font changes a page."""

from functools import lru_cache
from math import ceil
from unicodedata import combining, east_asian_width

from ...views.scene.model import Card, Frame
from ...views.wording import MARK_SIGNS, printable

TITLE_SIZE, TEXT_SIZE = 13, 11
TITLE_HEIGHT, LINE_HEIGHT, SWATCH_HEIGHT = 16, 14, 8
PADDING = 5
#: Room for the sign that opens a block, and for the steps behind a repeat.
TOGGLE_WIDTH, STACK_DEPTH = 18, 6
SWATCH_STEP = 8
#: Longer text is cut short on the card, and is whole in its details.
_MOST_CHARACTERS = 72
#: For a reader whose font is a little wider than Helvetica.
_SLACK = 1.05
#: With no Helvetica to hand, a reader may letter in DejaVu Sans, which is this much wider.
WIDEST_FONT = 1.15

_DIGITS = "#$0123456789"
# Helvetica's advance widths, in hundredths of the font size. Arial's are the same.
_REGULAR = {
    19: "'", 22: "ijl", 26: "|", 28: " !,./:;I[\\]ft·", 33: "()-`r{}", 35: '"', 39: "*", 47: "^",
    50: "Jcksvxyz", 56: f"{_DIGITS}?L_abdeghnopqu–", 58: "+<=>~×−", 61: "FTZ", 67: "&ABEKPSVXY",
    72: "CDHNRUw", 78: "GOQ", 83: "Mm", 89: "%", 94: "W", 100: "→…@",
}  # fmt: skip
_BOLD = {
    24: "'", 28: " ,./I\\ijl|·", 33: "!()-:;[]`ft", 39: "*r{}", 47: '"', 50: "z",
    56: f"{_DIGITS}J_aceksvxy–", 58: "+<=>^~×−", 61: "?FLTZbdghnopqu", 67: "EPSVXY",
    72: "&ABCDHKNRU", 78: "GOQw", 83: "M", 89: "%m", 94: "W", 100: "→…@",
}  # fmt: skip
_ADVANCES = [
    {character: width for width, characters in table.items() for character in characters}
    for table in (_REGULAR, _BOLD)
]


def shown(text: str) -> str:
    text = printable(text)
    return text if len(text) <= _MOST_CHARACTERS else f"{text[: _MOST_CHARACTERS - 1]}…"


@lru_cache(maxsize=8192)
def text_width(text: str, size: int = TEXT_SIZE, bold: bool = False) -> float:
    advances = _ADVANCES[bold]
    return sum(advances.get(c) or _unlisted(c) for c in shown(text)) * size / 100 * _SLACK


def _unlisted(character: str) -> int:
    return 0 if combining(character) else 110 if east_asian_width(character) in "WF" else 70


def is_slight(card: Card) -> bool:
    """Whether the card only stands for something that is drawn elsewhere."""
    return card.kind in ("port", "stub", "upstream", "downstream")


def opens(card: Card | Frame) -> int | None:
    return card.extent.opens if card.extent else None


def card_size(card: Card) -> tuple[int, int]:
    if is_slight(card):
        head = text_width(card.title) + (text_width(f"  {card.aside}") if card.aside else 0)
    else:
        size = TITLE_SIZE if card.kind == "repeat" else TEXT_SIZE
        aside = text_width(f"  {card.aside}", size, card.kind == "repeat") if card.aside else 0
        head = text_width(card.title, TITLE_SIZE, bold=True) + aside
    width = max(head, SWATCH_STEP * len(card.swatches), *(text_width(t) for t, _ in card.lines))
    width += 28 if card.kind in ("input", "output") else 22
    width += 2 * TOGGLE_WIDTH * (opens(card) is not None)
    height = TITLE_HEIGHT + LINE_HEIGHT * len(card.lines) + SWATCH_HEIGHT * bool(card.swatches)
    height += PADDING if is_slight(card) else 2 * PADDING
    depth = STACK_DEPTH * (card.kind == "repeat")
    return 2 * ceil(max(width, 48) / 2) + depth, height + depth


def label_size(text: str) -> tuple[int, int]:
    return ceil(text_width(text)) + 8, LINE_HEIGHT


def frame_title_size(group: Frame) -> tuple[int, int]:
    width = text_width(frame_title(group), bold=True) + TOGGLE_WIDTH * 2 * (
        opens(group) is not None
    )
    return ceil(width), LINE_HEIGHT - 2


def frame_title(group: Frame) -> str:
    return f"{MARK_SIGNS[group.mark]} {group.title}" if group.mark else group.title
