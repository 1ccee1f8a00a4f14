"""Words for a block of a kernel's statements, whose own cards go by the buffers that they write."""

from ....graph import Node
from ...wording import count
from ..blocks import Block

#: A list of buffers with more characters than this is wider than the formula under it.
_LONGEST_TITLE = 40
#: The kinds of node in such a block. A carried value is what a loop's last pass left in a buffer.
_KINDS = ("statement", "carried")


def buffers_written(block: Block) -> str:
    """Such as ``keys, scores``, with each buffer once. Empty for any other block."""
    names = list(dict.fromkeys(each.name for each in _statements(block)))
    text = ", ".join(names)
    return text if len(text) <= _LONGEST_TITLE or len(names) < 3 else f"{names[0]} … {names[-1]}"


def principal_statement(block: Block) -> list[str]:
    """The lines of the statement that says most of a block, and a count of the others."""
    if not (statements := _statements(block)):
        return []
    principal = max(reversed(statements), key=_importance)
    others = len(statements) - 1
    return [*principal.notes, *([f"and {count(others, 'more statement')}"] if others else [])]


def _importance(statement: Node) -> tuple[bool, bool, bool]:
    """A product goes before a reduction, that before other arithmetic, and that before a copy."""
    computes = statement.family != "memory" and bool(statement.inputs)
    return bool(statement.macs), statement.family == "reduce", computes


def _statements(block: Block) -> list[Node]:
    """Its statements. Empty if it has anything else in it, or is a repeat or the author's own."""
    if block.vertices[0].node.kind not in _KINDS or block.vertex or block.is_repeat:
        return []
    if block.title and block.kind != "side":
        return []
    nodes = [vertex.node for vertex in block.live_vertices]
    is_pure = all(each.kind in _KINDS for each in nodes)
    return [each for each in nodes if each.kind == "statement" and each.name] if is_pure else []
