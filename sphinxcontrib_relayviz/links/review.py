"""One pass over a project: what can be converted, and what must be reported."""

import argparse
import importlib.util
from dataclasses import dataclass
from pathlib import Path

from ..project.sandbox import read_project
from .findings import Finding
from .lint.slips import Slips
from .objects import Objects
from .project import Project, Scope
from .rewrite.plan import Conversion, Plan
from .rewrite.verify import verify
from .urls import Site, base_urls


class WrongCall(Exception):
    """An argument that turns out to be wrong once conf.py has been read."""


@dataclass
class Review:
    conversions: list[Conversion]
    #: What converting would leave to be mended by hand.
    findings: list[Finding]
    knows_site: bool


def review(options: argparse.Namespace, *, slips: bool) -> Review:
    with read_project(options.source_dir, options.conf_dir, doctrees=options.doctrees) as app:
        urls = options.base_url or base_urls(app.env)
        packages = tuple(app.mirror.real(_package(name)) for name in options.docstrings)
        project = Project(
            app,
            Site(app.env, urls),
            Objects(app.env, options.inventory),
            Scope(packages, tuple(options.exclude)),
        )
        findings = list(Slips(project)) if slips else []
        plan = Plan(project, prefer_doc=options.prefer == "doc")
        conversions, refusals = verify(project, plan.conversions)
    return Review(conversions, [*findings, *plan.findings, *refusals], bool(urls))


def _package(name: str) -> Path:
    """A path, or a dotted name on conf.py's `sys.path`. Nothing is imported."""
    if Path(name).exists():
        return Path(name)
    top, *inner = name.split(".")
    spec = importlib.util.find_spec(top) if top.isidentifier() else None
    for root in (spec.submodule_search_locations or [spec.origin or ""]) if spec else ():
        path = Path(root, *inner)
        for candidate in (path, path.with_suffix(".py")):
            if candidate.exists():
                return candidate
    raise WrongCall(f"--docstrings {name}: no such folder, file or package")
