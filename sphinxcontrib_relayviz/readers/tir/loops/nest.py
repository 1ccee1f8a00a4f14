"""The cards of a loop nest, alike for TE and TIR."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ....graph import Node, Type, Value
from ..syntax import captions, formula, ir
from ..syntax.names import NameTable


@dataclass
class Nest:
    """The cards of one function's loop nest, as they are added."""

    nodes: list[Node] = field(default_factory=list)
    #: For each card, the statements that it stands for.
    statements: list[Sequence[Any]] = field(default_factory=list)

    def add(self, card: Node, parent: int | None, *statements: Any) -> int:
        """Put a card last within ``parent``. Its notes say what its attributes hold."""
        inputs = () if parent is None else (parent,)
        label, notes = card.label or card.name, formula.wrap(card.notes)
        self.nodes.append(
            replace(card, label=label, notes=notes, inputs=inputs, defaults=tuple(card.attrs))
        )
        self.statements.append(statements)
        return len(self.nodes) - 1


@dataclass(frozen=True)
class Loop:
    name: str
    #: Expressions. None where they are not known.
    start: Any = None
    extent: Any = None
    step: Any = None
    #: ``threadIdx.x`` and the like.
    thread: str = ""
    #: ``parallel``, ``vectorized``, ``unrolled`` or ``tensorized``.
    mode: str = ""
    reduction: bool = False
    #: How it came about, such as ``split from i (outer)``.
    origin: str = ""
    #: Its pragmas.
    remarks: Sequence[str] = ()

    def traits(self) -> list[str]:
        bound = self.thread and f"bound to {self.thread}"
        return [word for word in (bound, self.mode, self.reduction and "reduction") if word]

    def attrs(self) -> dict[str, Value]:
        attrs: dict[str, Value] = {"bind": self.thread, "mode": self.mode, "origin": self.origin}
        extent = {} if self.extent is None else {"extent": formula.dim(self.extent)}
        return {**extent, **{name: value for name, value in attrs.items() if value}}

    def span(self, names: NameTable) -> list[str]:
        """The loop's range in words: ``in range(32)``, and where it starts if that varies."""
        if self.extent is None:
            return []
        offset = ir.integer(self.start) if self.start is not None else 0
        ends = [self.start, self.start + self.extent] if offset else [self.extent]
        if self.step is not None and ir.integer(self.step) != 1:
            ends = [0, *ends, self.step][-3:]
        span = f"in range({', '.join(formula.text(end, names) for end in ends)})"
        return [span] if offset is not None else [span, f"from {formula.text(self.start, names)}"]

    def card(self, names: NameTable) -> Node:
        facts = ", ".join([*self.span(names), *self.traits()])
        return Node(
            "loop",
            name=self.name,
            label=f"for {self.name}",
            attrs=self.attrs(),
            notes=formula.wrap((facts, self.origin, *self.remarks)),
            family="thread" if self.thread else "vector" if self.mode else "loop",
        )


def allocation_card(name: str, type: Type, scope: str, remarks: Sequence[str] = ()) -> Node:
    return Node(
        "allocate",
        name=name,
        label=f"allocate {name}",
        type=type,
        attrs={"scope": scope or "global"},
        notes=(*captions.scope_notes([scope]), *remarks),
        family="memory",
    )


def inlined_card(name: str, notes: Sequence[str]) -> Node:
    """The card of a stage or block that was inlined, and so has no loops."""
    return Node("inlined", name=name, label=f"inlined {name}", notes=tuple(notes), family="compute")


def pragma(key: str, value: Any) -> str:
    return f"{key.removeprefix('pragma_')} = {formula.text(value)}"
