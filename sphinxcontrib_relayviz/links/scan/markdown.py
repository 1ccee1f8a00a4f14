"""Find where links are written in Markdown. markdown-it tells prose from code."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from docutils.utils import column_width
from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference, unescapeAll
from markdown_it.token import Token
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from mdit_py_plugins.myst_blocks import myst_block_plugin

from . import rst
from .layout import Heading, TableCell, TextTable
from .markup import KEEPING_LINES, VERBATIM, Link, LinkForm, Markup, Syntax, UrlDefinition
from .text import LinePart, Paragraph, dedented

_CODE = r"(?<!`)(?P<{0}>`+)(?!`).+?(?<!`)(?P={0})(?!`)"
_INLINE = re.compile(
    rf"""\\.
    | (?P<code>{_CODE.format("ticks")})
    | <!--.*?-->
    | <(?P<autolink>https?://[^\s<>]+)>
    | </?[a-zA-Z][-\w]*(?:\s[^<>]*)?>
    | (?P<image>!)?\[(?P<title>(?:\\.|`[^`]*`|\[[^\[\]]*\]|[^\[\]\\`])*)\]
      (?: \(\s*(?:<(?P<wrapped>[^<>\n]*)>|(?P<url>(?:\\.|\([^\s()]*\)|[^\s()\\])*))
            (?:\s+(?P<tooltip>"[^"]*"|'[^']*'|\([^()]*\)))?\s*\)
        | \[(?P<label>[^\[\]]*)\] )?
    | (?<!\w)(?P<bare>https?://[^\s<>]*[\w/=\#])""",
    re.VERBOSE | re.DOTALL,
)
_ATTRIBUTES = re.compile(r"\{\s*(?:[.#]|[-\w]+=)")


@cache
def _block_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"inline_definitions": True}).enable("table")
    parser.use(colon_fence_plugin).use(deflist_plugin).use(dollarmath_plugin)
    parser.use(front_matter_plugin).use(myst_block_plugin)
    return parser.use(footnote_plugin, inline=False, move_to_end=False).disable("inline")


def scan(passages: Sequence[Sequence[LinePart]], found: Markup, syntax: Syntax) -> None:
    """Add the passages' links and headings to `found`. The passages share their definitions."""
    prose: list[Paragraph] = []
    definitions: dict[str, Token] = {}
    for lines in passages:
        _blocks(lines, found, syntax, prose, definitions)
    for run in prose:
        _inline(run, found, syntax, definitions)
    titles = [heading.title for heading, _ in found.headings]
    for link in found.links:
        link.in_heading = any(title.start <= link.span.start < title.end for title in titles)


def _blocks(
    lines: Sequence[LinePart],
    found: Markup,
    syntax: Syntax,
    prose: list[Paragraph],
    definitions: dict[str, Token],
) -> None:
    tokens = _block_parser().parse("\n".join(line.text for line in lines))
    for index, token in enumerate(tokens):
        if token.map is None:
            continue
        block = lines[slice(*token.map)]
        if token.type == "paragraph_open":
            prose.append(Paragraph(map(_unquoted, block)))
            # A list's marker stands before the first line, and is no part of the paragraph.
            first, *rest = prose[-1].lines
            words = tokens[index + 1].content.partition("\n")[0].strip()
            start = max(first.text.rfind(words), 0)
            found.paragraphs.append(Paragraph([first.cut(start), *rest]))
        elif token.type == "dt_open":  # a term is one line, but its map is empty
            prose.append(Paragraph([_unquoted(lines[token.map[0]])]))
        elif token.type == "heading_open":
            prose.append(Paragraph(map(_unquoted, block)))
            found.headings.append((_heading(block, tokens[index + 1].content), syntax))
        elif token.type == "table_open":
            rows = [_unquoted(line) for line in block]
            prose.extend(Paragraph([row]) for row in rows)
            found.tables.extend(_aligned_table(rows))
        elif token.type == "definition":
            run = Paragraph(map(_unquoted, block))
            span = run.span(run.text.index("["), len(run.text))
            definitions.setdefault(token.meta["id"], token)
            name = f"[{token.meta['id']}]"
            found.definitions.append(UrlDefinition(span, name, token.meta["url"]))
        elif token.type == "myst_target":
            found.marks[_unquoted(block[0]).start] = syntax
        elif token.type in ("fence", "colon_fence"):
            _fence(token, block, found, syntax, prose, definitions)


