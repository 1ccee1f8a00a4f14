"""The option ``output``: what a block printed, as a code block of its page."""

from collections.abc import Iterable

from docutils import nodes

from ...errors import Diagnostic
from ...options import ViewOptions
from .requests import DiagramRequest

#: The attribute of a code block that holds the key of its request.
_KEY = "relayviz_output"


def placeholder(request: DiagramRequest) -> nodes.literal_block:
    """An empty code block, for ``fill``."""
    block = nodes.literal_block(language="text", classes=["relay-output"])
    block[_KEY] = request.key
    return block


def excerpt(request: DiagramRequest, printed: str) -> tuple[str, Iterable[Diagnostic]]:
    """The text to show, and the warnings. With no diagram, the options that trim text trim this."""
    if not request.options.get("no-graph"):
        return printed, ()
    from ...views.graph.text.trimming import trimmed_text, trimming_options

    view = ViewOptions.parse(request.options)
    text, unmatched = trimmed_text(printed, view) if trimming_options(view) else (printed, {})
    return text, unmatched.values()


def fill(doctree: nodes.document, texts: dict[tuple[str, int], str]) -> list[nodes.literal_block]:
    """Give each placeholder its text, or remove it if it has none. Returns those that stay."""
    filled = []
    for block in [each for each in doctree.findall(nodes.literal_block) if _KEY in each]:
        page, serial = block.attributes.pop(_KEY)
        text = texts.get((page, serial), "")
        # An empty block stays if it has a caption, or if a reference may lead to it.
        if text or block["ids"] or block.parent.get("literal_block"):
            block.rawsource, block[:] = text, [nodes.Text(text)]
            filled.append(block)
        else:
            block.parent.remove(block)
    return filled
