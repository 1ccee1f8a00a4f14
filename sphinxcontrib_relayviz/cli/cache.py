"""`relayviz cache prune`."""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from functools import partial
from pathlib import Path

from ..errors import RelayvizError
from ..views.wording import count
from .arguments import add_project_arguments, existing_folder

_DESCRIPTION = """\
Remove the cache entries that no page uses. Other files stay.

It reads the project but runs no model, so it needs no TVM. If the project
cannot be read whole, nothing is removed.
"""
_EPILOG = """\
The cache is --cache-dir, or that of --doctrees; else relayviz_cache_dir in
conf.py; else each one in a doctree folder under SOURCEDIR/_build.

exit status: 0 done, 1 the project cannot be read or an entry cannot be removed,
2 a wrong call
"""


def add_parser(subparsers: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    cache = subparsers.add_parser("cache", help="remove the cache entries that no page uses")
    commands = cache.add_subparsers(title="commands", metavar="COMMAND", required=True)
    parser = commands.add_parser(
        "prune",
        help="remove the cache entries that no page uses",
        description=_DESCRIPTION,
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(run=partial(_prune, parser))
    add = parser.add_argument
    add_project_arguments(parser)
    add("-n", "--dry-run", action="store_true", help="list the unused entries, and remove none")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--cache-dir", metavar="DIR", type=existing_folder, help="the cache's folder")
    add(
        "--doctrees",
        metavar="DIR",
        type=existing_folder,
        help="a doctree folder with the cache in it",
    )


def _prune(parser: argparse.ArgumentParser, options: argparse.Namespace) -> int:
    from ..cache.store import DEFAULT_FOLDER, Store
    from ..ext.prune.entries import cache_use

    conf_dir = options.conf_dir or options.source_dir
    if not (conf_dir / "conf.py").is_file():
        parser.error(f"there is no conf.py in {conf_dir}; name its folder with --conf-dir")
    named = options.cache_dir or (options.doctrees and options.doctrees / DEFAULT_FOLDER)
    try:
        with cache_use(options.source_dir, conf_dir) as project:
            given = named or project.cache_dir
            stores = list(map(Store, [given] if given else _usual_caches(options.source_dir)))
            used = [project.entries_in_use(store) for store in stores]
    except RelayvizError as error:
        raise RelayvizError(f"{error}\nNothing was removed.") from error
    if not stores:
        parser.error(
            "conf.py sets no relayviz_cache_dir, and there is no cache in a usual build folder. "
            "Name the doctree folder with --doctrees, or the cache with --cache-dir"
        )
    for store, keep in zip(stores, used, strict=True):
        removed = store.prune(keep, options.dry_run)
        if options.dry_run:
            sys.stdout.writelines(f"{path}\n" for path in removed)
        print(_summary(store.root, removed, options.dry_run), file=sys.stderr)
    if problems := [problem for store in stores for problem in store.problems]:
        raise RelayvizError("\n".join(problems))
    return 0


def _usual_caches(source_dir: Path) -> list[Path]:
    """The caches in sphinx-quickstart's build folders, which no other project can be using."""
    from ..cache.store import DEFAULT_FOLDER

    builds = [source_dir / "_build"]
    if source_dir.resolve().name == "source":
        builds.append(source_dir.resolve().parent / "build")
    patterns = ("doctrees", ".doctrees", "*/.doctrees")
    found = (build.glob(f"{pattern}/{DEFAULT_FOLDER}") for build in builds for pattern in patterns)
    return sorted(path for paths in found for path in paths)


def _summary(root: Path, removed: list[Path], dry_run: bool) -> str:
    if not root.is_dir():
        return f"There is no cache in {root}."
    if not removed:
        return f"Nothing {'to remove' if dry_run else 'removed'} from {root}."
    kinds = Counter(
        "temporary file" if path.suffix == ".tmp" else path.parent.name.removesuffix("s")
        for path in removed
    )
    what = ", ".join(count(number, kind) for kind, number in kinds.items())
    return f"{'Would remove' if dry_run else 'Removed'} {what} from {root}."
