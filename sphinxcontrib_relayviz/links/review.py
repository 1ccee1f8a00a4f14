"""One pass over a project: what can be converted, and what must be reported."""

import argparse
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from ..errors import RelayvizError
from ..project.sandbox import Sandbox, open_project
from .lint.findings import Finding
from .lint.mistakes import MistakeFinder
from .lint.unexamined import unexamined
from .rewrite.conversion import Conversion, edits_by_file, with_labels
from .rewrite.pairs import mirror_in_pairs
from .rewrite.plan import ConversionPlan
from .rewrite.verify import verify
from .scan.source import SourceFile
from .site.objects import find_package
from .site.project import Project
from .site.reader import PageReader, Progress
from .site.spared import Spared
from .site.urls import base_urls

_NO_BASE_URL = (
    "No base URL, so only relative links were seen: give --base-url, or set html_baseurl."
)


@dataclass
class LinkReview:
    conversions: list[Conversion]
    #: What converting would leave to be mended by hand.
    findings: list[Finding]
    #: What was not looked at, in sentences.
    notes: list[str]
    #: When fixing, the new text of each file that changes.
    texts: dict[SourceFile, str]


def review(options: argparse.Namespace, progress: Progress, *, fixing: bool) -> LinkReview:
    source_dir, conf_dir, doctrees = options.source_dir, options.conf_dir, options.doctrees
    with open_project(source_dir, conf_dir, doctrees=doctrees, as_cloned=True) as app:
        urls = options.base_url or _configured_urls(app)
        packages = [app.mirror.real(_package(name)) for name in options.docstrings]
        reader = PageReader(app, options.inventory, progress)
        project = Project(reader, urls, packages, options.exclude)
        notes = [*([] if urls else [_NO_BASE_URL]), *unexamined(project)]
        findings = [] if fixing else list(MistakeFinder(project))
        plan = ConversionPlan(project, options.prefer, options.everywhere)
        notes += _spared_note(plan.spared)
        conversions, refusals = verify(project, plan.conversions)
        findings += [*plan.findings, *refusals]
        edits = edits_by_file(with_labels(conversions)) if fixing else {}
        findings += mirror_in_pairs(project, edits)
    texts = {source: source.rewritten(each) for source, each in edits.items()}
    return LinkReview(conversions, findings, notes, texts)


def _spared_note(spared: Counter[Spared]) -> list[str]:
    parts = [f"{spared[why]} {why.value}" for why in Spared if spared[why]]
    note = f"Live links left as URLs: {'; '.join(parts)}. --everywhere converts them too."
    return [note] if parts else []


def _configured_urls(app: Sandbox) -> list[str]:
    try:
        urls = base_urls(app.env)
        for url in urls:
            urlsplit(url)
    except (AttributeError, TypeError, ValueError):
        name = "relayviz_base_urls" if app.config.relayviz_base_urls else "html_baseurl"
        conf = app.mirror.real(app.confdir / "conf.py")
        message = f"{conf}: {name} has {app.config[name]!r}, which is not a URL"
        raise RelayvizError(message, remedy="Mend it, or give --base-url.") from None
    return urls


def _package(name: str) -> Path:
    if found := Path(name) if Path(name).exists() else find_package(name):
        return found
    raise argparse.ArgumentTypeError(f"--docstrings {name}: no such folder, file or package")
