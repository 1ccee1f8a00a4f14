"""Wraps a paragraph again after an edit has changed the length of its lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from docutils.utils import column_width

from .text import LinePart, Paragraph, TextEdit

#: The widths to which people wrap text. Narrower lines were broken at the ends of phrases, and
#: wider ones were not wrapped at all.
_NARROWEST, _WIDEST = 50, 120
_URL = re.compile(r"https?://|\.html\b")
_END_OF_CLAUSE = re.compile(r"[.:;!?]\W{0,2}$")
#: A word, with the spaces before it. Backquoted text and a Markdown link count as one word.
_WORD = re.compile(r"(\s*)((?:``.+?``|`[^`]*`|\[[^\[\]]*\]\([^()]*\)|\S)+)")
#: At the start of a line, these would begin a list, a heading, a comment, a field or a table.
_BEGINS_A_BLOCK = re.compile(
    r"(?:[-+*•|#%>=~:]+|\.\.|__|\(?(?:\d+|[a-zA-Z#])[.)]|:[^`\s]+:)$|[#%>|]"
)
_BULLET = re.compile(r"(?:[-+*]|\(?(?:\d+|[a-zA-Z#])[.)])(?=[ \t]+$)")
#: What may stand before each line of a paragraph: indentation, a comment's or a quotation's sign.
_MARGIN = re.compile(r"[ \t#>]*")


class Wrapper:
    """Wraps one file's edited paragraphs. ``lines`` maps a part of a line to the whole line."""

    def __init__(
        self, paragraphs: Sequence[Paragraph], lines: dict[LinePart, LinePart], ending: str
    ) -> None:
        self._paragraphs, self._lines, self._ending = paragraphs, lines, ending
        widths = sorted(filter(None, map(self._width_of, paragraphs)))
        unwrapped = sum(len(line.text) > _WIDEST and not _URL.search(line.text) for line in lines)
        #: The width to which most of the file is wrapped. None if it is not.
        self._usual_width = widths[len(widths) * 3 // 4] if len(widths) > unwrapped else None

    def rewrapped(self, edits: Sequence[TextEdit]) -> list[TextEdit]:
        """`edits`, with edits of whole lines in place of those in lines that are wrapped again."""
        result = list(edits)
        for paragraph in self._paragraphs:
            first, last = paragraph.lines[0].start, paragraph.lines[-1].end
            inside = [each for each in edits if first <= each.start and each.end <= last]
            if inside and (width := self._width_for(paragraph)):
                for lines, new in self._runs_to_wrap(paragraph, inside, width):
                    start, end = lines[0].start, lines[-1].end
                    result = [e for e in result if not (start <= e.start and e.end <= end)]
                    result += self._replacing(lines, new, self._margin(paragraph))
        return result

    def _width_of(self, paragraph: Paragraph) -> int | None:
        """The width to which a paragraph is filled, if its own lines show one.

        A line with a URL, or before one, says nothing: it is as long as the URL makes it.
        """
        whole = [self._lines[each].text.rstrip() for each in paragraph.lines]
        filled = [a for a, b in pairwise(whole) if not _URL.search(a) and not _URL.search(b)]
        if all(map(_END_OF_CLAUSE.search, filled)):
            return None
        width = max(column_width(each) for each in whole if not _URL.search(each))
        return width if _NARROWEST <= width <= _WIDEST else None

    def _width_for(self, paragraph: Paragraph) -> int | None:
        """The width to wrap a paragraph to. None if it was not wrapped, or its breaks matter."""
        whole = [self._lines[each].text for each in paragraph.lines]
        has_hard_breaks = any(each.endswith(("  ", "\\")) for each in whole[:-1])
        if has_hard_breaks or "relayviz:" in "".join(whole) or self._margin(paragraph) is None:
            return None
        widths = [column_width(each.rstrip()) for each in whole]
        if len(whole) == 1:
            # A line that fitted a wrapped file should go on fitting it.
            return self._usual_width if widths[0] <= (self._usual_width or 0) else None
        widest = max(
            (w for w, each in zip(widths, whole, strict=True) if not _URL.search(each)), default=0
        )
        is_by_sentence = all(map(_END_OF_CLAUSE.search, whole[:-1]))
        if widest > _WIDEST or (is_by_sentence and widest >= (self._usual_width or 0)):
            return None
        # A line with a URL shows the width too, unless it ran over.
        known = self._width_of(paragraph) or self._usual_width
        fitting = [each for each in widths if each <= max(known or 0, 80)]
        width = max([known or 0, *fitting])
        return width if width >= _NARROWEST else None

    def _margin(self, paragraph: Paragraph) -> str | None:
        """What stands before a new line of the paragraph. None if that cannot be told."""
        part = paragraph.lines[-1]
        line = self._lines[part]
        margin = line.text[: part.start - line.start]
        margin = _BULLET.sub(lambda bullet: " " * len(bullet[0]), margin)
        return margin if _MARGIN.fullmatch(margin) else None

    def _runs_to_wrap(
        self, paragraph: Paragraph, edits: Sequence[TextEdit], width: int
    ) -> Iterator[tuple[list[LinePart], list[str]]]:
        """Each run of edited lines that is too wide or can lose a line, with its new lines."""
        lines, margin = paragraph.lines, column_width((self._margin(paragraph) or "").expandtabs())
        texts = [line.edited(edits) for line in lines]
        for is_edited, group in groupby(range(len(lines)), lambda at: texts[at] != lines[at].text):
            rows = list(group)
            if not is_edited:
                continue
            before = self._indent(lines[rows[0]])
            new = _filled(" ".join(filter(None, (texts[at] for at in rows))), width, before, margin)
            after = rows[-1] + 1
            if len(new) > len(rows) and after < len(lines):
                # What is left over joins the next line if it fits there, or else stands alone.
                joined = f"{new[-1]} {texts[after]}"
                if margin + column_width(joined) <= width:
                    rows, new = [*rows, after], [*new[:-1], joined]
            is_too_wide = any(
                self._indent(lines[at]) + column_width(texts[at]) > width for at in rows
            )
            if is_too_wide or (len(new) < len(rows) and self._usual_width):
                yield [lines[at] for at in rows], new

    def _indent(self, part: LinePart) -> int:
        line = self._lines[part]
        return line.column(part.start - line.start)

    def _replacing(
        self, lines: Sequence[LinePart], new: list[str], margin: str | None
    ) -> Iterator[TextEdit]:
        """The edits that turn `lines` into `new`. What is around them, such as quotes, stays."""
        if len(new) >= len(lines):
            kept = len(lines) - 1
            rows = [*new[:kept], f"{self._ending}{margin}".join(new[kept:])]
            yield from (TextEdit(a.start, a.end, b) for a, b in zip(lines, rows, strict=True))
            return
        whole = self._lines[lines[-1]]
        tail = whole.text[lines[-1].end - whole.start :].rstrip()
        for line, text in zip(lines, [*new[:-1], new[-1] + tail], strict=False):
            yield TextEdit(line.start, line.end, text)
        for line in lines[len(new) :]:
            yield TextEdit(line.start, self._lines[line].end, "")


def _filled(text: str, width: int, first_indent: int, indent: int) -> list[str]:
    """The text in lines of at most ``width`` columns, where its words allow that."""
    lines: list[str] = []
    for gap, word in _words(text, width - indent):
        room = width - (indent if len(lines) > 1 else first_indent)
        if lines and column_width(lines[-1] + gap + word) <= room:
            lines[-1] += gap + word
        else:
            lines.append(word)
    return lines


def _words(text: str, room: int) -> Iterable[tuple[str, str]]:
    """The pieces between which a line may break, each with the spaces before it."""
    words: list[tuple[str, str]] = []
    for whole_gap, whole in _WORD.findall(text):
        # A role is only broken if it could never fit. Breaking a link would not make its URL fit.
        can_break = column_width(whole) > room and not ("``" in whole or _URL.search(whole))
        pieces = re.findall(r"(\s*)(\S+)", whole_gap + whole) if can_break else [(whole_gap, whole)]
        for gap, word in pieces:
            if words and _BEGINS_A_BLOCK.match(word):
                words[-1] = words[-1][0], words[-1][1] + gap + word
            else:
                words.append((gap, word))
    return words
