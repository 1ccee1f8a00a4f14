"""A whole drawing as plain text. Its pictures are listings."""

from collections.abc import Iterator

from ...views.wording import printable
from ..drawing import Costs, Drawing
from ..paper.grids import columns_of, table_grid
from ..paper.headings import heading
from ..paper.sections import CodeBlock, Section, sections
from .listing import shade_bar


def listing(drawing: Drawing, blocks: str = "all") -> str:
    """``blocks`` is the option."""
    paragraphs = []
    for section in described(drawing, sections(drawing, blocks)):
        table = _table(section.costs) if section.costs.rows else ""
        paragraphs += [section_listing(section._replace(picture=section.picture or table))]
        paragraphs += map(_code, section.code)
    return "\n\n".join(filter(None, paragraphs))


def described(drawing: Drawing, found: list[Section]) -> list[Section]:
    """A listing whose step has no heading starts with what the picture would be described as."""
    first, *others = found
    if heading(drawing.steps[0]):
        return found
    return [first._replace(headings=[printable(drawing.alt), *first.headings]), *others]


def section_listing(section: Section) -> str:
    """All but its table and its code, which a document has forms of its own for."""
    keys = ((shade_bar(shade), shade, words) for shade, words in section.costs.legend)
    legend = "  ".join(f"{bar} {words}".strip() for bar, shade, words in keys if bar or not shade)
    under = map(printable, (legend, section.costs.totals))
    top = [*section.headings, section.moved, section.picture, *under]
    blocks = (f"{title}\n{body}".rstrip() for title, body in section.blocks)
    return "\n\n".join(filter(None, ("\n".join(filter(None, top)), *blocks, section.note)))


def _code(code: CodeBlock) -> str:
    return "\n".join(filter(None, (code.title and f"{code.title}:", code.text, code.note)))


def _table(costs: Costs) -> str:
    rows = table_grid(costs).rows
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
