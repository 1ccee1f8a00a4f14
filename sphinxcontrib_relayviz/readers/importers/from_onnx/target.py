"""What the walk over an ONNX graph needs of the IR that it builds."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from ....graph import Node
from ..reasons import NotImported, check_shape
from .values import Operands, Shape, Value


class Target(Protocol):
    #: False for Relay, which has no type for a tensor of unknown rank.
    takes_any_rank: bool
    #: Each operator with an attribute that changes its result, and that its converter never reads.
    ignored_attributes: frozenset[tuple[str, str]]

    def holds(self, dtype: str) -> bool:
        """Whether the IR has tensors of this dtype."""

    def has(self, node: Any, opset: int) -> bool:
        """Whether TVM's importer has a converter for the node's operator."""

    def declare(self, name: str, value: Value) -> None:
        """Make the value a parameter."""

    def convert(
        self,
        node: Any,
        opset: int,
        operands: Operands,
        outer: Mapping[str, Value],
        expected: Sequence[Value],
    ) -> list[Value]:
        """The node's results by TVM's converter. It may give fewer than are ``expected``.

        If this raises, nothing is left of the attempt.
        """

    def choose(
        self,
        condition: Value,
        branches: Sequence[Callable[[], list[Value]]],
        expect: Callable[[], list[Value]],
    ) -> list[Value]:
        """The results of an ``If``. ``expect`` gives their types once both branches are built."""

    def unimported(
        self,
        path: str,
        card: Node,
        operands: Sequence[Value],
        functions: Sequence[Any],
        results: Sequence[Value],
    ) -> None:
        """Make ``results`` those of an opaque call, which takes the operands and the functions."""

    def subgraph(
        self, name: str, params: Sequence[Value], build: Callable[[], list[Value]], has_if: bool
    ) -> Any:
        """Add a function to the module, and return its name there."""

    def module(
        self,
        params: Sequence[Value],
        build: Callable[[], list[Value]],
        has_if: bool,
        replaced: Sequence[Value],
        attrs: Mapping[str, Any],
    ) -> Any:
        """The whole module. The weights that were ``replaced`` by their data may be left out."""


def check_result(shape: Shape, dtype: str, expected: Value) -> None:
    """Raise if TVM's converter gave a result that the operator's definition rules out."""
    check_shape(shape, expected.shape)
    if expected.dtype not in ("", dtype):
        raise NotImported(f"its converter gives {dtype}, where the model has {expected.dtype}")
