"""What `relayviz render` does: runs the file, draws its graph, and writes the result."""

import argparse
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from .. import saved
from ..cache.atomic import write_atomically
from ..conflicts import conflicts
from ..display.lacking import lacking_code
from ..errors import Diagnostic, RelayvizError
from ..limits import BLOCK_SECONDS, LAYOUT_SECONDS, draws_all
from ..options import OPTIONS, READ_OPTIONS, VIEW_OPTIONS, ViewOptions, keyword, read_options
from ..render.drawing import Target
from ..render.layout.engine import Engine
from ..render.paper.sections import sections
from ..render.pipeline import StyleCallback, draw
from ..render.single_page.dot import dot_graphs
from ..render.single_page.html import html_page
from ..render.single_page.printed import pdf_page, png_page
from ..render.single_page.svg import svg_page
from ..render.text.terminal import printable_lines
from ..render.text.whole import listing
from ..runner import Runner
from ..runner.jobs import Job, Snippet, Success

_TARGETS: dict[str, Target] = {
    "svg": "svg",
    "pdf": "svg",
    "png": "svg",
    "html": "html",
    "dot": "dot",
    "txt": "text",
}


def render(options: argparse.Namespace, style: StyleCallback | None) -> None:
    """Draw the file and write the result. On RelayvizError, the output file is left as it was."""
    format = options.out.suffix.lower()[1:] if options.out else "txt"
    graph = _read(options, whole=format != "json" and draws_all(vars(options)))
    try:
        with redirect_stdout(sys.stderr):  # The callback may print.
            result = (
                _as_json(graph, options)
                if format == "json"
                else _drawn(graph, options, format, style)
            )
    except RelayvizError as error:
        raise RelayvizError(f"{options.file}: {_in_flags(error.diagnostic)}") from error
    if options.out:
        _write(options.out, result)
    else:
        sys.stdout.write(result.decode())


def _given(options: argparse.Namespace) -> dict[str, Any]:
    """The options that the directive has too, by their names there."""
    ours = (name for name, option in OPTIONS.items() if "command" in option.takers)
    return {name: value for name in ours if (value := getattr(options, keyword(name), None))}


def _read(options: argparse.Namespace, whole: bool) -> str:
    """Run the file, print its output if that is asked for, and return the saved graph."""
    given = _given(options)
    timeout = options.timeout or BLOCK_SECONDS
    path = os.path.abspath(options.file)
    reading = read_options(given)
    # A saved graph may later be drawn as a grid, so it needs its indexing too.
    if options.out and options.out.suffix.lower() == ".json":
        reading["indexing"] = True
    snippet = Snippet(path=path, timeout=timeout, whole=whole, **reading)
    with Runner(None, root=Path.cwd(), jobs=1) as runner:
        (outcome,) = runner.submit(Job((snippet,), os.getcwd(), options.python)).result()
    if isinstance(outcome, Diagnostic):
        line = f":{outcome.line}" if outcome.line else ""
        # The file is named first, and need not be again.
        fault = outcome._replace(message=outcome.message.removeprefix(f"{options.file.name}: "))
        raise RelayvizError(f"{options.file}{line}: {_in_flags(fault)}")
    assert isinstance(outcome, Success)  # A miss needs a cache.
    if outcome.output:
        print(outcome.output, end="\n" if options.out else "\n\n")
    elif options.output:
        _warn(options, "--output has nothing to show: the code printed nothing to standard output")
    return outcome.saved


def _as_json(graph: str, options: argparse.Namespace) -> bytes:
    # The options that the graph is read with do change what is saved.
    names = (keyword(name) for name in VIEW_OPTIONS if name not in READ_OPTIONS)
    given = [name for name in (*names, "node_style") if getattr(options, name) is not None]
    if flags := ", ".join(f"--{name.replace('_', '-')}" for name in given):
        _warn(options, f"a saved graph is always whole. Give {flags} when you draw it.")
    for warning in lacking_code(options.codegen, saved.loads(graph)) if options.codegen else ():
        _warn(options, _in_flags(warning))
    return f"{graph}\n".encode()


def _drawn(
    graph: str, options: argparse.Namespace, format: str, style: StyleCallback | None
) -> bytes:
    with Engine(options.dot, options.layout_timeout or LAYOUT_SECONDS) as engine:
        view = ViewOptions.parse(vars(options))
        drawing = draw(saved.loads(graph), view, _TARGETS[format], engine, style=style)
    lacking = lacking_code(options.codegen, drawing)
    for warning in (*conflicts(_given(options)), *drawing.warnings, *lacking):
        _warn(options, _in_flags(warning))
    if format == "txt":
        return f"{listing(drawing, view.blocks)}\n".encode()
    if format == "html":
        return html_page(drawing, options.file.name).encode()
    found = sections(drawing, view.blocks)
    if format == "dot":
        return dot_graphs(found).encode()
    svg = svg_page(found, drawing.alt)
    if format != "png":
        return svg.encode() if format == "svg" else pdf_page(svg)
    data, legible = png_page(svg)
    if not legible:
        _warn(
            options,
            "the picture is too large for a PNG, and was shrunk until its text is hard to read. "
            "Write an SVG or a PDF, or draw less with --detail overview or --focus.",
        )
    return data


def _write(path: Path, data: bytes) -> None:
    try:
        write_atomically(Path(os.path.realpath(path)), data)
    except OSError as error:
        is_blocked = isinstance(error, FileExistsError | NotADirectoryError)
        cause = "a file stands where its folder should" if is_blocked else error.strerror
        raise RelayvizError(f"cannot write {path}: {cause}") from None


def _in_flags(fault: Diagnostic) -> str:
    """A fault's text for the terminal, with its option spelled as a flag."""
    text = printable_lines(fault.text(command_line=True))
    if fault.option and text.startswith(f"{fault.option} "):
        return f"--{text}"
    is_plain = fault.subtype == "option" and f" {fault.option} " in fault.message
    return text if is_plain or not fault.option else f"--{fault.option}: {text}"


def _warn(options: argparse.Namespace, message: str) -> None:
    print(f"relayviz: {options.file}: warning: {message}", file=sys.stderr)