def _fence(
    token: Token,
    block: Sequence[LinePart],
    found: Markup,
    syntax: Syntax,
    prose: list[Paragraph],
    definitions: dict[str, Token],
) -> None:
    """Scan a fenced directive's argument, caption and body. A block of code has no links."""
    directive = re.match(r"\s*\{([^}]+)\}", token.info)
    if not directive and token.type == "fence":
        return
    name = directive[1] if directive else ""
    body = dedented(block[1 : 1 + len(token.content.splitlines())])
    if name == "eval-rst":
        rst.scan(body, found)
        return
    while body and re.match(r":[-\w]+:(\s|$)", body[0].text):
        found.marks[body[0].start] = syntax
        if (option := body.pop(0)).text.startswith(":caption:") and name != "toctree":
            prose.append(Paragraph([option]))
    if not VERBATIM.fullmatch(name):
        if directive and name != "figure":
            prose.append(Paragraph([block[0].cut(block[0].text.index("}") + 1)]))
        outside = len(found.paragraphs)
        _blocks(body, found, syntax, prose, definitions)
        if name in KEEPING_LINES:
            del found.paragraphs[outside:]


def _unquoted(line: LinePart) -> LinePart:
    return line.cut(len(line.text) - len(line.text.lstrip(" \t>")))


def _heading(block: Sequence[LinePart], text: str) -> Heading:
    top = _unquoted(block[0])
    start = max(top.text.find(text), 0)
    rules = (_unquoted(block[1]).stripped(),) if len(block) == 2 else ()
    return Heading(top.cut(start, start + len(text)), rules, top)


def _aligned_table(rows: list[LinePart]) -> list[TextTable]:
    """The table, if its author lined up the bars."""
    bars = {
        tuple(column_width(row.text[: bar.start()]) for bar in re.finditer(r"(?<!\\)\|", row.text))
        for row in rows
    }
    if len(bars) > 1:
        return []
    edges = bars.pop()
    edges = edges if edges[:1] == (0,) else (-1, *edges)
    if not all(row.text.rstrip().endswith("|") for row in rows):
        edges = (*edges, len(rows[0].text.rstrip()))
    cells = [
        TableCell(number, number + 1, left + 1, right)
        for number in range(len(rows))
        if number != 1
        for left, right in pairwise(edges)
    ]
    return [TextTable(tuple(rows), tuple(cells), ruled=rows[0].text.rstrip().endswith("|"))]


def _inline(run: Paragraph, found: Markup, syntax: Syntax, definitions: dict[str, Token]) -> None:
    position = 0
    while match := _INLINE.search(run.text, position):
        position = match.end()
        span = run.span(*match.span())
        if match["code"]:
            found.marks[span.start] = syntax
        elif url := match["autolink"] or match["bare"]:
            found.links.append(Link(span, syntax, url, LinkForm.BARE, url))
        elif match["title"] is not None and not match["image"]:
            link = Link(span, syntax, match["title"], tooltip=match["tooltip"] or "")
            link.has_attributes = bool(_ATTRIBUTES.match(run.text, position))
            label = normalizeReference(match["label"] or match["title"])
            if written := match["wrapped"] or match["url"]:
                link.url = unescapeAll(written)
            elif label in definitions:
                meta = definitions[label].meta
                link.url, link.uses = meta["url"], f"[{label}]"
                link.tooltip = meta["title"] and '"{}"'.format(meta["title"].replace('"', r"\""))
            else:  # mere brackets, which may hold a link
                position = match.start() + 1
                continue
            found.links.append(link)
