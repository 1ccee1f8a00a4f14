"""What the card of a closed block says."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence

from ..families import FAMILIES, family_of
from ..graph.model import SINKS, SOURCES, Vertex
from ..scene.cards import region_title, states_of
from ..scene.model import MARK_SIGNS, Card, Line
from ..wording import count, title_of, type_text
from .bodies import Block, Bodies, vertices_of
from .naming import Names

_MOST_SWATCHES = 24
_LONGEST_LAYER = 8
_LIST_WIDTH = 52

_ASPECTS: dict[str, Callable[[Vertex], Hashable]] = {
    "shapes": lambda vertex: (vertex.type, *[node.type for _, node in vertex.folded()]),
    "attributes": lambda vertex: (
        *vertex.node.attrs.items(),
        *vertex.node.notes,
        *[node.value for _, node in vertex.folded()],
    ),
}


def block_card(block: Block, bodies: Bodies, names: Names, varies: bool) -> Card:
    unit = block.items[-1] if block.kind == "repeat" else block
    assert isinstance(unit, Block)
    title = block_title(block, bodies, names)
    lines = [Line(text) for text in (_contents(unit, title, _size(block)), _fused(unit)) if text]
    if block.kind == "repeat":
        caveats = (varies and _what_varies(block), _side_by_side(block, bodies) and "side by side")
        lines += [Line(text, "caveat") for text in caveats if text]
    if result := type_text(block.vertices[-1].type):
        lines.append(Line(result, "type"))
    marks = Counter(vertex.mark for vertex in block.vertices)
    if tally := "  ".join(f"{sign}{marks[m]}" for m, sign in MARK_SIGNS.items() if marks[m]):
        lines.append(Line(tally, "was"))
    backends = {backend_of(vertex) for vertex in block.vertices}
    fused = bool(block.region and block.region.function.kind == "fused") and "fused" not in title
    return Card(
        "repeat" if block.kind == "repeat" else "block",
        title,
        f"×{len(block.items):,}" if block.kind == "repeat" else "fused" * fused,
        tuple(lines),
        _main_family(unit),
        states=_block_states(block.vertices, marks),
        swatches=_swatches(unit.vertices),
        backend=backends.pop() if len(backends) == 1 else "",
    )


def block_title(block: Block, bodies: Bodies, names: Names) -> str:
    if block.region:
        function = block.region.function
        if function.name or function.composite or function.backend:
            return region_title(block.region)
    if name := names.name(block.vertices):
        return name
    if block.kind == "repeat":
        first, last = (
            block_title(unit, bodies, names)
            for unit in (block.items[0], block.items[-1])
            if isinstance(unit, Block)
        )
        return last if first == last else _shape_of(block.items[-1], bodies)
    return _shape_of(block, bodies)


def backend_of(vertex: Vertex) -> str:
    return vertex.region.backend or (vertex.opens.function.backend if vertex.opens else "")


def states_within(vertices: Iterable[Vertex]) -> tuple[str, ...]:
    found = {state for vertex in vertices for state in states_of(vertex)}
    return tuple(sorted({"differs" if state in MARK_SIGNS else state for state in found}))


def _block_states(vertices: Sequence[Vertex], marks: Counter[str]) -> tuple[str, ...]:
    """A block that came or went as a whole looks like a card that did."""
    whole = next((mark for mark in ("added", "removed") if marks[mark] == len(vertices)), "differs")
    return tuple(whole if state == "differs" else state for state in states_within(vertices))


def _shape_of(block: Block | Vertex, bodies: Bodies) -> str:
    """A name for a block whose weights give none."""
    vertices = _live(vertices_of(block))
    if isinstance(block, Block) and block.kind == "branches":
        joins = [vertex for vertex in vertices if len(set(vertex.sources())) > 1]
        if joins and len(vertices) - vertices.index(joins[-1]) <= 2:
            ways, title = len(set(joins[-1].sources())), title_of(joins[-1].node)
            if title == "add" and any(_skips(s, joins[-1], vertices) for s in joins[-1].sources()):
                return "residual block"
            if title == "add" or "concat" in title:
                return f"{ways}-way {title}"
    if listed := _listed(vertices):
        return listed
    if isinstance(block, Block) and block.region:
        return region_title(block.region)
    return count(len(vertices), "operator")


def _skips(source: Vertex, join: Vertex, vertices: Sequence[Vertex]) -> bool:
    """Whether the value comes straight from before the block's other branch."""
    return source not in vertices or any(source in c.sources() for c in vertices if c is not join)


def _live(vertices: Sequence[Vertex]) -> Sequence[Vertex]:
    return [vertex for vertex in vertices if vertex.mark != "removed"] or vertices


def _listed(vertices: Sequence[Vertex]) -> str:
    text = " · ".join(title_of(vertex.node) for vertex in vertices[:_LIST_WIDTH])
    return text if len(text) <= _LIST_WIDTH else ""


