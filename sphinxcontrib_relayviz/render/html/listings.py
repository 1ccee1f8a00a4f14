"""Program text and generated code as HTML, with the classes that a site's Pygments style knows."""

from collections.abc import Sequence
from html import escape
from itertools import zip_longest

from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from ...graph import GeneratedCode
from ..drawing import ProgramText
from ..lexer import RelayLexer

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
    """``more`` is markup that leads to the lines that are left out."""
    note = f'<p class="rv-text-note">{escape(text.note)}</p>' if text.note else ""
    return f'<div class="rv-text">{_block(lines)}{more}{note}</div>'


def generated_html(code: GeneratedCode) -> str:
    name = f'<p class="rv-kernel">{escape(code.name)}</p>' if code.name else ""
    return f'<div class="rv-code">{name}{_block(highlighted(code.text, code.language))}</div>'


def _block(lines: Sequence[str]) -> str:
    return f'<div class="highlight notranslate"><pre>{"".join(lines)}</pre></div>'
