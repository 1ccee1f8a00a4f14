"""`relayviz diff`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from ..errors import RelayvizError

_DESCRIPTION = """\
List the diagrams that were added, removed or changed between two HTML builds,
or began to fail. Both need relayviz_manifest = True. It needs no TVM or sources.
"""
_EPILOG = """\
exit status: 0 the same, 1 diagrams differ, 2 a wrong call, a manifest that cannot
be read, or a report that cannot be written
"""


def add_parser(subparsers: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = subparsers.add_parser(
        "diff",
        help="review the diagrams that differ between two builds",
        description=_DESCRIPTION,
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(run=_run)
    add = parser.add_argument
    add("old", metavar="OLD_HTML", type=Path, help="the earlier build's folder")
    add("new", metavar="NEW_HTML", type=Path, help="the later build's folder")
    add("-o", "--output", metavar="REPORT_DIR", type=Path, help="also write index.html there")
    add("--format", choices=("text", "json", "markdown"), default="text", help="default: text")


def _run(options: argparse.Namespace) -> int:
    try:
        return _diff(options)
    except RelayvizError as error:  # Status 1 would say that diagrams differ.
        print(f"relayviz: {error}", file=sys.stderr)
        return 2


def _diff(options: argparse.Namespace) -> int:
    from ..cache.atomic import write_atomically
    from ..render.layout.engine import Engine
    from ..review import formats
    from ..review.findings import compare_builds
    from ..review.manifest import FILE_NAME, read_manifest
    from ..review.report import report

    if options.output and (options.output / FILE_NAME).exists():
        raise RelayvizError(
            f"{options.output} holds a build, whose index.html the report would replace"
        )
    comparison = compare_builds(read_manifest(options.old), read_manifest(options.new))
    if options.output:
        with Engine() as engine:
            page = report(comparison, engine)
        try:
            write_atomically(options.output / "index.html", page.encode())
        except OSError as error:
            raise RelayvizError(f"cannot write to {options.output}: {error.strerror}") from None
    writers = {"text": formats.as_text, "json": formats.as_json, "markdown": formats.as_markdown}
    print(writers[options.format](comparison))
    return int(bool(comparison.changes))
