"""The tree of an overview. Each leaf is a vertex."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ...graph import Dim
from ..graph.model import SINKS, SOURCES, Region, Vertex
from .idiom import NO_IDIOM, Idiom, Trait
from .operations import HEAVY, Operation, signature, without_plumbing
from .role import Role

Path = tuple[str, ...]


@dataclass(eq=False, slots=True)
class Block:
    """A set of vertices that one card can stand for.

    ==================================  =========================================================
    ``kind``                            Meaning
    ==================================  =========================================================
    ``vertex``                          One vertex.
    ``function``                        The body of ``region``.
    ``padded``                          ``core``, with the plumbing that is tucked in beside it.
    ``formula``                         A norm, an activation or the like, written out.
    ``layer``                           A convolution or linear map, with what follows it.
    ``embedding``                       Lookups in tables, or the cutting of patches.
    ``idiom``                           A larger idiom, such as attention: ``idiom`` says which.
    ``residual``, ``branches``          It forks and joins, with and without a skip.
    ``series``, ``parallel``            A repeat. Its parts are its units.
    ``unit``                            Several blocks that repeat together.
    ``scope``                           What shares a module path.
    ``group``                           The author's own.
    ``side``, ``inputs``, ``removed``   A mask or table; many inputs; what a pass took out.
    ``run``                             Neighbours, joined to save room.
    ==================================  =========================================================
    """

    kind: str
    parts: list[Block] = field(default_factory=list, repr=False)
    vertex: Vertex | None = None
    region: Region | None = None
    role: Role = Role.MAIN
    #: What it does on the main path, in order; for a block that is off it, all that it does.
    operations: Sequence[Operation] = ()
    #: How many of those are heavy.
    heavy: int = 0
    #: The module that it belongs to.
    path: Path = ()
    #: Equal for blocks that do the same, whatever their sizes.
    symbol: int = 0
    #: The row of the table of idioms that it matched. Any kind of block may have one.
    idiom: Idiom = field(default=NO_IDIOM, repr=False)
    #: Its name in words, and a few words more. They are for display: no logic may test them.
    title: str = ""
    note: str = ""
    #: Until the tree is settled, the lesser blocks that go with this one.
    attached: list[Block] = field(default_factory=list, repr=False)
    core: Block | None = field(default=None, repr=False)
    #: Once the tree is settled: its vertices in order, and the siblings that it reads.
    vertices: list[Vertex] = field(default_factory=list, repr=False)
    reads: list[Block] = field(default_factory=list, repr=False)
    _names: frozenset[str] | None = field(default=None, init=False)

    @classmethod
    def of(cls, kind: str, parts: Sequence[Block], title: str = "", note: str = "") -> Block:
        role = min(part.role for part in parts)
        own = [part for part in parts if part.role is role]
        # Importers may name a light operator after the module that made its operand.
        paths = [part.path for part in own if part.heavy and part.path]
        return cls(
            kind,
            list(parts),
            role=role,
            operations=[operation for part in own for operation in part.operations],
            heavy=sum(part.heavy for part in own),
            path=shared_path(paths or (part.path for part in own)),
            symbol=hash(tuple(part.symbol for part in own)),
            title=title,
            note=note,
            vertices=[vertex for part in parts for vertex in part.vertices],
        )

    @classmethod
    def leaf(cls, vertex: Vertex, role: Role, operations: Sequence[Operation]) -> Block:
        operations = without_plumbing(operations)
        node, names = vertex.node, signature(operations)
        weights = (weight.scope for _, weight in vertex.folded() if weight.scope)
        # A kernel is known by what it computes, and its name holds a serial number.
        label = (
            ""
            if vertex.opens and names[:1] not in ([("call", ())], [("kernel", ())])
            else node.label
        )
        return cls(
            "vertex",
            vertex=vertex,
            role=role,
            operations=operations,
            heavy=sum(each.name in HEAVY for each in operations),
            path=node.scope or next(weights, ()),
            symbol=hash((*names, label.rstrip("0123456789_"))),
            vertices=[vertex],
        )

    def named(self, idiom: Idiom, note: str = "") -> Block:
        """A copy of this block that is known to be that idiom."""
        return replace(self, idiom=idiom, title=idiom.title, note=note)

    def has(self, trait: Trait) -> bool:
        """Whether it is an idiom with that trait."""
        return trait in self.idiom.traits

    @property
    def names(self) -> frozenset[str]:
        """The names of its operations."""
        if self._names is None:
            self._names = frozenset([operation.name for operation in self.operations])
        return self._names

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
        return vertex.node.kind in _ENDS if vertex else self.kind == "inputs"

    @property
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


_ENDS = (SOURCES | SINKS) - {"weight"}


def attends(block: Block) -> bool:
    names = block.names
    return "attention" in names or {"matmul", "softmax"} <= names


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
