"""A whole drawing as plain text. Its pictures are listings."""

from collections.abc import Iterator, Sequence

from ...views.wording import printable
from ..drawing import Drawing
from ..paper.headings import heading
from ..paper.sections import Section, TopPart, sections
from ..paper.typeset import columns_of, typeset_table
from ..parts import Chart, Code, Legend, Note, Picture, Table
from .listing import shade_bar
from .terminal import printable_lines


def listing(drawing: Drawing, blocks: str = "all") -> str:
    """The whole drawing as text, with the blocks that the option ``blocks`` asks for."""
    paragraphs = []
    for section in described(drawing, sections(drawing, blocks)):
        paragraphs += [section_listing(section), *map(_code, section.code)]
    return "\n\n".join(filter(None, paragraphs))


def described(drawing: Drawing, found: list[Section]) -> list[Section]:
    """A listing whose step has no heading starts with what the picture would be described as."""
    first, *others = found
    if heading(drawing.steps[0]) or not first.top:
        return found
    return [first._replace(headings=[printable(drawing.alt), *first.headings]), *others]


def section_listing(section: Section) -> str:
    """All but its code, which a document has a form of its own for."""
    top = "\n".join(filter(None, (*section.headings, *_top_texts(section.top))))
    blocks = (f"{title}\n{body}".rstrip() for title, body in section.blocks)
    return "\n\n".join(filter(None, (top.strip("\n"), *blocks, section.note)))


def _top_texts(parts: Sequence[TopPart]) -> Iterator[str]:
    for part in parts:
        match part:
            case Picture():
                yield part.body
            case Chart():
                # A blank line sets it off, since its text has no shape that is known.
                yield printable_lines("\n".join(["", *filter(None, (part.title, part.text))]))
            case Table():
                yield _table(part)
            case Legend():
                yield printable(_legend(part))
            case Note():
                yield part.text


def _legend(legend: Legend) -> str:
    """Text has no colours, so only the shades of a cost have a legend."""
    keys = [(shade_bar(colour), colour, words) for colour, words in legend.keys]
    if not any(colour.startswith("shade-") for _, colour, _ in keys):
        return ""
    return "  ".join(f"{bar} {words}".strip() for bar, colour, words in keys if bar or not colour)


def _code(code: Code) -> str:
    return "\n".join(filter(None, (code.title and f"{code.title}:", code.text, code.note)))


def _table(table: Table) -> str:
    rows = typeset_table(table).rows
    widths = [max(columns_of(cell.text) for cell in cells) for cells in zip(*rows, strict=True)]

    def lines() -> Iterator[str]:
        for row in rows:
            texts = []
            for cell, width in zip(row, widths, strict=True):
                padding = " " * (width - columns_of(cell.text))
                texts.append(padding + cell.text if cell.at_right else cell.text + padding)
            yield "  ".join(texts).rstrip()

    head, *body = lines()
    return "\n".join([head, "  ".join("-" * width for width in widths), *body])
