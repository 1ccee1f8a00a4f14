"""Program text and other code as HTML, with the classes that a site's Pygments style knows."""

import json
from collections.abc import Sequence
from html import escape
from itertools import zip_longest
from typing import Any

from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from ..lexer import RelayLexer
from ..parts import Code, ProgramText

#: A line's element, by its sign. The style sheet draws the signs, so that they are never copied.
_TAGS = {"+": "ins", "-": "del"}


def highlighted(text: str, language: str, signs: str = "") -> list[str]:
    """An element for each line."""
    try:
        lexer = RelayLexer() if language == "relay" else get_lexer_by_name(language)
    except ClassNotFound:  # A saved graph may name any language.
        lexer = get_lexer_by_name("text")
    lexer.stripnl = False
    lines = highlight(text, lexer, HtmlFormatter(nowrap=True)).split("\n")[:-1]
    tags = (_TAGS.get(sign, "span") for sign in signs[: len(lines)])
    return [
        f"<{tag or 'span'}>{line}\n</{tag or 'span'}>" for line, tag in zip_longest(lines, tags)
    ]


def text_html(text: ProgramText, lines: Sequence[str], more: str = "") -> str:
    """A program's highlighted lines as HTML. ``more`` leads to any lines that are left out."""
    functions = escape(json.dumps({"starts": text.functions, "entry": text.entry}))
    content = f"{_block(lines)}{more}{_note(text.note)}"
    return f'<div class="rv-text" data-functions="{functions}">{content}</div>'


def code_html(code: Code) -> str:
    name = f'<p class="rv-kernel">{escape(code.title)}</p>' if code.title else ""
    block = _block(highlighted(code.text, code.language))
    return f'<div class="rv-code">{name}{block}{_note(code.note)}</div>'


def _note(words: str) -> str:
    return f'<p class="rv-text-note">{escape(words)}</p>' if words else ""


def _block(lines: Sequence[str]) -> str:
    return f'<div class="highlight notranslate"><pre>{"".join(lines)}</pre></div>'


def pygments_css() -> str:
    """The colours of code, for a page that no Sphinx theme gives any. They follow the system's."""

    def rules(style: str) -> str:
        formatter: Any = HtmlFormatter(style=style)
        return "\n".join(
            [
                *formatter.get_background_style_defs(".highlight"),
                *formatter.get_token_style_defs(".highlight"),
            ]
        )

    return (
        f"@media print, (prefers-color-scheme: light) {{ {rules('default')} }}\n"
        f"@media screen and (prefers-color-scheme: dark) {{ {rules('github-dark')} }}\n"
    )
