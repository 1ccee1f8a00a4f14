"""Relay text as characters: what is code, and what is only a comment or a string."""

import re
from collections.abc import Callable

_COMMENT_OR_STRING = re.compile(r'"(?:\\.|[^"\\\n])*"|//[^\n]*|/\*.*?\*/', re.DOTALL)
_TYPE_COMMENT = re.compile(r"\s*/\* ty=(.*?)\s*\*/")
TENSOR_TYPE = re.compile(r"Tensor\[\(([^()]*)\), (\w+)\]")


def code_of(text: str) -> str:
    """The text with its comments and strings blanked, and all else where it was."""
    return _COMMENT_OR_STRING.sub(lambda found: blank(found[0]), text)


def blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def line_of(text: str, found: re.Match[str]) -> int:
    return text.count("\n", 0, found.start()) + 1


def type_comment(text: str, position: int) -> str:
    """What a `/* ty=... */` there says, or nothing."""
    found = _TYPE_COMMENT.match(text, position)
    return found[1] if found else ""


def substitute(pattern: str, replacement: Callable[[re.Match[str]], str], text: str) -> str:
    """As `re.sub`, but not in comments and strings. Lines keep their numbers."""
    parts: list[str] = []
    end = 0
    for found in re.finditer(pattern, code_of(text)):
        parts += text[end : found.start()], replacement(found), "\n" * found[0].count("\n")
        end = found.end()
    return "".join([*parts, text[end:]])
