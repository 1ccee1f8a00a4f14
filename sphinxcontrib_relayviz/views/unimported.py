"""Words for the nodes of an ONNX model or a torch program that TVM does not import."""

from collections import Counter
from collections.abc import Iterable

from ..errors import Diagnostic
from ..graph import Graph, Node, Series
from .wording import some

#: The state of such a node's card, and of a block that holds one.
UNIMPORTED = "unimported"
#: More operators than this would make a paragraph of the line under a picture.
_MOST_LISTED = 12
_MOST_REASONS = 3


def lacking_operators(nodes: Iterable[Node]) -> Counter[str]:
    """How many of these nodes TVM does not import, by operator. ONNX's own have no prefix."""
    return Counter(node.op.removeprefix("onnx.") for node in nodes if node.not_imported)


def lacking_line(graph: Graph) -> str:
    """Such as ``Not imported by TVM 0.27: LSTM ×6, STFT``. Empty if TVM imports every node."""
    counts = lacking_operators(graph.nodes).most_common()
    listed = [name if times == 1 else f"{name} ×{times:,}" for name, times in counts]
    return (
        f"Not imported by {graph.importer or 'TVM'}: {some(listed, _MOST_LISTED)}" if listed else ""
    )


def import_warnings(series: Series) -> list[Diagnostic]:
    """One warning for a diagram, if TVM lacks part of any of its programs."""
    graphs = (step.graph for step in reversed(series))
    graph = next((each for each in graphs if any(node.not_imported for node in each.nodes)), None)
    if graph is None:
        return []
    by_reason: dict[str, list[Node]] = {}
    for node in graph.nodes:
        if node.not_imported:
            by_reason.setdefault(node.not_imported, []).append(node)
    reasons = (
        f"{some(list(lacking_operators(nodes)), 3)}: {reason.rstrip('.')}."
        for reason, nodes in list(by_reason.items())[:_MOST_REASONS]
    )
    remedy = " ".join(("They are drawn as marked cards.", *reasons))
    return [Diagnostic("import", lacking_line(graph), remedy)]
