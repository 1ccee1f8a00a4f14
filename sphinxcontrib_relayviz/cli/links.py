"""The `relayviz links` commands."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace, _SubParsersAction
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ..links.lint.findings import FORMATS, Finding, as_text, in_order

if TYPE_CHECKING:
    from ..links.review import LinkReview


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
    add("source_dir", metavar="SOURCEDIR", type=_folder, help="the Sphinx source folder")
    add_many(
        "--base-url",
        metavar="URL",
        type=_url,
        help="where the docs are published (default: relayviz_base_urls, or html_baseurl)",
    )
    add("--conf-dir", metavar="DIR", type=_folder, help="conf.py's folder (default: SOURCEDIR)")
    add("--doctrees", metavar="DIR", type=_doctrees, help="a build's doctrees, to read less")
    add("--prefer", choices=("ref", "doc"), default="ref", help="the role for whole pages")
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
    return parser


def _check(parser: ArgumentParser, options: Namespace) -> int:
    result = _review(parser, options, mistakes=True)
    convertible = [finding for each in result.conversions for finding in each.findings()]
    findings = in_order([*convertible, *result.findings])
    print(FORMATS[options.format](findings), end="", flush=True)
    if options.format == "text":
        fixable = f"; `relayviz links fix` converts {_links(result)}" if convertible else ""
        print(f"{_counted(len(findings), 'finding')}{fixable}.", file=sys.stderr)
    return _status(findings)


def _fix(parser: ArgumentParser, options: Namespace) -> int:
    from ..links.rewrite.plan import rewritten
    from ..links.rewrite.writing import diff, write_all

    result = _review(parser, options, mistakes=False)
    texts, findings = rewritten(result.conversions), in_order(result.findings)
    if options.diff:
        sys.stdout.flush()
        sys.stdout.buffer.write(diff(texts))
        print(as_text(findings), end="", file=sys.stderr)
    else:
        write_all(texts)
        print(as_text(findings), end="", flush=True)
    labels = {each.target.new_label for each in result.conversions} - {None}
    print(
        f"{'Would convert' if options.diff else 'Converted'} {_links(result)}, with"
        f" {_counted(len(labels), 'new label')}, in {_counted(len(texts), 'file')}."
        f" {_counted(len(findings), 'finding')} left.",
        file=sys.stderr,
    )
    return _status(findings)


def _review(parser: ArgumentParser, options: Namespace, *, mistakes: bool) -> LinkReview:
    from ..links.review import review

    conf_dir = options.conf_dir or options.source_dir
    if not (conf_dir / "conf.py").is_file():
        parser.error(f"there is no conf.py in {conf_dir}; name its folder with --conf-dir")
    try:
        result = review(options, mistakes=mistakes)
    except ArgumentTypeError as error:  # known only once conf.py has been read
        parser.error(str(error))
    if not result.knows_site:
        print(
            "No base URL, so only relative links were seen: give --base-url, or set html_baseurl.",
            file=sys.stderr,
        )
    return result


def _status(findings: Sequence[Finding]) -> int:
    return int(any(finding.level != "notice" for finding in findings))


def _links(result: LinkReview) -> str:
    return _counted(sum(len(each.replacements) for each in result.conversions), "link")


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise ArgumentTypeError(f"{text} is not a folder")
    return Path(text)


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
