"""A Pygments lexer for Relay's text format."""

from __future__ import annotations

from typing import Any, ClassVar

from pygments.lexer import RegexLexer, words
from pygments.token import (
    Comment,
    Keyword,
    Name,
    Number,
    Operator,
    Punctuation,
    String,
    Text,
    Whitespace,
)

_KEYWORDS = ("def", "fn", "let", "if", "else", "match", "type", "extern", "free_var")
_REFERENCES = ("ref", "ref_read", "ref_write")
#: Importers' names hold more than letters: ``conv1.weight``, ``input:0``, ``aten::add_1``, ``a/b``.
_NAME = r"[\w/](?:\w|[.:-]+(?=[\w/])|/(?![*/]))*"


class RelayLexer(RegexLexer):
    """It gives no error token, at which Sphinx would warn: an excerpt is text all the same."""

    name = "Relay"
    aliases: ClassVar[list[str]] = ["relay"]
    filenames: ClassVar[list[str]] = ["*.relay"]

    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            (r"\s+", Whitespace),
            (r"//.*", Comment.Single),
            (r"/\*", Comment.Multiline, "comment"),
            (r"#\[.*\]|^v\d+\.\d+\.\d+$", Comment.Preproc),
            (r'"(?:\\.|[^"\\\n])*"', String),
            (r"%\d+\b", Name.Variable),
            (rf"%{_NAME}", Name.Variable),
            (rf"@{_NAME}", Name.Function),
            (r"(?:True|False|None|nullptr|inff?|nanf?)\b", Keyword.Constant),
            (r"[^\W\d]\w*(?==(?![=>]))", Name.Attribute),
            (words(_KEYWORDS + _REFERENCES, suffix=r"\b(?!\.)"), Keyword),
            (r"(?:Tensor|bool|(?:u?int|b?float)\d+\w*)\b", Keyword.Type),
            (r"meta(?=\[)", Name.Builtin.Pseudo),
            (r"[A-Z]\w*", Name.Class),
            (r"[^\W\d][\w.]*(?=\()", Name.Builtin),
            (r"[^\W\d][\w.]*", Name),
            (r"\d+(?:\.\d*)?(?:e[-+]?\d+)?(?:[fhiu]\d*)?", Number),
            (r"->|=>|[-+*/=<>!&|?]", Operator),
            (r"[()\[\]{},;:.]", Punctuation),
            (r".", Text),
        ],
        "comment": [
            (r"/\*", Comment.Multiline, "#push"),
            (r"\*/", Comment.Multiline, "#pop"),
            (r"[^*/]+|[*/]", Comment.Multiline),
        ],
    }
