"""The `relayviz` command.

Each command group is a module with `add_parser(subparsers)`. Its parsers set `run`, a function
from the parsed arguments to the exit status, which imports whatever is slow to import.
"""

import argparse
import os
import sys
from collections.abc import Sequence

from .. import __version__
from ..errors import RelayvizError
from . import cache, diff, links, render

COMMAND_GROUPS = (render, diff, links, cache)
#: What a shell reports for a program that SIGINT or SIGPIPE has ended.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0 when done or clean, 1 for findings or a failure, and 2 for a wrong call."""
    parser = argparse.ArgumentParser(
        prog="relayviz", description="Draw TVM programs, and look after a Sphinx project."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for group in COMMAND_GROUPS:
        group.add_parser(subparsers)

    # A listing has × in it, and a terminal may not.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        arguments = parser.parse_args(argv)
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except SystemExit as stop:  # --help, --version, or a wrong call: see `ArgumentParser.error`
        return int(stop.code or 0)
    except RelayvizError as error:
        print(f"relayviz: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:  # As after `| head`. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    return status
