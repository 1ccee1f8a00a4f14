"""Tells from the words around a link whether its author meant to give an address.

A cross-reference shows a title in place of a bare URL. That reads well in "see Changelog", but not
in "the changelog is available at Changelog".
"""

import re
from itertools import pairwise

from ..scan.markup import Link
from ..scan.source import SourceFile
from ..scan.text import Paragraph

_END_OF_SENTENCE = re.compile(r"[.!?]\s")
#: The end of a sentence that says where something is kept, or that calls what follows a URL.
_LEADS_TO_AN_ADDRESS = re.compile(
    r"\b(?:accessible|available|found|hosted|lives?|located|online|published|served)"
    r"(?:\s+\w+){0,3}\s+(?:at|from|under)\W*$"
    r"|\b(?:url|address)\b.*(?:\bis|:)\W*$",
    re.IGNORECASE | re.DOTALL,
)
_UNFINISHED = re.compile(r"\w[,:]?$")
#: One blank line or more. In a comment or a quotation, each has that one's sign.
_BLANK_LINES = re.compile(r"(?:[ \t#>]*(?:\r\n|\n|\r(?!\n))){2,}[ \t#>]*")
_OF_THE_SITE = re.compile(r"\b(?:view|render|online|web|html|site)", re.IGNORECASE)


def is_given_as_address(source: SourceFile, link: Link) -> bool:
    """Whether a bare URL follows words such as "available at", or is displayed below its sentence.

    It is displayed if it is a paragraph of its own, and the one before it stops in mid-sentence.
    """
    previous, paragraph = _paragraphs_up_to(source, link)
    if paragraph is None:
        return False
    if previous and paragraph.text.rstrip(".") == link.span.text:
        between = source.text[previous.lines[-1].end : link.span.start]
        return bool(_BLANK_LINES.fullmatch(between) and _UNFINISHED.search(previous.text))
    return bool(_LEADS_TO_AN_ADDRESS.search(_sentence_before(paragraph, link)))


def sends_to_the_site(source: SourceFile, link: Link) -> bool:
    """Whether a link's sentence speaks of the built site, as "best viewed online" does."""
    _, paragraph = _paragraphs_up_to(source, link)
    words = f"{_sentence_before(paragraph, link)} {link.title}" if paragraph else ""
    return bool(_OF_THE_SITE.search(re.sub(r"\S*[/.]\S+", "", words)))


def _paragraphs_up_to(source: SourceFile, link: Link) -> tuple[Paragraph | None, Paragraph | None]:
    """The paragraph before a link's, and the link's own. A heading or a table's cell has none."""
    for markup in source.markups:
        for previous, each in pairwise([None, *markup.paragraphs]):
            if each and each.lines[0].start <= link.span.start < each.lines[-1].end:
                return previous, each
    return None, None


def _sentence_before(paragraph: Paragraph, link: Link) -> str:
    """The link's sentence, up to the link."""
    start = link.span.start
    lines = (line.text[: start - line.start] for line in paragraph.lines if line.start <= start)
    return _END_OF_SENTENCE.split(" ".join(lines))[-1]
