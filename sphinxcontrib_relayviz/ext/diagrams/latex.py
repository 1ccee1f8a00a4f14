"""What LaTeX needs besides the usual nodes: figures in order, rows of blocks, plain letters."""

import re
from collections.abc import Iterable
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

#: Leaves room for a caption. Sphinx would let an image take the page's whole height.
ROOM_FOR_CAPTION = r"\csname spx@image@maxheight\endcsname=0.8\textheight\relax"
#: Ends the page here, unless some lines can follow a heading on it.
KEEP_WITH_NEXT = r"""
\par\ifinner\else\penalty0
\ifdim\dimexpr\pagegoal-\pagetotal\relax<8\baselineskip\ifdim\pagegoal>\pagetotal\newpage\fi\fi\fi
"""
#: Each line is a row of pictures, so a page may end after any of them.
_START_ROWS = r"\begin{center}\clubpenalty=0 \widowpenalty=0 \lineskip=1.5em "
#: Flushes earlier floats, so that figures keep their order. It then allows a page break, since
#: LaTeX allows none after a heading and would push a tall picture off the page.
_START_IN_PLACE = r"""
\par\ifinner\else
\expandafter\ifx\csname @deferlist\endcsname\empty\else\clearpage\fi
\expandafter\ifx\csname @botlist\endcsname\empty\else\newpage\fi
\fi\penalty0
"""
#: Matches a character that pdflatex cannot set in Sphinx's default fonts.
_UNSETTABLE = re.compile("[^\x00-\xffĀ-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-ž–—‘’“”•…€→←]")
_STAND_INS = {"−": "–", "≥": ">=", "≤": "<=", "≈": "~"}


class unfloated(nodes.General, nodes.Element):
    """Figures that LaTeX must keep in their place, because they are read in order."""


def _visit_unfloated(writer: Any, node: unfloated) -> None:
    writer.no_latex_floats += 1
    if not writer.table:
        writer.body.append(_START_IN_PLACE)


def _depart_unfloated(writer: Any, node: unfloated) -> None:
    writer.no_latex_floats -= 1


def raw(code: str) -> nodes.raw:
    return nodes.raw("", code, format="latex")


def in_rows(images: Iterable[nodes.image]) -> nodes.paragraph:
    """The images in rows, as many side by side as fit, with their tops in line."""
    row = (each for i in images for each in (raw(r"\raisebox{-\height}{"), i, raw("}\\quad\n")))
    return nodes.paragraph("", "", raw(_START_ROWS), *row, raw(r"\end{center}"))


def in_small_type(*parts: nodes.Element) -> list[nodes.Element]:
    """The nodes in a smaller type. Code and tables need it, since their lines are long."""
    start = r"\begingroup\footnotesize\fvset{fontsize=\scriptsize}"
    return [raw(start), *parts, raw(r"\par\endgroup")]


def spell_out(app: Sphinx, node: nodes.Element) -> None:
    """Replace each character that pdflatex cannot set with its Python escape.

    Other LaTeX engines take any character, so for them this does nothing.
    """
    if app.builder.format != "latex" or app.config.latex_engine != "pdflatex":
        return
    for text in list(node.findall(nodes.Text)):
        spelled = _UNSETTABLE.sub(lambda at: _STAND_INS.get(at[0], ascii(at[0])[1:-1]), text)
        if spelled != text:
            text.parent.replace(text, nodes.Text(spelled))
    for block in node.findall(nodes.literal_block):
        block.rawsource = block.astext()  # Sphinx highlights it only if the two agree.


def setup(app: Sphinx) -> None:
    app.add_node(unfloated, latex=(_visit_unfloated, _depart_unfloated))
