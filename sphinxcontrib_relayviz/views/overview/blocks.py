"""The blocks of an overview. They form a tree, whose leaves are vertices."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...graph import Dim
from ..graph.model import SINKS, SOURCES, Region, Vertex
from .idiom import NO_IDIOM, Idiom, Trait
from .operations import HEAVY, Operation, signature, without_plumbing
from .role import Role

#: The modules that something belongs to, outermost first: ``("layers", "0", "mlp")``.
Path = tuple[str, ...]
#: For each vertex, the vertices that it needs.
VertexSources = Mapping[Vertex, Sequence[Vertex]]

#: A module with this share of the work is only a wrapper around the model. With a lower share, an
#: encoder beside a small decoder loses its block. With a higher, the picture is "model" and a head.
WRAPPER_SHARE = 0.75
_END_KINDS = (SOURCES | SINKS) - {"weight"}


@dataclass(frozen=True, eq=False)
class Block:
    """A set of vertices that one card can stand for.

    ==================================  =========================================================
    ``kind``                            Meaning
    ==================================  =========================================================
    ``vertex``                          One vertex.
    ``function``                        The body of ``region``.
    ``bundle``                          ``core``, and the lesser blocks that were attached to it.
    ``formula``                         A norm, an activation or the like, written out.
    ``layer``                           A convolution or linear map, with what follows it.
    ``embedding``                       Lookups in tables, or the cutting of patches.
    ``idiom``                           A larger idiom, such as attention: ``idiom`` says which.
    ``residual``, ``branches``          It forks and joins, with and without a skip.
    ``sequence``, ``parallel``          A repeat. Its parts are its units.
    ``unit``                            Several blocks that repeat together.
    ``scope``                           What shares a module path.
    ``group``                           The author's own.
    ``side``, ``inputs``, ``removed``   A mask or table; many inputs; what a pass took out.
    ``run``                             Neighbours, joined to save room.
    ==================================  =========================================================
    """

    kind: str
    parts: Sequence[Block] = field(default=(), repr=False)
    vertex: Vertex | None = None
    region: Region | None = None
    role: Role = Role.MAIN
    #: What it does on the main path, in order; for a block that is off it, all that it does.
    operations: Sequence[Operation] = ()
    #: How many of those are heavy: products, convolutions, lookups and calls.
    heavy: int = 0
    #: The module that it belongs to.
    path: Path = ()
    #: A hash that is equal for blocks that do the same, whatever their sizes.
    symbol: int = 0
    #: The row of the table of idioms that it matched. Any kind of block may have one.
    idiom: Idiom = field(default=NO_IDIOM, repr=False)
    #: Its name in words, and a few words more. They are for display: no logic may test them.
    title: str = ""
    note: str = ""
    #: The lesser blocks that go with this one, until ``put_in_order`` makes a bundle of them all.
    attached: Sequence[Block] = field(default=(), repr=False)
    #: In a bundle, the part that the others were attached to.
    core: Block | None = field(default=None, repr=False)
    #: The vertices of its parts, in their order.
    vertices: Sequence[Vertex] = field(default=(), repr=False)

    @classmethod
    def of(cls, kind: str, parts: Sequence[Block], title: str = "", note: str = "") -> Block:
        """A block of these parts. What it does is what those with the most important role do."""
        role = min([part.role for part in parts])
        own = [part for part in parts if part.role is role]
        # Importers may name a light operator after the module that made its operand.
        paths = [part.path for part in own if part.heavy and part.path]
        return cls(
            kind,
            list(parts),
            role=role,
            operations=[operation for part in own for operation in part.operations],
            heavy=sum([part.heavy for part in own]),
            path=shared_path(paths or [part.path for part in own]),
            symbol=hash(tuple([part.symbol for part in own])),
            title=title,
            note=note,
            vertices=[vertex for part in parts for vertex in part.vertices],
        )

    @classmethod
    def leaf(cls, vertex: Vertex, role: Role, operations: Sequence[Operation]) -> Block:
        """The block of one vertex."""
        operations = without_plumbing(operations)
        node, names = vertex.node, signature(operations)
        weight_paths = [weight.scope for _, weight in vertex.folded() if weight.scope]
        # A kernel goes by what it computes, if that is known. Its name holds a serial number.
        is_known = vertex.opens and names[:1] not in ([("call", ())], [("kernel", ())])
        label = "" if is_known else node.label.rstrip("0123456789_")
        return cls(
            "vertex",
            vertex=vertex,
            role=role,
            operations=operations,
            heavy=sum([each.name in HEAVY for each in operations]),
            path=node.scope or (weight_paths[0] if weight_paths else ()),
            symbol=hash((*names, label)),
            vertices=[vertex],
        )

    def named(self, idiom: Idiom, note: str = "") -> Block:
        """A copy of this block that is known to be that idiom."""
        return replace(self, idiom=idiom, title=idiom.title, note=note)

    def with_parts(self, parts: Sequence[Block]) -> Block:
        """This block with these parts and their vertices: a copy, unless it has them already."""
        vertices = [vertex for part in parts for vertex in part.vertices]
        if parts == self.parts and vertices == self.vertices:
            return self
        return replace(self, parts=parts, vertices=vertices)

    def has(self, trait: Trait) -> bool:
        """Whether it is an idiom with that trait."""
        return trait in self.idiom.traits

    @cached_property
    def names(self) -> frozenset[str]:
        """The names of its operations."""
        return frozenset([operation.name for operation in self.operations])

    @property
    def live_vertices(self) -> Sequence[Vertex]:
        """Its vertices less those that a pass removed, unless that is all of them."""
        return [vertex for vertex in self.vertices if vertex.mark != "removed"] or self.vertices

    @property
    def result(self) -> tuple[Dim, ...]:
        """The shape that its last operation gives."""
        return self.operations[-1].result if self.operations else ()

    @property
    def is_repeat(self) -> bool:
        return self.kind in ("sequence", "parallel")

    @property
    def is_end(self) -> bool:
        """Whether it is an input or an output of its function."""
        vertex = (self.core or self).vertex
        return vertex.node.kind in _END_KINDS if vertex else self.kind == "inputs"

    @cached_property
    def is_atom(self) -> bool:
        """Whether it is one call: an operator, a kernel, or a fused function of the host's."""
        if self.region:
            function = self.region.function
            return function.kind == "fused" and not (function.backend or function.composite)
        return self.kind == "vertex"

    def walk(self) -> Iterator[Block]:
        """This block and all that are in it, each before its parts."""
        pending = [self]
        while pending:
            block = pending.pop()
            yield block
            pending += reversed(block.parts)


