"""Messages for a terminal. They may quote the author's names, exceptions and output."""

from ...views.wording import printable


def printable_lines(text: str) -> str:
    """The text, with each character spelled out that would move, recolour or reorder others."""
    return "\n".join(map(printable, text.replace("\r\n", "\n").expandtabs(4).split("\n")))
