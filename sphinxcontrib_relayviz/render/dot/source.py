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
    return _Source(scene, direction, tints, lettered, in_diff).statements(hasty)


class _Source:
    """Writes one scene. The fields are the arguments of ``to_dot``."""

    def __init__(
        self, scene: Scene, direction: str, tints: Mapping[str, str], lettered: bool, in_diff: bool
    ) -> None:
        self._scene, self._direction, self._tints = scene, direction, tints
        self._lettered, self._in_diff = lettered, in_diff
        self._has_roomy_labels = len(scene.cards) <= _MOST_CARDS_WITH_ROOMY_LABELS
        own_layout = Outline if scene.form == "nest" else Column if scene.tangled else None
        #: The places of the cards, where we choose them and Graphviz does not.
        self._outline = own_layout(scene, WIDEST_FONT if lettered else 1) if own_layout else None
        self._steering = Steering(scene, direction)

    def statements(self, hasty: bool) -> str:
        from graphviz import Digraph

        graph = self._empty_graph(hasty)
        self._add_cards(graph)
        self._add_edges(graph)
        defaults = Digraph()
        for kind in ("graph", "node", "edge"):
            defaults.attr(kind, **getattr(graph, f"{kind}_attr"))
        return "".join([*defaults.body, *graph.body])

    def _empty_graph(self, hasty: bool) -> Any:
        from graphviz import Digraph

        scene = self._scene
        spacing = {"nodesep": "0.25", "compound": "true", "pad": "0.1"}
        graph = Digraph(
            graph_attr={"rankdir": self._direction, **spacing},
            node_attr={"shape": "box", "fixedsize": "true", "label": ""},
            edge_attr={"arrowsize": "0.6"},
        )
        labelled = any(edge.label for edge in scene.edges)
        graph.graph_attr["ranksep"] = "0.3" if self._has_roomy_labels or not labelled else "0.45"
        if hasty or len(scene.cards) > _MOST_CARDS_WITHOUT_HASTE:
            graph.graph_attr["nslimit"] = "1"
        font = {"fontname": lettering.FONT, "fontsize": str(TEXT_SIZE)}
        if self._lettered or any(card.style for card in scene.cards):
            graph.node_attr.update(font)
        if self._lettered:
            graph.graph_attr.update(font, fontcolor=colour("muted"))
            graph.edge_attr.update(font, color=colour("edge"), fontcolor=colour("muted"))
        if self._outline:
            graph.graph_attr["layout"] = "nop2"
        return graph

    def _add_cards(self, graph: Any) -> None:
        """The cards and the points at which edges fork, each in its frame."""
        from graphviz import Digraph

        scene = self._scene
        frames: dict[int | None, Any] = {None: graph}
        for index, group in enumerate(() if self._outline else scene.groups):
            title = _blank(*frame_title_size(group))
            attributes = {"label": title, "labeljust": "l", "margin": "10"}
            if self._lettered:
                attributes |= lettering.group_attributes(group, self._tints)
            frames[index] = Digraph(f"cluster_{index}", graph_attr=attributes)
        for index, card in enumerate(scene.cards):
            frames.get(card.group, graph).node(f"n{index}", _attributes=self._card(index))
        ink = {"color": colour("edge")} if self._lettered else {}
        for index, (_, frame) in enumerate(self._steering.forks):
            frames[frame].node(f"f{index}", shape="point", width="0.01", height="0.01", **ink)
        # Innermost first, since a subgraph is copied into its parent as text.
        for index in sorted(range(len(frames) - 1), key=lambda frame: -len(scene.around(frame))):
            frames[scene.groups[index].parent].subgraph(frames[index])

    def _card(self, index: int) -> dict[str, str]:
        """The attributes of the card at this position."""
        card, outline = self._scene.cards[index], self._outline
        size = outline.size(index) if outline else card_size(card)
        width, height = (f"{length / 72:.4f}" for length in size)
        attributes = {"width": width, "height": height}
        if self._lettered or card.style:
            painted = lettering.card_attributes(card, self._tints, self._in_diff)
            if not self._lettered:
                painted["label"] = painted["label"].replace("\\\\", BACKSLASH)
            fixed = attributes | {"fixedsize": "true", "margin": "0"} if outline else {}
            attributes = painted | fixed | dict(card.style)
        if outline:
            attributes["pos"] = outline.position(index)
        elif index in self._steering.pairs:
            attributes["group"] = f"g{self._steering.pairs[index]}"
        return attributes

    def _add_edges(self, graph: Any) -> None:
        steering = self._steering
        for index, entry in enumerate(steering.forks):
            graph.edge(f"n{entry[0]}", f"f{index}", id=f"f{index}", **steering.trunk(entry))
        for index, edge in enumerate(self._scene.edges):
            if edge.kind == "cut":
                continue
            attributes = {"id": f"e{index}"}
            attributes |= lettering.edge_attributes(edge) if self._lettered else {}
            attributes |= self._outline.spline(edge) if self._outline else steering.of(edge)
            if edge.label and self._scene.form != "nest":
                place = "label" if self._has_roomy_labels else "headlabel"
                attributes[place] = self._edge_label(edge.label)
            tail = f"n{edge.source}"
            if (fork := steering.fork_of.get(edge)) is not None:
                tail, attributes["id"] = f"f{fork}", f"e{index}f{fork}"
            graph.edge(tail, f"n{edge.target}", _attributes=attributes)

    def _edge_label(self, words: str) -> str:
        return f"<{lettering.text(f' {words} ')}>" if self._lettered else _blank(*label_size(words))


def dot_graph(statements: str, **settings: str) -> str:
    """A whole graph, with attributes such as its title."""
    from graphviz import Digraph

    graph = Digraph(body=[statements])
    graph.attr("graph", **settings)  # At the end, or frames would inherit a title.
    return str(graph.source)


def titled_graph(statements: str, title: Sequence[str]) -> str:
    """A whole graph, with the lines of ``title`` above its picture."""
    if label := "<br/>".join(f"<b>{lettering.text(line)}</b>" for line in title if line):
        return dot_graph(statements, label=f"<{label}>", labelloc="t")
    return dot_graph(statements)


def _blank(width: int, height: int) -> str:
    """A label that takes up room, and needs no font."""
    size = f'fixedsize="true" width="{width}" height="{height}"'
    return f'<<table border="0" cellspacing="0" cellpadding="0"><tr><td {size}></td></tr></table>>'