def attends(block: Block) -> bool:
    """Whether a block may hold attention: a call of that name, or a product and a softmax."""
    names = block.names
    return "attention" in names or {"matmul", "softmax"} <= names


def reads_among(parts: Sequence[Block], sources: VertexSources) -> dict[Block, list[Block]]:
    """For each of these blocks, the others that it reads. Edges that a pass cut do not count."""
    holder = {vertex: part for part in parts for vertex in part.vertices}
    reads = {}
    for part in parts:
        found = {
            holder[source]: None
            for vertex in part.vertices
            for source in sources[vertex]
            if source in holder and (source.mark == "removed") == (vertex.mark == "removed")
        }
        found.pop(part, None)
        reads[part] = list(found)
    return reads


def shared_path(paths: Iterable[Path]) -> Path:
    """The longest start that the paths have in common. Empty ones do not count."""
    if not (known := [path for path in paths if path]):
        return ()
    first, last = min(known), max(known)
    pairs = enumerate(zip(first, last, strict=False))
    return first[: next((index for index, (a, b) in pairs if a != b), len(first))]


def work_by_module(blocks: Iterable[Block]) -> Counter[Path]:
    """How many of their heavy operations each module holds. The empty path has them all."""
    work: Counter[Path] = Counter()
    for block in blocks:
        for length in range(len(block.path) + 1 if block.heavy else 0):
            work[block.path[:length]] += block.heavy
    return work
