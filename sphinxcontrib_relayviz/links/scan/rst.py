"""Find where links are written in reST.

docutils keeps no columns, and its line numbers are often a paragraph's, so it cannot say what to
edit. This scanner only proposes: Sphinx's reading decides what is a link.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from docutils.nodes import fully_normalize_name
from docutils.parsers.rst.tableparser import GridTableParser, TableMarkupError
from docutils.statemachine import StringList
from docutils.utils import column_width
from docutils.utils import punctuation_chars as punctuation

from .layout import Heading, TableCell, TextTable
from .markup import (
    KEEPING_LINES,
    MARKDOWN_OPENING,
    VERBATIM,
    Link,
    LinkForm,
    Markup,
    Syntax,
    UrlDefinition,
)
from .text import LinePart, Paragraph, dedented

_NAME = r"(?:(?!_)\w)+(?:[-._+:](?:(?!_)\w)+)*"
# A comma is not one of reST's own, but begins a cell of a csv-table.
_START = rf"(?<![^\s,{punctuation.openers}{punctuation.delimiters}])"
_END = rf"(?![^\s\\{punctuation.closing_delimiters}{punctuation.delimiters}{punctuation.closers}])"
_INLINE = re.compile(
    _START
    + rf"""(?:``(?=\S).+?(?<=\S)``
    | \*\*(?=[^\s'")\]]).+?(?<=\S)\*\*
    | \*(?=[^\s*'")\]]).+?(?<=\S)\*
    | \|(?P<substitution>[^\s|][^|]*)(?<=\S)\|(?P<linked>__?)?
    | (?P<role>_|:{_NAME}:)?`(?P<phrase>(?![\s`])(?:\\.|[^\\])+?)(?<=\S)`(?P<suffix>:{_NAME}:|__?)?
    | (?P<url>(?i:https?)://[-_.!~*'()\[\];/:@&=+$,%?\#a-zA-Z0-9]*[_~*/=+\#a-zA-Z0-9])
    | (?P<word>{_NAME})(?P<underscores>__?)
    )"""
    + _END,
    re.VERBOSE | re.DOTALL,
)
_EMBEDDED = re.compile(r"(?:(?P<title>.+?)\s+)?<(?P<url>[^<>]+)>", re.DOTALL)
_NUMBER = re.compile(r"\(?(?:\d+|#|[a-zA-Z])[.)]")
_ITEM = re.compile(rf"(?:[-+*•‣⁃|]|{_NUMBER.pattern}|\.\. +\[[^\]\s]+\])\s+")
_FIELD = re.compile(r":(?![: ])((?:[^:`\\]|\\.|:(?![ `]))+):(?:\s+|$)")
_TARGET = re.compile(
    r"(?:\.\.\s+_(?:_|`(?P<quoted>[^`]+)`|(?P<name>(?:[^:\\]|\\.|:(?=\S))+)) ?:|__)"
    r"(?:\s+(?P<url>.*))?",
    re.DOTALL,
)
_DIRECTIVE = re.compile(rf"\.\.\s+(?P<substitution>\|[^|]+\|\s+)?(?P<name>{_NAME}) ?::(?:\s+|$)")
_RULE = re.compile(r"([!-/:-@\[-`{-~])\1*")
_GRID_BORDER = re.compile(r"\+-[-+]+-\+")
_SIMPLE_BORDER = re.compile(r"=+(?: +=+)+")


def scan(lines: Sequence[LinePart], found: Markup) -> None:
    """Add what `lines` hold to `found`."""
    lines = list(lines)
    row = 0
    while row < len(lines):
        row = row + 1 if lines[row].blank else _block(lines, row, found)


def _block(lines: list[LinePart], row: int, found: Markup) -> int:
    """Scan the block that starts at `row`, and return the row after it."""
    line = lines[row].stripped()
    # With an underline, "1. Install" is a heading and not an item.
    if _NUMBER.match(line.text) and (end := _heading(lines, row, found)):
        return end
    if marker := _ITEM.match(line.text) or _FIELD.match(line.text):
        end = _indented_end(lines, row + 1, lines[row].indent)
        first, rest = line.cut(marker.end()), lines[row + 1 : end]
        margin = first.start - lines[row].start
        # An item's text sets its margin; a field's later lines set theirs.
        flush = all(each.cut(0, margin).blank for each in rest) and marker.re is _ITEM
        scan([first, *([each.cut(margin) for each in rest] if flush else dedented(rest))], found)
        return end
    if re.match(r"(\.\.|__)(\s|$)", line.text):
        return _explicit(lines, row, found)
    if line.text.startswith(">>>"):
        return _unbroken_end(lines, row)
    return _table(lines, row, found) or _heading(lines, row, found) or _paragraph(lines, row, found)


def _paragraph(lines: list[LinePart], row: int, found: Markup) -> int:
    indent, end = lines[row].indent, row + 1
    while end < len(lines) and not lines[end].blank and lines[end].indent == indent:
        end += 1
    found.paragraphs.append(Paragraph(lines[row:end]))
    _inline(found.paragraphs[-1], found)
    if not lines[end - 1].text.rstrip().endswith("::"):
        return end
    code = next((n for n in range(end, len(lines)) if not lines[n].blank), None)
    if code and lines[code].indent == indent and _RULE.match(lines[code].text.lstrip()):
        return _unbroken_end(lines, code)  # a quoted literal block
    return _indented_end(lines, end, indent)


def _heading(lines: list[LinePart], row: int, found: Markup) -> int | None:
    block = [line.stripped() for line in lines[row : row + 3]]
    if len(block) == 3 and _RULE.fullmatch(block[0].text) and block[0].text == block[2].text:
        title, rules = block[1], block[::2]
    elif len(block) > 1 and _RULE.fullmatch(block[1].text) and _is_flush(*lines[row : row + 2]):
        title, rules = block[0], block[1:2]
    else:
        return None
    if title.blank or len(rules[0].text) < min(4, column_width(title.text)):
        return None
    crowded = row > 0 and not lines[row - 1].blank
    found.headings.append((Heading(title, tuple(rules), block[0], crowded), Syntax.REST))
    _inline(Paragraph([title]), found)
    return row + 1 + len(rules)


def _is_flush(line: LinePart, below: LinePart) -> bool:
    return line.indent == below.indent


def _explicit(lines: list[LinePart], row: int, found: Markup) -> int:
    """Scan the target, directive or comment at `row`, and return the row after it."""
    first = lines[row].stripped()
    found.marks[first.start] = Syntax.REST
    if first.text == ".." and _unbroken_end(lines, row) == row + 1:
        return row + 1
    end = _indented_end(lines, row + 1, lines[row].indent)
    head_end = min(end, _unbroken_end(lines, row))
    head = Paragraph(lines[row:head_end])
    if target := _TARGET.fullmatch(head.text):
        name = target["quoted"] or target["name"]
        url, _ = _destination(target["url"] or "")
        span = head.span(0, len(head.text))
        found.definitions.append(UrlDefinition(span, name and _reference_name(name), url))
        return head_end
    directive = _DIRECTIVE.match(first.text)
    if not directive or (directive["substitution"] and directive["name"] != "replace"):
        return end
    if directive["substitution"] and directive.end() < len(head.text):
        start = len(head.text) - len(head.text[directive.end() :].lstrip())
        shown = head.span(start, len(head.text))
        found.substitutions[directive["substitution"].strip().strip("|")] = shown
    options = [n for n in range(row + 1, head_end) if _FIELD.match(lines[n].text.lstrip())]
    for start, stop in zip(options, [*options[1:], head_end], strict=False):
        found.marks[lines[start].stripped().start] = Syntax.REST
        if lines[start].text.lstrip().startswith(":caption:") and directive["name"] != "toctree":
            _inline(Paragraph(lines[start:stop]), found)
    if not VERBATIM.fullmatch(directive["name"]):
        argument = [] if directive["name"] == "figure" else [first.cut(directive.end())]
        body = [*lines[row + 1 : min(options, default=head_end)], *lines[head_end:end]]
        outside = len(found.paragraphs)
        scan([*argument, *dedented(body)], found)
        if directive["name"] in KEEPING_LINES:
            del found.paragraphs[outside:]
    return end


def _table(lines: list[LinePart], row: int, found: Markup) -> int | None:
    border = lines[row].text.strip()
    if _GRID_BORDER.fullmatch(border):
        table = _grid_table(dedented(lines[row : _unbroken_end(lines, row)]))
    elif _SIMPLE_BORDER.fullmatch(border):
        margin = lines[row].stripped().start - lines[row].start
        table = _simple_table([line.cut(margin) for line in lines[row:]])
    else:
        return None
    if table is None:
        return None
    outside = len(found.paragraphs)
    for cell in table.cells:
        scan(table.lines(cell), found)
    del found.paragraphs[outside:]  # A table is realigned, not wrapped.
    found.tables.append(table)
    return row + len(table.rows)


def _grid_table(rows: list[LinePart]) -> TextTable | None:
    # The parser counts characters, so give it one for each column.
    flat = ["".join(c if c.isascii() else "x" * column_width(c) for c in row.text) for row in rows]
    parser = GridTableParser()
    try:
        parser.parse(StringList([text.rstrip() for text in flat]))
    except (TableMarkupError, IndexError):
        return None
    found: list[Any] = parser.cells  # its type stubs have them wrong
    cells = [TableCell(top + 1, bottom, left + 1, right) for top, left, bottom, right, _ in found]
    return TextTable(tuple(rows), tuple(sorted(cells)))


def _simple_table(rows: list[LinePart]) -> TextTable | None:
    def columns(rule: LinePart) -> list[tuple[int, int]]:
        return [match.span() for match in re.finditer(r"\S+", rule.text)]

    rules = [n for n, row in enumerate(rows) if re.fullmatch(r"=[= ]*|-[- ]*", row.text)]
    ends = (n for n in rules[1:] if rows[n].text[0] == "=" and _unbroken_end(rows, n) == n + 1)
    if (end := next(ends, None)) is None:
        return None
    first_width = columns(rows[0])[0][1]
    tops = [n for n in range(1, end + 1) if rows[n].text[:first_width].strip() or n - 1 in rules]
    cells = [
        TableCell(top, bottom, left, right)
        for top, bottom in pairwise(tops)
        if top not in rules
        for left, right in columns(rows[bottom if bottom in rules else 0])
    ]
    return TextTable(tuple(rows[: end + 1]), tuple(cells), ruled=False)


def _inline(run: Paragraph, found: Markup) -> None:
    for match in _INLINE.finditer(run.text):
        if match["phrase"]:
            found.marks[run.offset(match.start("phrase") - 1)] = Syntax.REST
        underscores = match["linked"] or match["underscores"] or match["suffix"] or ""
        if not match["url"] and (match["role"] or not underscores.startswith("_")):
            continue
        title = match["url"] or match["phrase"] or match["word"] or match["substitution"]
        link = Link(run.span(*match.span()), Syntax.REST, title)
        if match["url"]:
            link.form, link.url = LinkForm.BARE, title
            link.is_remnant = run.text.startswith(">`_", match.end())
            opening = MARKDOWN_OPENING.search(run.text, 0, match.start())
            if opening and run.text.startswith(")", match.end()):
                # Markdown's `[text](url)` in reST, where only its URL is a link.
                link.span = run.span(opening.start(), match.end() + 1)
                link.title = re.sub(r"[`*]", "", opening[1])
        elif match["phrase"] and (embedded := _EMBEDDED.fullmatch(title)):
            link.url, link.uses = _destination(embedded["url"])
            link.title = embedded["title"] or "".join(embedded["url"].split())
            link.defines = _reference_name(link.title) if underscores == "_" else None
        else:
            link.form = LinkForm.SUBSTITUTION if match["substitution"] else LinkForm.TITLED
            link.anonymous = underscores == "__"
            link.uses = None if link.anonymous else _reference_name(title)
        found.links.append(link)


def _destination(text: str) -> tuple[str | None, str | None]:
    """A link's target as a pair: its URL and None, or None and the name that it refers to."""
    if re.fullmatch(r"[^/]+(?<!\\)_", text):
        return None, _reference_name(text[:-1].strip("`"))
    return _unescaped("".join(text.split())) or None, None


def _reference_name(text: str) -> str:
    return fully_normalize_name(_unescaped(text))


def _unescaped(text: str) -> str:
    return re.sub(r"\\\s|\\(.)", r"\1", text)


def _unbroken_end(lines: Sequence[LinePart], row: int) -> int:
    return next((n for n in range(row, len(lines)) if lines[n].blank), len(lines))


def _indented_end(lines: Sequence[LinePart], row: int, indent: int) -> int:
    while row < len(lines) and (lines[row].blank or lines[row].indent > indent):
        row += 1
    return row
