"""A cross-reference, and how it is written in place of a link in each syntax."""

import re
from dataclasses import dataclass

from ..scan.markup import Link, LinkForm, Syntax
from ..scan.source import SourceFile
from ..scan.text import TextEdit
from ..site.page import spells_out

_SHOWABLE = re.compile(r"``(?P<code>[^`\\]+)``|[^`*|]+")
#: With no text of their own, these roles show their target as it is written.
_SHOWING_THEIR_NAME = ("confval", "envvar", "option", "term")
_ONLY_CODE = re.compile(r"`([^`<]+)`")
_MARKDOWN_MARKUP = re.compile(r"[`*\[\]<>&\\{}$~|]|(?<!\w)_|_(?!\w)|^!")


@dataclass(frozen=True)
class NewLabel:
    """A label to put above a heading."""

    name: str
    source: SourceFile
    edit: TextEdit

    def edits(self) -> list[tuple[SourceFile, TextEdit]]:
        return [(self.source, self.edit)]


@dataclass(frozen=True)
class CrossReference:
    role: str
    name: str
    new_label: NewLabel | None = None
    #: What the role appends to a name that stands without a title.
    parentheses: str = ""
    #: Where a Markdown link leads, if not to `#name`.
    file: str = ""
    #: The text in place of a bare URL, where Sphinx would find none by itself.
    title: str = ""
    #: True to keep a Markdown link one, as a role would set its text as code.
    is_markdown: bool = False

    def written_for(self, link: Link, url: str, backslash: str) -> str:
        """The cross-reference with the text that `link` shows, unless that is its URL."""
        is_bare = spells_out(link.title, url)
        title = self._escaped(self.title, link.syntax) if is_bare else link.title
        # A line break in or before the URL stays in the role, so the lines around stay as they are.
        gap = "\n" if link.span.text.count("\n") > link.title.count("\n") and title else " "
        if link.syntax is Syntax.REST:
            title = re.sub(r"(?<!\\)<|^!", lambda match: backslash + match[0], title)
            return f":{self.role}:`{self._content(title, gap)}`"
        if self.is_markdown or stays_markdown(link, url, is_object=":" in self.role):
            destination = self.file or f"#{self.name}"
            tooltip = link.tooltip.replace("\n", " ")
            destination = f"<{destination}>" if " " in destination else destination
            inside = " ".join(filter(None, (destination, tooltip)))
            return f"[{title}]({gap.strip(' ')}{inside})"
        code = _ONLY_CODE.fullmatch(title)
        return f"{{{self.role}}}`{self._content(code[1] if code else title, gap)}`"

    def written_as_substitution(self, link: Link, url: str, backslash: str) -> str | None:
        """What the substitution of `|name|_` should be instead. None if no role can show it."""
        shown = link.shows and _SHOWABLE.fullmatch(link.shows.text)
        # Only an object's role is set as code.
        if not link.shows or not shown or (shown["code"] and ":" not in self.role):
            return None
        plain = Link(link.shows, Syntax.REST, shown["code"] or shown[0])
        return self.written_for(plain, url, backslash)

    def _content(self, title: str, gap: str) -> str:
        if self.role.startswith("py:") and gap == " ":
            if title == self.name + self.parentheses:
                return self.name
            if title == self.name.rpartition(".")[2] + self.parentheses:
                return f"~{self.name}"
        shows_name = self.role in _SHOWING_THEIR_NAME and title == self.name and gap == " "
        return f"{title}{gap}<{self.name}>" if title and not shows_name else self.name

    @staticmethod
    def _escaped(title: str, syntax: Syntax) -> str:
        is_markdown = syntax is Syntax.PANDOC
        return _MARKDOWN_MARKUP.sub(r"\\\g<0>", title) if is_markdown else title.replace("`", "")


def stays_markdown(link: Link, url: str, is_object: bool) -> bool:
    """Whether a link must keep its Markdown form, because a role would lose something.

    A role has no tooltip and no markup, apart from an object's name as code. In a heading, its text
    would be missing from the slug.
    """
    if link.syntax is not Syntax.MYST:
        return link.syntax is Syntax.PANDOC
    has_words = link.form is LinkForm.TITLED and not spells_out(link.title, url)
    has_markup = has_words and _MARKDOWN_MARKUP.search(link.title)
    is_code = is_object and _ONLY_CODE.fullmatch(link.title)
    has_extras = link.tooltip or link.has_attributes
    return bool(has_extras or link.in_heading or (has_markup and not is_code))