def _size(block: Block) -> str:
    if block.kind != "repeat":
        return count(len(_live(block.vertices)), "operator")
    sizes = sorted(len(_live(vertices_of(unit))) for unit in block.items)
    return f"{sizes[0]:,}–" * (sizes[0] < sizes[-1]) + f"{count(sizes[-1], 'operator')} each"


def _contents(block: Block, title: str, size: str) -> str:
    vertices = _live(block.vertices)
    if listed := _listed(vertices):
        return "" if listed == title else listed
    heavy = [vertex for vertex in vertices if family_of(vertex.node) == "linear"]
    tally = Counter(title_of(vertex.node) for vertex in heavy or vertices)
    facts = [f"{number:,} {name}" for name, number in tally.most_common(2)]
    if len(", ".join(facts)) > _LIST_WIDTH - 14:
        del facts[1:]
    if title.endswith(" operators"):
        return ", ".join(facts)
    return f"{size}: {', '.join(facts)}" + ", …" * (len(facts) < len(set(map(_title, vertices))))


def _title(vertex: Vertex) -> str:
    return title_of(vertex.node)


def _fused(block: Block) -> str:
    regions = {vertex.region for vertex in block.vertices if vertex.region.function.kind == "fused"}
    return f"in {len(regions):,} fused functions" if len(regions) > 1 else ""


def _swatches(vertices: Sequence[Vertex]) -> tuple[str, ...]:
    """A dash for each operator in turn or, where they are many, each family's share."""
    families = [family_of(vertex.node) for vertex in vertices]
    if len(families) <= _MOST_SWATCHES:
        return tuple(families) if len(families) > 1 else ()
    families.sort(key=FAMILIES.index)
    return tuple(families[i * len(families) // _MOST_SWATCHES] for i in range(_MOST_SWATCHES))


def _main_family(block: Block) -> str:
    if block.kind == "branches" or len(block.vertices) > _LONGEST_LAYER:
        return "block"
    families = [family_of(vertex.node) for vertex in block.vertices]
    return next((family for family in ("linear", "reduce") if family in families), families[0])


def _what_varies(repeat: Block) -> str:
    units = [vertices_of(unit) for unit in repeat.items]
    if len({wiring(vertices) for vertices in units}) > 1:
        return "structure and shapes vary" if _varies(units, "shapes", set) else "structure varies"
    found = [aspect for aspect in _ASPECTS if _varies(units, aspect, tuple)]
    return f"{' and '.join(found)} vary" if found else ""


def _varies(
    units: Sequence[Sequence[Vertex]], aspect: str, gather: Callable[[Iterable[Hashable]], object]
) -> bool:
    first = gather(map(_ASPECTS[aspect], units[0]))
    return any(gather(map(_ASPECTS[aspect], vertices)) != first for vertices in units[1:])


def wiring(vertices: Sequence[Vertex]) -> Hashable:
    """The operators and the edges between them, whatever comes from outside."""
    place = {vertex: index for index, vertex in enumerate(vertices)}
    return tuple(
        (
            vertex.node.kind,
            vertex.node.op,
            vertex.node.label,
            *(
                (place.get(s), m) if s in place else None
                for _, s, m in vertex.operands
                if type(s) is Vertex
            ),
        )
        for vertex in vertices
    )


def likeness(unit: Block) -> object:
    """Equal for the units that one picture can stand for."""
    around = unit.region or unit.vertices[0].region
    return wiring(unit.vertices), tuple(
        (
            _ASPECTS["shapes"](vertex),
            _ASPECTS["attributes"](vertex),
            [source.type for source in vertex.sources()],
            states_of(vertex),
            vertex.opens,
            vertex.was and _ASPECTS["shapes"](vertex.was),
            vertex.region is not around and region_title(vertex.region),
            backend_of(vertex),
        )
        for vertex in unit.vertices
    )


def _side_by_side(repeat: Block, bodies: Bodies) -> bool:
    first, second = (vertices_of(unit) for unit in repeat.items[:2])
    return set(first).isdisjoint(source for vertex in second for source in bodies.sources[vertex])


def ends_card(vertices: Sequence[Vertex]) -> Card:
    """One card for many inputs, or many outputs."""
    kind = vertices[0].node.kind
    assert kind in SOURCES | SINKS
    titles = list(dict.fromkeys(title_of(vertex.node) for vertex in vertices))
    types = {type_text(vertex.type) for vertex in vertices}
    result = Line(types.pop(), "type") if len(types) == 1 else Line("shapes vary", "caveat")
    return Card(
        kind,
        titles[0] if len(titles) == 1 else f"{titles[0]} … {titles[-1]}",
        f"×{len(vertices):,}",
        (result,) if result.text else (),
        states=states_within(vertices),
    )
