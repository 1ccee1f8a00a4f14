"""What scanning finds in reST or Markdown."""

import re
from dataclasses import dataclass, field
from enum import Enum

from .layout import Heading, TextTable
from .text import Paragraph, TextRange

# Directives whose content is not prose.
VERBATIM = re.compile(
    "autosummary|code|code-block|code-cell|digraph|doctest|graph|graphviz|highlight|image|include"
    "|index|ipython|jupyter-execute|literalinclude|math|mermaid|meta|parsed-literal|plot"
    "|productionlist|raw|relay-graph|sourcecode|test(cleanup|code|output|setup)|toctree",
    re.IGNORECASE,
)
# Directives whose content is prose in which each line break means something.
KEEPING_LINES = ("csv-table", "line-block")
# What stands before the URL of a Markdown link.
MARKDOWN_OPENING = re.compile(r"(?<!!)\[([^\[\]]+)\]\(\Z")


class Syntax(Enum):
    REST = "reST"
    MYST = "MyST Markdown"
    PANDOC = "the Markdown of nbsphinx, which has no roles or labels"


class LinkForm(Enum):
    TITLED = "its text is written out"
    BARE = "only its URL is written"
    SUBSTITUTION = "its text is a substitution"


@dataclass(eq=False)
class Link:
    """A link in prose. It holds its `url`, or `uses` the name of a definition, or both."""

    span: TextRange
    syntax: Syntax
    title: str
    form: LinkForm = LinkForm.TITLED
    url: str | None = None
    uses: str | None = None
    #: In reST, `` `name <url>`_ `` is a definition too.
    defines: str | None = None
    anonymous: bool = False
    #: What a substitution shows, where the same file defines it as text.
    shows: TextRange | None = None
    #: Markdown's `"tooltip"`, as written.
    tooltip: str = ""
    in_heading: bool = False
    #: MyST's `{.class}` follows it.
    has_attributes: bool = False
    #: A bare URL that was meant as `` `text <url>`_ ``, which markup in the text has broken.
    is_remnant: bool = False


@dataclass(eq=False)
class UrlDefinition:
    """A line that gives a name to a URL or, if `url` is None, to another name."""

    span: TextRange
    name: str | None
    url: str | None


@dataclass(eq=False)
class Markup:
    links: list[Link] = field(default_factory=list)
    definitions: list[UrlDefinition] = field(default_factory=list)
    headings: list[tuple[Heading, Syntax]] = field(default_factory=list)
    #: The paragraphs of running text, which may be wrapped again.
    paragraphs: list[Paragraph] = field(default_factory=list)
    #: Inner tables come before those that hold them.
    tables: list[TextTable] = field(default_factory=list)
    #: Where backquoted text, labels and comments begin, outside code.
    marks: dict[int, Syntax] = field(default_factory=dict)
    substitutions: dict[str, TextRange] = field(default_factory=dict)

    def connect(self) -> None:
        """Give each substitution its text, and the nth anonymous link the nth anonymous target."""
        for link in self.links:
            if link.form is LinkForm.SUBSTITUTION and not link.anonymous:
                link.shows = self.substitutions.get(link.title)
        links = [link for link in self.links if link.anonymous]
        definitions = [each for each in self.definitions if each.name is None]
        if len(links) == len(definitions):
            for link, definition in zip(links, definitions, strict=True):
                link.uses = definition.name = f"__{definition.span.start}"
                link.url = definition.url
