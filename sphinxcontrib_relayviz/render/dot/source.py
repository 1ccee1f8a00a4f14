"""Scene to DOT. Ids are generated, and users' text goes into labels only."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...views.scene.model import Scene
from ..layout.column import Column
from ..layout.geometry import BACKSLASH
from ..layout.metrics import TEXT_SIZE, WIDEST_FONT, card_size, frame_title_size, label_size
from ..layout.outline import Outline
from ..palette import colour
from . import lettering
from .steering import Steering

#: Graphviz gives an edge label a rank of its own, which doubles the cost of a large layout.
_MOST_CARDS_WITH_ROOMY_LABELS = 120
_MOST_CARDS_WITHOUT_HASTE = 150


def to_dot(
    scene: Scene,
    direction: str,
    tints: Mapping[str, str],
    *,
    lettered: bool,
    in_diff: bool = False,
    hasty: bool = False,
) -> str:
    """The scene's statements, for ``dot_graph``.

    Unless ``lettered``, cards are blank boxes of the sizes that we will draw them at.
    """
    from graphviz import Digraph

    graph = Digraph(
        graph_attr={"rankdir": direction, "nodesep": "0.25", "compound": "true", "pad": "0.1"},
        node_attr={"shape": "box", "fixedsize": "true", "label": ""},
        edge_attr={"arrowsize": "0.6"},
    )
    labelled = any(edge.label for edge in scene.edges)
    roomy = len(scene.cards) <= _MOST_CARDS_WITH_ROOMY_LABELS
    graph.graph_attr["ranksep"] = "0.3" if roomy or not labelled else "0.45"
    if hasty or len(scene.cards) > _MOST_CARDS_WITHOUT_HASTE:
        graph.graph_attr["nslimit"] = "1"
    font = {"fontname": lettering.FONT, "fontsize": str(TEXT_SIZE)}
    if lettered or any(card.style for card in scene.cards):
        graph.node_attr.update(font)
    if lettered:
        graph.graph_attr.update(font, fontcolor=colour("muted"))
        graph.edge_attr.update(font, color=colour("edge"), fontcolor=colour("muted"))
    own_layout = Outline if scene.form == "nest" else Column if scene.tangled else None
    outline = own_layout(scene, WIDEST_FONT if lettered else 1) if own_layout else None
    if outline:
        graph.graph_attr["layout"] = "nop2"

    frames: dict[int | None, Any] = {None: graph}
    for index, group in enumerate(() if outline else scene.groups):
        attributes = {"label": _blank(*frame_title_size(group)), "labeljust": "l", "margin": "10"}
        if lettered:
            attributes |= lettering.group_attributes(group, tints)
        frames[index] = Digraph(f"cluster_{index}", graph_attr=attributes)
    steering = Steering(scene, direction)
    for index, card in enumerate(scene.cards):
        size = outline.size(index) if outline else card_size(card)
        width, height = (f"{length / 72:.4f}" for length in size)
        attributes = {"width": width, "height": height}
        if lettered or card.style:
            painted = lettering.card_attributes(card, tints, in_diff)
            if not lettered:
                painted["label"] = painted["label"].replace("\\\\", BACKSLASH)
            fixed = attributes | {"fixedsize": "true", "margin": "0"} if outline else {}
            attributes = painted | fixed | dict(card.style)
        if outline:
            attributes["pos"] = outline.position(index)
        elif index in steering.pairs:
            attributes["group"] = f"g{steering.pairs[index]}"
        frames.get(card.group, graph).node(f"n{index}", _attributes=attributes)
    for index, (_, frame) in enumerate(steering.forks):
        ink = {"color": colour("edge")} if lettered else {}
        frames[frame].node(f"f{index}", shape="point", width="0.01", height="0.01", **ink)
    # Innermost first, since a subgraph is copied into its parent as text.
    for index in sorted(range(len(frames) - 1), key=lambda frame: -len(scene.around(frame))):
        frames[scene.groups[index].parent].subgraph(frames[index])

    for index, entry in enumerate(steering.forks):
        graph.edge(f"n{entry[0]}", f"f{index}", id=f"f{index}", **steering.trunk(entry))
    for index, edge in enumerate(scene.edges):
        if edge.kind == "cut":
            continue
        attributes = {"id": f"e{index}"} | (lettering.edge_attributes(edge) if lettered else {})
        if outline:
            attributes |= outline.spline(edge)
        else:
            attributes |= steering.of(edge)
        if edge.label and scene.form != "nest":
            label = (
                f"<{lettering.text(f' {edge.label} ')}>"
                if lettered
                else _blank(*label_size(edge.label))
            )
            attributes["label" if roomy else "headlabel"] = label
        tail = f"n{edge.source}"
        if (fork := steering.fork_of.get(edge)) is not None:
            tail, attributes["id"] = f"f{fork}", f"e{index}f{fork}"
        graph.edge(tail, f"n{edge.target}", _attributes=attributes)
    defaults = Digraph()
    for kind in ("graph", "node", "edge"):
        defaults.attr(kind, **getattr(graph, f"{kind}_attr"))
    return "".join([*defaults.body, *graph.body])


def dot_graph(statements: str, **settings: str) -> str:
    """A whole graph, with attributes such as its title or its size."""
    from graphviz import Digraph

    graph = Digraph(body=[statements])
    graph.attr("graph", **settings)  # At the end, or frames would inherit a title.
    return str(graph.source)


def titled_graph(statements: str, title: Sequence[str], **settings: str) -> str:
    """With these lines above the picture."""
    if label := "<br/>".join(f"<b>{lettering.text(line)}</b>" for line in title if line):
        settings |= {"label": f"<{label}>", "labelloc": "t"}
    return dot_graph(statements, **settings)


def _blank(width: int, height: int) -> str:
    """A label that takes up room, and needs no font."""
    size = f'fixedsize="true" width="{width}" height="{height}"'
    return f'<<table border="0" cellspacing="0" cellpadding="0"><tr><td {size}></td></tr></table>>'
