"""The neutral graph: what readers make of a TVM object, and all that views know of it.

This module runs in the model's interpreter too, so it uses the standard library alone.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from .indexing import Indexing

#: A size, the text of a symbolic size (``"n"``, ``"n * 2"``), or ``ANY``.
Dim: TypeAlias = int | str
ANY = "?"

#: An attribute's value. Sequences are tuples; infinities and NaN are text.
Value: TypeAlias = "bool | int | float | str | tuple[Value, ...] | None"

#: Tuples nest this deep at most in a type. What lies deeper is ``ELIDED``.
DEEPEST_TYPE = 32


@dataclass(frozen=True, slots=True)
class Type:
    """The type of a value."""

    #: ``tensor``, ``tuple``, ``shape`` (a Relax shape value) or ``other``.
    kind: str = "tensor"
    #: None where even the rank is unknown.
    shape: tuple[Dim, ...] | None = None
    dtype: str = ""
    #: The members of a tuple.
    fields: tuple[Type, ...] = ()
    #: How any other type is written, such as ``List[int32]``.
    text: str = ""
    #: Where a tensor is: its device, ``cuda:0``, or how it is distributed, ``mesh 2, S[1]``.
    placement: str = ""


ELIDED = Type("other", text="(…)")


@dataclass(frozen=True, slots=True)
class Node:
    """One node of the program. Its id is its position in ``Graph.nodes``.

    ======================  =================================================================
    ``kind``                Meaning
    ======================  =================================================================
    ``input``, ``weight``   A parameter of its function, or a free variable.
    ``constant``            A tensor, shape, string or other literal. Small ones have a
                            ``value``.
    ``op``                  A call to the operator ``op``. ``callee`` is the TIR function of a
                            ``call_tir``, and ``label`` its name, or that of a packed function.
    ``call``                A call to the function ``callee``, with the arguments as inputs.
                            Where the function is only known at run time, ``callee`` is None
                            and it is the first input, in the role ``callee``.
    ``function``            The function ``callee`` as a value: a closure or a GlobalVar.
    ``tuple``, ``getitem``  Plumbing. A ``getitem`` has the attribute ``index``.
    ``let``                 Inputs: the ``var`` that it binds, then the body.
    ``var``                 A name for its one input.
    anything else           A plain card with its edges: ``if``, ``match``, ``pattern``,
                            ``constructor``, ``ref_read``, ``match_cast``, ``stage``, ``loop``.
    ======================  =================================================================

    ======================  =================================================================
    ``effect``              Meaning
    ======================  =================================================================
    ``allocate``            Its result is new memory, with nothing in it yet.
    ``place``               Its result is a tensor, with nothing in it yet, inside the storage
                            that is its first input.
    ``view``                Its result is the memory of its first input, seen another way.
    ``free``                It lets go of its first input.
    ``shapes``              It checks or works out shapes for the virtual machine.
    ``impure``              It must keep its order among the other impure nodes.
    ======================  =================================================================
    """

    kind: str
    #: Position in ``Graph.functions`` of the function whose body holds this node.
    function: int = 0
    #: TVM's name for the operator: ``nn.conv2d``, ``relax.matmul``.
    op: str = ""
    #: The name that the program gives to the value, if any.
    name: str = ""
    #: The card's title, where the operator, name or kind would not do.
    label: str = ""
    #: Ids of the operands, in order. Each is smaller than this node's id.
    inputs: tuple[int, ...] = ()
    #: Empty, or a word for each input: ``weight`` for an operator, ``then`` for a branch.
    roles: tuple[str, ...] = ()
    type: Type | None = None
    attrs: Mapping[str, Value] = field(default_factory=dict)
    #: The names of the attributes that are at their default.
    defaults: tuple[str, ...] = ()
    value: Value = None
    #: Position in ``Graph.functions`` of the function that this node calls or stands for.
    callee: int | None = None
    #: Lines for the card to show as they are, such as a stage's formula.
    notes: tuple[str, ...] = ()
    #: A colour family, where it does not follow from the operator's name.
    family: str = ""
    #: The path of the modules that it belongs to, such as ``("layers", "0", "mlp")``.
    scope: tuple[str, ...] = ()
    #: Which of its function's dataflow blocks it is in, from 1. Outside of any, 0.
    dataflow_block: int = 0
    #: Its first and last line in ``Graph.text``, from 1. Empty if it has none.
    lines: tuple[int, ...] = ()
    #: For a stage, block or statement: its multiply-adds, as a number or a Python expression in
    #: symbolic sizes, such as ``"4096 * n"``. With ``uncounted``, it is a lower bound.
    macs: Dim = 0
    #: Why it may do more multiply-adds than that, such as ``a while loop``.
    uncounted: str = ""
    effect: str = ""
    #: The positions of the inputs that it writes into.
    writes: tuple[int, ...] = ()
    #: The positions of the inputs that an opaque call may or may not write into.
    may_write: tuple[int, ...] = ()
    #: For a ``place`` or ``view``: how many bytes into its first input the result starts.
    offset: Dim = 0
    #: For an ``if`` or ``match``: the id at which each branch's nodes start. The last ends here.
    branches: tuple[int, ...] = ()
    #: For a large constant in a series: a number that it shares with all that have equal data.
    content: int = 0
    #: For a parameter: True if nothing declares whether it is a weight, and its use leaves doubt.
    guessed: bool = False
    #: For a node of an ONNX model or a torch program that TVM does not import: the reason.
    not_imported: str = ""

    @property
    def is_bookkeeping(self) -> bool:
        """Whether it manages memory or checks shapes, and is no part of the model."""
        return self.effect in ("allocate", "place", "free", "shapes")

    @property
    def shape(self) -> tuple[Dim, ...] | None:
        return self.type.shape if self.type else None

    @property
    def dtype(self) -> str:
        return self.type.dtype if self.type else ""


@dataclass(frozen=True, slots=True)
class KernelParameter:
    """A parameter of a TIR function, and what the function does with it."""

    #: For a scalar, this is also its name in sizes and in ``Node.macs``.
    name: str
    #: A scalar's shape is None. Symbolic sizes are Python expressions, as in ``Node.macs``.
    type: Type | None = None
    #: ``read``; ``write``, where its earlier contents are not read; ``update``, for both; or
    #: ``unknown``, where an opaque call gets its address. Empty if it is not used.
    use: str = ""


@dataclass(frozen=True, slots=True)
class Function:
    """A function of the module, or one written inside another."""

    #: Empty for an anonymous function.
    name: str = ""
    #: ``function``, ``fused`` (primitive), ``tir``, or ``extern`` (it has no body).
    kind: str = "function"
    params: tuple[int, ...] = ()
    #: The node that it returns. None where there is no one result, as in a loop nest.
    result: int | None = None
    #: The function that it is written in; None at the top of the module.
    parent: int | None = None
    #: The pattern that it implements: its ``Composite`` attribute.
    composite: str = ""
    #: Where it is offloaded to: its ``Compiler`` or ``Codegen`` attribute.
    backend: str = ""
    #: True if it came with a library, such as the Prelude, and not from the author.
    library: bool = False
    #: Its attributes, such as ``op_pattern``.
    attrs: Mapping[str, Value] = field(default_factory=dict)
    #: For a TIR function, the graph operators that its loops amount to, in order, with no
    #: prefix: ``("matmul", "add", "relu")``. An empty name stands for work of no known kind.
    computes: tuple[str, ...] = ()
    #: Its first and last line in ``Graph.text``, as ``Node.lines``.
    lines: tuple[int, ...] = ()
    #: For a TIR function: every parameter, in order, those for its results too.
    signature: tuple[KernelParameter, ...] = ()
    #: For a TIR function: the graph that its loops amount to, as ``op`` and ``constant`` nodes.
    #: An input below ``len(signature)`` is that parameter; the rest count on into this tuple.
    operators: tuple[Node, ...] = ()


@dataclass(frozen=True, slots=True)
class Graph:
    """A whole module. A lone function or expression is a module of one function."""

    #: ``relay``, ``relax``, ``te``, ``tir``, ``layout``, ``pattern``, or a vendor's own name.
    ir: str
    nodes: tuple[Node, ...]
    functions: tuple[Function, ...] = (Function(),)
    #: The functions to draw by default, with all that they call.
    entries: tuple[int, ...] = (0,)
    #: ``dataflow``; ``nest``: each node's one input is the node that encloses it, and siblings
    #: stand in program order; ``relations``: cards and edges, to be drawn as they are.
    form: str = "dataflow"
    #: The other ways to look at the same object: ``schedule`` and ``itervars``.
    views: Mapping[str, Graph] = field(default_factory=dict)
    #: TVM's own print of the program, where that was asked for. Its views count lines in it too.
    text: str = ""
    #: The layouts and accesses of its kernels, where those were asked for. A layout has only this.
    indexing: tuple[Indexing, ...] = ()
    #: The TVM that does not import some of its nodes, such as ``TVM 0.27``.
    importer: str = ""
    #: Sentences that the reader must be told under the picture, such as that it is ill formed.
    notes: tuple[str, ...] = ()
    #: For each pattern of the option ``match``, by its name, the ids of the nodes of each match.
    matches: Mapping[str, tuple[tuple[int, ...], ...]] = field(default_factory=dict)
    #: The option ``metrics``: for each metric by its name, a number for each name or selector.
    metrics: Mapping[str, Mapping[str, float]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class GeneratedCode:
    """The source that TVM generates for one kernel."""

    name: str
    #: The name of its Pygments lexer: ``c``, ``cuda``, ``llvm``.
    language: str
    text: str
    #: For each buffer that it takes, the product of the sizes that are not symbolic. They help to
    #: tell which calls it computes. Older files have none, which is no difference in the code.
    buffer_sizes: tuple[int, ...] = field(default=(), compare=False)


@dataclass(frozen=True, slots=True)
class Step:
    """A program at one moment."""

    graph: Graph
    #: The pass that made it, as the author wrote it. Empty for the first step and a comparison.
    label: str = ""
    #: True if TVM finds it structurally equal to the step before.
    unchanged: bool = False
    #: For the last step of ``codegen``, whose graph is that of the step before.
    generated: tuple[GeneratedCode, ...] = ()
    #: True if a schedule's trace made it, so that its loops are what it is about.
    scheduled: bool = False


#: What one diagram draws: a single step, the two of a comparison, or one more than its passes.
Series: TypeAlias = tuple[Step, ...]
