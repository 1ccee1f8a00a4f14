"""One HTML page that draws each changed diagram with its changes marked. It needs no other file."""

from collections.abc import Iterator
from dataclasses import replace
from html import escape

from ..errors import RelayvizError
from ..render.html.assets import assets
from ..render.html.listings import pygments_css
from ..render.html.viewer import to_html
from ..render.layout.engine import Engine
from ..render.pipeline import draw
from ..views.graph.shown_steps import is_comparison
from ..views.wording import printable
from .findings import BuildComparison, DiagramChange, view_options
from .formats import STATUS_WORDS, summary, title_of

_STYLE = """
:root { color-scheme: light dark; }
h1, h2, h3, td:is(:first-child, :last-child) { overflow-wrap: anywhere; }
td { overflow-wrap: break-word; }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem; font: 16px/1.5 system-ui, sans-serif; }
body > table { border-collapse: collapse; }
body > table :is(th, td) { padding: 0.25rem 1rem 0.25rem 0; text-align: left; vertical-align: top; }
body > table tr + tr { border-top: 1px solid #8884; }
section { margin-top: 3rem; }
section > p { white-space: pre-wrap; overflow-wrap: anywhere; }
figure { margin: 1rem 0; }
@media (max-width: 40rem) {
  body > table tr:first-child { display: none; }
  body > table tr { display: block; padding: 0.5rem 0; }
  body > table td { display: block; padding: 0; }
}
"""


def report(comparison: BuildComparison, engine: Engine) -> str:
    style, script = assets().values()
    parts = [
        '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>Changed diagrams</title><style>{_STYLE}{style}{pygments_css()}</style>",
        '</head><body data-theme="auto">',
        f"<h1>Changed diagrams</h1><p>{escape(summary(comparison))}</p>",
        *_contents(comparison),
    ]
    for number, change in enumerate(comparison.changes, 1):
        parts += _section(change, f"d{number}", engine)
    return "\n".join([*parts, f"<script>{script}</script></body></html>\n"])


def _contents(comparison: BuildComparison) -> Iterator[str]:
    if comparison.changes:
        yield "<table><tr><th>Page</th><th>Diagram</th><th>Status</th><th>Change</th></tr>"
        for number, each in enumerate(comparison.changes, 1):
            link = f'<a href="#d{number}">{_text(title_of(each))}</a>'
            first_line = _text(each.text.partition("\n")[0])
            cells = _text(each.diagram.page), link, STATUS_WORDS[each.status], first_line
            yield f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"
        yield "</table>"


def _section(change: DiagramChange, id: str, engine: Engine) -> Iterator[str]:
    title = f"{change.diagram.page}: {title_of(change)} ({STATUS_WORDS[change.status]})"
    yield f'<section id="{id}"><h2>{_text(title)}</h2><p>{_text(change.text)}</p>'
    options = view_options(change.drawn_as or change.diagram)
    # Only a picture has marks.
    options = replace(options, view="auto") if options.view == "table" else options
    for number, (heading, series) in enumerate(change.pictures):
        if heading:
            yield f"<h3>{_text(heading)}</h3>"
        try:
            # A comparison is made of the step that was chosen, and has no other.
            chosen = replace(options, step="") if is_comparison(series) else options
            viewer = to_html(draw(series, chosen, "html", engine), f"{id}-{number}", {})
        except RelayvizError as error:
            yield f"<p>It cannot be drawn: {_text(error.diagnostic.text(command_line=True))}</p>"
        else:
            yield f'<figure class="relay-graph">{viewer}</figure>'
    yield "</section>"


def _text(text: str) -> str:
    return escape("\n".join(map(printable, text.split("\n"))))
