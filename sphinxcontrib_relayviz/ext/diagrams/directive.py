"""``.. relay-graph::``. It only notes a request and leaves a placeholder: nothing runs here."""

import os
import tokenize
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from ...errors import Diagnostic
from ...options import MODEL_SUFFIXES, OPTIONS, parse
from ...render.lexer import RelayLexer
from .requests import DiagramRequest, current_page


class diagram(nodes.General, nodes.Element):
    """Stands in a figure until the picture is ready. ``key`` is that of its request."""


class _AnyOption(dict[str, Callable[[str], Any]]):
    """Docutils would report a wrong option once, and be silent on the next build."""

    def __missing__(self, name: str) -> Callable[[str], Any]:
        return _as_given


def _as_given(text: str | None) -> str | None:
    return text


class RelayGraph(SphinxDirective):
    has_content = True
    optional_arguments = 1
    final_argument_whitespace = True
    option_spec = _AnyOption(dict.fromkeys(OPTIONS, _as_given))

    def run(self) -> list[nodes.Node]:
        options, mistakes = parse({**self.config.relayviz_options, **self.options}, "directive")
        code = "\n".join(self.content)
        path = self.env.relfn2path(self.arguments[0].strip())[1] if self.arguments else ""
        mistakes += (Diagnostic("option", each) for each in self._mistakes(code, options))
        page = current_page(self.env)
        source, line = self.get_source_info()
        if source and os.path.isfile(source):  # An included file's is from the working folder.
            source = os.path.abspath(source)
        request = DiagramRequest(
            self.env.docname,
            len(page.requests),
            str(source or self.env.doc2path(self.env.docname)),
            line or 0,
            self._body_line(line or 0),
            code,
            # Not every Sphinx resolves links, and a cache must serve them all.
            path and os.path.realpath(path),
            options,
            mistakes[0]._replace(message="; ".join(each.message for each in mistakes))
            if mistakes
            else None,
        )
        page.requests.append(request)
        shown = list(self._source(request)) if options.get("include-source") else []
        if not options.get("no-graph"):
            return [*shown, *self._figure(request)]
        if "name" in options:
            shown = shown or [nodes.target()]
            self.add_name(shown[0])
        return list(shown)

    def _mistakes(self, code: str, options: Mapping[str, Any]) -> Iterator[str]:
        argument = self.arguments[0].strip() if self.arguments else ""
        if argument and not argument.lower().endswith(MODEL_SUFFIXES):
            yield (
                f"{argument.splitlines()[0]!r} is not a {', '.join(MODEL_SUFFIXES[:-1])} or "
                f"{MODEL_SUFFIXES[-1]} file. If it is code, put a blank line before it"
            )
        elif argument and code.strip():
            yield "it has both a file and a body; give one"
        elif not argument and not code.strip() and not options.get("var"):
            yield "it needs a body of Python code, or a file"
        if "passes" in options and "compare" in options:
            yield "passes and compare cannot go together"

    def _body_line(self, line: int) -> int:
        if type(self.state).__module__.startswith("myst_parser"):
            return line + 1 + self.content_offset
        offset = self.content.offset(0) if self.content else None
        return line if offset is None else offset + 1

    def _source(self, request: DiagramRequest) -> Iterator[nodes.Element]:
        text, suffix = request.code, Path(request.path).suffix.lower()
        if suffix in (".py", ".relay"):
            self.env.note_dependency(request.path)
            # The runner reports a file that cannot be read.
            with suppress(OSError, SyntaxError, UnicodeError), tokenize.open(request.path) as file:
                text = file.read().strip("\n")
        if text:
            block = nodes.literal_block(
                text, text, language="relay" if suffix == ".relay" else "python"
            )
            self.set_source_info(block)
            yield block

    def _figure(self, request: DiagramRequest) -> Iterator[nodes.Node]:
        options = request.options
        classes = [nodes.make_id(name) for name in options.get("class", "").split()]
        figure = nodes.figure("", diagram(key=request.key), classes=["relay-graph", *classes])
        self.set_source_info(figure)
        if "align" in options:
            figure["align"] = options["align"]
        if "name" in options:
            self.add_name(figure)
        yield figure
        if "caption" in options:
            inlines, messages = self.state.inline_text(options["caption"], self.lineno)
            figure += (caption := nodes.caption(options["caption"], "", *inlines))
            self.set_source_info(caption)
            yield from messages


def setup(app: Sphinx) -> None:
    app.add_directive("relay-graph", RelayGraph)
    app.add_node(diagram)
    app.add_lexer("relay", RelayLexer)
