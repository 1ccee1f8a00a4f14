"""The arguments of `relayviz render`."""

from __future__ import annotations

import argparse
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from ..limits import LAYOUT_SECONDS
from ..options import MODEL_SUFFIXES, OPTIONS, VIEW_OPTIONS, seconds

OUTPUTS = (".html", ".svg", ".pdf", ".png", ".dot", ".json", ".txt")

_DESCRIPTION = """\
Draw a model file, with no Sphinx project.

A .py file is run as a script. What is drawn is --var; else its last expression;
else its name `mod`; else the one drawable value that it defines.
OUT holds every step of --passes and the inside of each distinct block.
"""
_EXAMPLES = """\
examples:
  relayviz render model.py
  relayviz render model.py -o model.html
  relayviz render model.onnx -o model.svg --detail ops --highlight nn.conv2d
  relayviz render model.relay -o steps.pdf --passes "FoldConstant, FuseOps(2)"
  relayviz render kernel.py -o loops.png --view schedule --python tvm/bin/python

exit status: 0 drawn, 1 the model failed or cannot be drawn, 2 a wrong call
"""


def add_parser(subparsers: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = subparsers.add_parser(
        "render",
        help="draw a model file, with no Sphinx project",
        usage="%(prog)s FILE [-o OUT] [options]",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(run=partial(_run, parser))
    parser.add_argument(
        "file",
        metavar="FILE",
        type=_input,
        help=f"a {_either(MODEL_SUFFIXES)} file. JSON is a saved graph, or from TVM's save_json",
    )
    parser.add_argument(
        "-o",
        dest="out",
        metavar="OUT",
        type=_output,
        help=f"a {_either(OUTPUTS)} file (default: print the text listing)",
    )

    model, view = map(parser.add_argument_group, ("the model", "the view"))
    for name, option in OPTIONS.items():
        if name == "output":
            about = f"{option.help}; with OUT, the same as -o"
            model.add_argument(
                "--output", nargs="?", metavar="OUT", type=_output, action=_Output, help=about
            )
        elif "command" in option.takers:
            how: dict[str, Any] = {"type": _explained(option.check), "metavar": option.metavar}
            (view if name in VIEW_OPTIONS else model).add_argument(
                f"--{name}",
                help=option.help.replace("%", "%%"),
                **({"action": "store_const", "const": True} if option.is_flag else how),
            )
    model.add_argument(
        "--python",
        metavar="PATH",
        type=_program,
        default=sys.executable,
        help="the interpreter that runs the model; it needs only TVM (default: this one)",
    )

    add = parser.add_argument_group("the picture").add_argument
    add("--no-blocks", dest="blocks", action="store_const", const="none", help="as --blocks none")
    add(
        "--node-style",
        metavar="CALLBACK",
        help="FILE.py:FUNCTION or a dotted name: given a node, it returns Graphviz attributes",
    )
    add("--idioms", metavar="FILE", help="a .py file or a module that calls register_idiom")
    add("--explain", metavar="TITLE", help="say where the overview found no such idiom, and why")
    add("--dot", metavar="PATH", type=_program, help="a dot program to use, not the bundled one")
    add(
        "--layout-timeout",
        metavar="SECONDS",
        type=_explained(seconds),
        help=f"time allowed for each run of Graphviz (default: {LAYOUT_SECONDS:g})",
    )


class _Output(argparse.Action):
    """``--output`` is both the directive's flag and the long form of ``-o``."""

    def __call__(self, parser: Any, namespace: Any, path: Any, option_string: Any = None) -> None:
        setattr(namespace, "out" if path else "output", path or True)


def _run(parser: argparse.ArgumentParser, options: argparse.Namespace) -> int:
    from ..views.overview.idioms.explain import explaining
    from .callback import load_callback, load_idioms
    from .rendering import render

    if options.passes and options.compare:
        parser.error("--passes and --compare cannot go together")
    if options.out and options.out.exists() and options.out.samefile(options.file):
        parser.error(f"{options.out} is the file to draw; name another with -o")
    try:
        style = load_callback(options.node_style) if options.node_style else None
    except ValueError as error:
        parser.error(f"argument --node-style: {error}")
    try:
        if options.idioms:
            load_idioms(options.idioms)
    except ValueError as error:
        parser.error(f"argument --idioms: {error}")
    try:
        explanation = explaining(options.explain, sys.stderr) if options.explain else nullcontext()
    except ValueError as error:
        parser.error(f"argument --explain: {error}")
    with explanation:
        render(options, style)
    return 0


def _explained(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    """Wrap a parser so that argparse shows the message of its ValueError, which it would hide."""

    def checked(text: str) -> Any:
        try:
            return parse(text) if text else None  # As from a shell variable that is not set.
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return checked


def _either(suffixes: tuple[str, ...]) -> str:
    return f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"


def _named(text: str, suffixes: tuple[str, ...]) -> Path:
    if Path(text).suffix.lower() not in suffixes:
        raise argparse.ArgumentTypeError(f"{text} is not a {_either(suffixes)} file")
    if os.path.exists(text) and not os.path.isfile(text):
        raise argparse.ArgumentTypeError(f"{text} is not a plain file")
    return Path(text)


def _input(text: str) -> Path:
    if not os.path.exists(text):
        raise argparse.ArgumentTypeError(f"there is no file {text}")
    return _named(text, MODEL_SUFFIXES)


def _output(text: str) -> Path:
    return _named(text, OUTPUTS)


def _program(text: str) -> str:
    if (found := shutil.which(os.path.expanduser(text))) is None:
        raise argparse.ArgumentTypeError(f"{text} is not a program that can be run")
    return os.path.abspath(found)  # Not resolved: a virtual environment's Python is a link.
