"""``.. relay-graph::``. It only notes a request and leaves a placeholder: nothing runs here."""

import os
import tokenize
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.addnodes import pending_xref, translatable
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective

from ...conflicts import conflicts
from ...errors import Diagnostic
from ...options import MODEL_SUFFIXES, OPTIONS, parse
from ...render.lexer import RelayLexer
from . import printouts
from .conditions import Condition, conditions_around
from .paths import model_path
from .requests import DiagramRequest, current_page, pages, todo_lists


class diagram(nodes.General, nodes.Element, translatable):
    """A placeholder in a figure or code block, until its diagram is drawn.

    Its attribute ``key`` is that of its request, and ``alt`` is the option of that name, in the
    language of the build.
    """

    def preserve_original_messages(self) -> None:
        self["original_alt"] = self["alt"]

    def apply_translated_message(self, original_message: str, translated_message: str) -> None:
        self["alt"] = translated_message

    def extract_original_messages(self) -> list[str]:
        return [self["original_alt"]] if self.get("original_alt") else []


class _AnyOption(dict[str, Callable[[str], Any]]):
    """An option spec that accepts every name, so that we can check the options ourselves.

    Docutils would report a wrong option once, and be silent on the next build.
    """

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
        argument = self.arguments[0].strip() if self.arguments else ""
        if argument and not argument.lower().endswith(".py") and "output" not in self.options:
            options.pop("output", None)  # The project's default is meant for code.
        mistakes += (Diagnostic("option", each) for each in _mistakes(argument, code, options))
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
            argument,
            model_path(self.env, self.env.docname, argument),
            options,
            mistakes[0]._replace(message="; ".join(each.message for each in mistakes))
            if mistakes
            else None,
            conflicts=tuple(conflicts(options, {each.replace("_", "-") for each in self.options})),
        )
        page.requests.append(request)
        shown = list(self._source(request)) if options.get("include-source") else []
        if not options.get("no-graph"):
            shown += [printouts.placeholder(request)] if options.get("output") else []
            return [*shown, *self._figure(request)]
        if options.get("output"):
            return [*shown, *self._output_alone(request)]
        if "name" in options:
            shown = shown or [nodes.target()]
            self.add_name(shown[0])
        return list(shown)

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

    def _output_alone(self, request: DiagramRequest) -> Iterator[nodes.Node]:
        """The code block for ``output`` with ``no-graph``, with its caption, name and classes."""
        options = request.options
        block: nodes.Element = printouts.placeholder(request)
        block["classes"] += map(nodes.make_id, options.get("class", "").split())
        self.set_source_info(block)
        messages: list[nodes.system_message] = []
        if "caption" in options:
            caption, messages = self._caption(options["caption"])
            block = _listing(caption, block)
        if "name" in options:
            self.add_name(block)
        yield block
        yield from messages

    def _caption(self, text: str) -> tuple[nodes.caption, list[nodes.system_message]]:
        inlines, messages = self.state.inline_text(text, self.lineno)
        caption = nodes.caption(text, "", *inlines)
        self.set_source_info(caption)
        return caption, messages

    def _figure(self, request: DiagramRequest) -> Iterator[nodes.Node]:
        options = request.options
        classes = [nodes.make_id(name) for name in options.get("class", "").split()]
        picture = diagram(key=request.key, alt=options.get("alt", ""))
        is_text = options.get("view") == "text"
        figure = _code_wrapper(picture, options) if is_text else nodes.figure("", picture)
        figure["classes"] += ["relay-graph", *classes]
        self.set_source_info(picture)
        self.set_source_info(figure)
        if "align" in options and not is_text:
            figure["align"] = options["align"]
        if "name" in options:
            self.add_name(figure)
        yield figure
        if "caption" in options:
            caption, messages = self._caption(options["caption"])
            figure.insert(0 if is_text else len(figure), caption)
            yield from messages


def _code_wrapper(picture: diagram, options: Mapping[str, Any]) -> nodes.Element:
    """The node that holds ``view: text``. With a caption, it is a numbered listing."""
    if "caption" not in options:
        return nodes.container("", picture)
    # Sphinx numbers listings before our text is ready, and only those that have a code block. So
    # this one has an empty block until then.
    return _listing(nodes.literal_block(), picture)


def _listing(*parts: nodes.Element) -> nodes.container:
    return nodes.container("", *parts, literal_block=True, classes=["literal-block-wrapper"])


def _mistakes(argument: str, code: str, options: Mapping[str, Any]) -> Iterator[str]:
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


def _note_conditions(app: Sphinx, doctree: nodes.document) -> None:
    """Record the ``only``, ``ifconfig`` and ``todo`` around each diagram and link of a page.

    This waits for the whole doctree, since a directive cannot see what encloses it.
    """
    docname = app.env.docname
    if "sphinx.ext.todo" in app.extensions and doctree.next_node(_is_todo_list):
        todo_lists(app.env).add(docname)
    if page := pages(app.env).get(docname):
        for node in doctree.findall(diagram):
            _, at = node["key"]
            around = tuple(conditions_around(node))
            page.requests[at] = page.requests[at]._replace(conditions=around)
        if any(Condition("todo") in each.conditions for each in page.requests):
            # Else a list that is written later would copy the diagram as this page has drawn it.
            todos = app.env.domaindata["todo"]["todos"]
            todos[docname] = [each.deepcopy() for each in todos[docname]]
        for link in doctree.findall(pending_xref):
            if (at := link.get("relayviz_link")) is not None:
                page.links[at] = page.links[at]._replace(conditions=tuple(conditions_around(link)))


def _is_todo_list(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Element) and node.tagname == "todolist"


def _pages_whose_files_moved(app: Sphinx, env: BuildEnvironment, *known: set[str]) -> list[str]:
    """The pages on which a model's name now leads to another file, as when a link is changed."""
    return [
        docname
        for docname, page in pages(env).items()
        if docname in env.found_docs
        and any(model_path(env, docname, each.argument) != each.path for each in page.requests)
    ]


def setup(app: Sphinx) -> None:
    app.add_directive("relay-graph", RelayGraph)
    app.add_node(diagram)
    app.add_lexer("relay", RelayLexer)
    app.connect("doctree-read", _note_conditions)
    app.connect("env-get-outdated", _pages_whose_files_moved)
