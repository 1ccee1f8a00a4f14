"""Says which of a project's sources were not examined, so that silence can be trusted."""

import os
import sysconfig
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..site.objects import find_package
from ..site.project import Project
from .findings import shown

_MOST_FILES_OF_A_FOLDER = 3
_MOST_IMPORTS = 3
_PROSE_SUFFIXES = (".csv", ".inc", ".ipynb", ".md", ".rst", ".txt")


def unexamined(project: Project) -> Iterator[str]:
    """A sentence for each reason why some sources were not examined, with their names."""
    generated, catalog = project.app.generated, project.catalog
    own = {*(source.path for source in project.docnames_of), *project.package_files}
    reasons = {
        "generated": {*catalog.generated, *(path for path in own if path in generated)},
        "ignored by git, or left by an earlier build": project.reader.absent,
        "excluded": set(filter(project.excludes, own)),
        "missing": catalog.missing,
        "in a format that relayviz cannot scan": catalog.unsupported,
    }
    known = own.union(*reasons.values())
    others = [path for path in project.dependents if path not in known]
    reasons["read by a directive other than include"] = {
        path for path in others if path.suffix in _PROSE_SUFFIXES and _names_site(project, path)
    }
    for reason, paths in reasons.items():
        if paths:
            yield f"Not examined, as {reason}: {_listed(paths)}."
    if packages := _documented_packages(project, others):
        flags = " ".join(f"--docstrings {name}" for name in packages)
        yield f"Not examined: docstrings. Give {flags}."
    if names := project.app.failed_imports():
        more = f" and {len(names) - _MOST_IMPORTS} more" if len(names) > _MOST_IMPORTS else ""
        yield (
            f"Sphinx cannot import {', '.join(names[:_MOST_IMPORTS])}{more}, so links there may"
            " look dead. Install what is missing, or give --inventory."
        )


def _names_site(project: Project, path: Path) -> bool:
    return os.path.isfile(path) and project.site.may_be_in(path.read_text("utf-8", "replace"))


def _is_installed(path: Path) -> bool:
    standard_library = Path(sysconfig.get_path("stdlib")).resolve()
    return "site-packages" in path.parts or path.is_relative_to(standard_library)


def _documented_packages(project: Project, files: list[Path]) -> list[str]:
    """The packages that autodoc has read. One that is installed counts if it names the site."""
    wanted = [
        path
        for path in files
        if path.suffix == ".py" and (not _is_installed(path) or _names_site(project, path))
    ]
    found = []
    # With `--doctrees`, a package may not have been imported.
    for name in (
        sorted({each.partition(".")[0] for each in project.objects.names()}) if wanted else ()
    ):
        if (place := find_package(name)) and any(
            path.is_relative_to(project.app.mirror.real(place)) for path in wanted
        ):
            found.append(name)
    return found


def _listed(paths: Iterable[Path]) -> str:
    by_folder = defaultdict(list)
    for path in sorted(paths):
        by_folder[path.parent].append(path)
    return ", ".join(
        ", ".join(map(shown, files))
        if len(files) <= _MOST_FILES_OF_A_FOLDER
        else f"{len(files)} files in {shown(folder)}/"
        for folder, files in by_folder.items()
    )
