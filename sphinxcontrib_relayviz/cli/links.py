"""The `relayviz links` commands."""

from __future__ import annotations

import atexit
import gc
import os
import sys
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace, _SubParsersAction
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ..links.lint.findings import FORMATS, KINDS, Finding, as_job_summary, as_text, in_order
from ..views.wording import count
from .arguments import add_project_arguments

if TYPE_CHECKING:
    from ..links.review import LinkReview
    from ..links.site.reader import Progress

_PROGRESS_WIDTH = 44


def add_parser(subparsers: _SubParsersAction[ArgumentParser]) -> None:
    links = subparsers.add_parser("links", help="turn hard-coded links into cross-references")
    commands = links.add_subparsers(title="commands", metavar="COMMAND", required=True)

    check = _add_command(commands, "check", _check, "report self-links, dead links and mistakes")
    check.add_argument("--format", choices=FORMATS, default="text", help="default: text")

    fix = _add_command(commands, "fix", _fix, "rewrite self-links as cross-references")
    fix.add_argument("--diff", action="store_true", help="show the changes, and write nothing")


def _add_command(
    commands: _SubParsersAction[ArgumentParser],
    name: str,
    run: Callable[[ArgumentParser, Namespace], int],
    summary: str,
) -> ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
    parser.set_defaults(run=partial(run, parser))
    add = parser.add_argument
    add_many = partial(add, action="append", default=[])
    add_project_arguments(parser)
    add_many(
        "--base-url",
        metavar="URL",
        type=_url,
        help="where the docs are published (default: relayviz_base_urls, or html_baseurl)",
    )
    add("--doctrees", metavar="DIR", type=_doctrees, help="a build's doctrees, to read less")
    add(
        "--prefer",
        choices=("ref", "doc"),
        help="the role for whole pages (default: the project's habit)",
    )
    add("--everywhere", action="store_true", help="convert even where a URL serves readers better")
    add_many("--docstrings", metavar="PACKAGE", help="also its docstrings: a path or a name")
    add_many(
        "--exclude", metavar="PATH", type=_pattern, help="a file, folder or glob to leave alone"
    )
    add_many(
        "--inventory",
        metavar="FILE",
        type=_file,
        help="the docs' objects.inv, for objects whose library cannot be imported",
    )
    add_many("--ignore", metavar="KIND", choices=KINDS, help="a kind of finding not to report")
    return parser


def _check(parser: ArgumentParser, options: Namespace) -> int:
    result = _review(parser, options, fixing=False)
    convertible = [finding for each in result.conversions for finding in each.findings()]
    findings, ignored = _reported([*convertible, *result.findings], options)
    print(FORMATS[options.format](findings), end="", flush=True)
    fixable = f"; `relayviz links fix` converts {_links(result)}" if convertible else ""
    total = f"{count(len(findings), 'finding')}{ignored}{fixable}."
    print(*result.notes, total, sep="\n", file=sys.stderr)
    if options.format == "github" and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        try:
            with open(summary, "a", encoding="utf-8", errors="replace") as file:
                file.write(as_job_summary(findings, total, result.notes))
        except OSError as error:
            print(f"Cannot write the job summary {summary}: {error.strerror}.", file=sys.stderr)
    return _status(findings)


def _fix(parser: ArgumentParser, options: Namespace) -> int:
    from ..links.lint.moved import after_rewriting
    from ..links.rewrite.writing import diff, write_all

    result = _review(parser, options, fixing=True)
    findings, ignored = _reported(result.findings, options)
    if options.diff:
        sys.stdout.flush()
        sys.stdout.buffer.write(diff(result.texts))
        print(as_text(findings), end="", file=sys.stderr)
    else:
        write_all(result.texts)
        print(as_text(after_rewriting(findings, result.texts)), end="", flush=True)
    labels = {each.target.new_label for each in result.conversions} - {None}
    total = (
        f"{'Would convert' if options.diff else 'Converted'} {_links(result)}, with"
        f" {count(len(labels), 'new label')}, in {count(len(result.texts), 'file')}."
        f" {count(len(findings), 'finding')} left{ignored}."
    )
    print(*result.notes, total, sep="\n", file=sys.stderr)
    return _status(findings)


def _review(parser: ArgumentParser, options: Namespace, *, fixing: bool) -> LinkReview:
    from ..links.review import review

    conf_dir = options.conf_dir or options.source_dir
    if not (conf_dir / "conf.py").is_file():
        parser.error(f"there is no conf.py in {conf_dir}; {_where_conf_is(conf_dir, options)}")
    # As it exits, Python would search all that Sphinx has built for garbage.
    atexit.register(gc.freeze)
    try:
        with _progress_line() as progress:
            return review(options, progress, fixing=fixing)
    except ArgumentTypeError as error:  # known only once conf.py has been read
        parser.error(str(error))


def _where_conf_is(folder: Path, options: Namespace) -> str:
    for pattern in ("*/conf.py", "*/*/conf.py"):
        files = (file for file in folder.glob(pattern) if not file.match(".*/" + pattern[2:]))
        if found := sorted(str(file.parent) for file in files):
            return f"did you mean {' or '.join(found)}?"
    if not options.conf_dir and (folder / ".." / "conf.py").is_file():
        return f"did you mean to add --conf-dir {os.path.normpath(folder / '..')}?"
    return "name its folder with --conf-dir"


@contextmanager
def _progress_line() -> Iterator[Progress]:
    """Give a function that shows progress on one line of a terminal, and nothing in a log."""
    stream, last_task, last_time = sys.stderr, "", 0.0
    is_terminal = stream.isatty()

    def write(text: str) -> None:
        if is_terminal:
            print(f"\r{text:{_PROGRESS_WIDTH}}\r", end="", file=stream, flush=True)

    def show(task: str, done: int, total: int) -> None:
        nonlocal last_task, last_time
        if task != last_task or time.monotonic() - last_time > 0.1:
            last_task, last_time = task, time.monotonic()
            write(f"{task}: {done} of {total}")

    write("starting Sphinx")
    try:
        yield show
    finally:
        write("")


def _reported(findings: Sequence[Finding], options: Namespace) -> tuple[list[Finding], str]:
    """The findings that `--ignore` leaves, and words such as " (2 ignored)" for the summary."""
    found = in_order(findings)
    kept = [each for each in found if each.kind not in options.ignore]
    return kept, f" ({len(found) - len(kept)} ignored)" if len(kept) < len(found) else ""


def _status(findings: Sequence[Finding]) -> int:
    return int(any(finding.level != "notice" for finding in findings))


def _links(result: LinkReview) -> str:
    return count(sum(len(each.replacements) for each in result.conversions), "link")


def _file(text: str) -> Path:
    if not Path(text).is_file():
        raise ArgumentTypeError(f"{text} is not a file")
    return Path(text)


def _doctrees(text: str) -> Path:
    if not Path(text, "environment.pickle").is_file():
        raise ArgumentTypeError(f"{text} holds no environment.pickle")
    return Path(text)


def _pattern(text: str) -> str:
    if not Path(text).parts:
        raise ArgumentTypeError(f"{text!r} would exclude everything")
    return text


def _url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.netloc:
        raise ArgumentTypeError(f"{text} is not an http or https URL")
    return text
