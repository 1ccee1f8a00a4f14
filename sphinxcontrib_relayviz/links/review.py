"""One pass over a project: what can be converted, and what must be reported."""

import argparse
import importlib.util
from dataclasses import dataclass
from pathlib import Path

from ..project.sandbox import read_project
from .lint.findings import Finding
from .lint.mistakes import MistakeFinder
from .rewrite.plan import Conversion, ConversionPlan
from .rewrite.verify import verify
from .site.objects import ObjectIndex
from .site.project import Project
from .site.urls import PublishedSite, base_urls


@dataclass
class LinkReview:
    conversions: list[Conversion]
    #: What converting would leave to be mended by hand.
    findings: list[Finding]
    knows_site: bool


def review(options: argparse.Namespace, *, mistakes: bool) -> LinkReview:
    with read_project(options.source_dir, options.conf_dir, doctrees=options.doctrees) as app:
        urls = options.base_url or base_urls(app.env)
        packages = tuple(app.mirror.real(_package(name)) for name in options.docstrings)
        site, objects = PublishedSite(app.env, urls), ObjectIndex(app.env, options.inventory)
        project = Project(app, site, objects, packages, options.exclude)
        findings = list(MistakeFinder(project)) if mistakes else []
        plan = ConversionPlan(project, prefer_doc=options.prefer == "doc")
        conversions, refusals = verify(project, plan.conversions)
    return LinkReview(conversions, [*findings, *plan.findings, *refusals], bool(urls))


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
    raise argparse.ArgumentTypeError(f"--docstrings {name}: no such folder, file or package")
