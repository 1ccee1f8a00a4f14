"""Graphviz attributes that paint and letter a card, for a DOT file and for a styled card."""

from collections.abc import Mapping
from html import escape

from ...views.scene.model import Card, Edge, Frame
from ...views.unimported import UNIMPORTED
from ...views.wording import MARK_SIGNS
from ..layout.metrics import TEXT_SIZE, TITLE_SIZE, frame_title, is_slight, opens, shown
from ..palette import colour

FONT = "Helvetica,Arial,Liberation Sans,Nimbus Sans"
_EDGE_STYLES = dict.fromkeys(("removed", "loop", "after"), "dashed")
_EDGE_STYLES |= dict.fromkeys(("call", "side"), "dotted")


def card_attributes(card: Card, tints: Mapping[str, str], in_diff: bool) -> dict[str, str]:
    mark = next((state for state in card.states if state in MARK_SIGNS), "")
    paint = mark or tints.get(card.backend) or ("plain" if in_diff else card.family)
    paint = "changed" if "differs" in card.states and not mark else paint
    lit = "highlight" in card.states or "focus" in card.states
    dashed = is_slight(card) or mark == "removed" or card.kind == "weight" or "side" in card.states
    outline = f"{paint}-line"
    if UNIMPORTED in card.states and not mark:
        dashed, outline = True, "removed-line"
    sign = f"{MARK_SIGNS[mark]} " if mark else ""
    size = TEXT_SIZE if is_slight(card) else TITLE_SIZE
    head = f'<font point-size="{size}"><b>{text(sign + card.title)}</b></font>'
    if card.aside:
        head += text(f"  {card.aside}")
    if opens(card) is not None:
        head += _muted(f"  [{opens(card)}]")
    rows = [head]
    for line, kind in card.lines:
        rows.append(f"<i>{_muted(line)}</i>" if kind in ("weight", "caveat") else _muted(line))
    vertices = "".join(f"<tr><td>{row}</td></tr>" for row in rows)
    return {
        "label": f'<<table border="0" cellspacing="0" cellpadding="0">{vertices}</table>>',
        "shape": "box",
        "style": "filled"
        + ",rounded" * (card.kind not in ("weight", "constant"))
        + ",dashed" * dashed,
        "fillcolor": colour(paint),
        "color": colour("highlight" if lit else outline),
        "fontcolor": colour("text"),
        "penwidth": "3" if lit else "2" if mark or card.kind == "output" else "1",
        "peripheries": "2" if card.kind == "repeat" else "1",
        "margin": "0.14,0.04",
        "width": "0.6",
        "height": "0.25",
        "fixedsize": "false",
    }


def edge_attributes(edge: Edge) -> dict[str, str]:
    style = _EDGE_STYLES.get(edge.kind)
    attributes = {"style": style} if style else {}
    return attributes | ({"color": colour("removed-line")} if edge.kind == "removed" else {})


def group_attributes(group: Frame, tints: Mapping[str, str]) -> dict[str, str]:
    paint = tints.get(group.backend, "frame")
    number = f"  [{opens(group)}]" if opens(group) is not None else ""
    return {
        "label": f"<<b>{text(frame_title(group))}</b>{number}>",
        "style": "rounded,filled" + ",dashed" * (group.mark == "removed"),
        "fillcolor": colour(paint),
        "color": colour(f"{group.mark or paint}-line"),
    }


def text(words: str) -> str:
    """Words for an HTML-like label. Graphviz reads ``\\N`` and its like even there."""
    spelled = escape(shown(words)).replace("&#x27;", "&#39;").replace("\\", "\\\\")
    return spelled.replace("]", "&#93;") if "]]" in spelled or spelled == "]" else spelled or " "


def _muted(words: str) -> str:
    return f'<font color="{colour("muted")}">{text(words)}</font>'
