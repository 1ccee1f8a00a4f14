"""A scene as a listing, for terminals and manual pages."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ...views.scene.model import Card, Edge, Scene
from ...views.wording import MARK_SIGNS, printable
from ..layout.metrics import frame_title, opens
from ..layout.outline import nesting

_WIDEST_COLUMN = 56


def to_text(scene: Scene) -> str:
    rows = list(_outline(scene) if scene.form == "nest" else _listing(scene))
    signed = any(sign for sign, _, _ in rows)
    width = max((len(left) for _, left, _ in rows if len(left) <= _WIDEST_COLUMN), default=0)
    return "\n".join(
        printable(f"{sign:{2 * signed}}{left:{width}}  {right}".rstrip())
        if signed
        else printable(f"{left:{width}}  {right}".rstrip())
        for sign, left, right in rows
    )


def _outline(scene: Scene) -> Iterator[tuple[str, str, str]]:
    for index, depth in nesting(scene):
        card = scene.cards[index]
        yield _sign(card), f"{'  ' * depth}{card.title}", _remarks(card)


def _listing(scene: Scene) -> Iterator[tuple[str, str, str]]:
    arriving: dict[int, list[Edge]] = defaultdict(list)
    for edge in scene.edges:
        if edge.kind != "call":
            arriving[edge.target].append(edge)
    # A block's ways in are added last, but read best first.
    order = sorted(
        range(len(scene.cards)), key=lambda i: scene.cards[i].kind != "port" or i in arriving
    )
    ids = {card: f"%{position}" for position, card in enumerate(order)}
    around: list[int] = []
    for index in order:
        card = scene.cards[index]
        frames = scene.around(card.group)
        for depth, frame in enumerate(frames):
            if around[depth : depth + 1] != [frame]:
                group = scene.groups[frame]
                yield "", f"{'  ' * depth}{frame_title(group)}:", _see(opens(group))
        around = frames
        operands = ", ".join(_operand(edge, ids[edge.source]) for edge in arriving[index])
        title = f"{card.title} {card.aside}" if card.kind == "repeat" else card.title
        call = f"{title}({operands})" if operands else title
        yield _sign(card), f"{'  ' * len(frames)}{ids[index]} = {call}", _remarks(card)


def _operand(edge: Edge, source: str) -> str:
    note = {"loop": "previous", "removed": "was"}.get(edge.kind, "")
    return f"{source} [{label}]" if (label := f"{note} {edge.label}".strip()) else source


def _sign(card: Card) -> str:
    signs = MARK_SIGNS | {"differs": "~", "highlight": "*", "focus": "*", "match": "*"}
    return next((signs[state] for state in card.states if state in signs), "")


def _remarks(card: Card) -> str:
    types = [text for text, kind in card.lines if kind == "type"]
    # A line that starts with a space goes on from the one before, as in a long formula.
    lines = "\n".join(text for text, kind in card.lines if kind != "type")
    others = [text.strip() for text in re.sub(r"\n +", " ", lines).split("\n")]
    aside = card.aside * (card.kind != "repeat")
    remarks = *types, aside, *others, shade_bar(card.family), _see(opens(card))
    return "; ".join(filter(None, remarks))


def shade_bar(family: str) -> str:
    """What stands in text for a shade of ``color-by``. Other families have none."""
    kind, _, level = family.partition("-")
    return "■" * int(level) if kind == "shade" else ""


def _see(picture: int | None) -> str:
    return "" if picture is None else f"see [{picture}]"
