"""Finds the cache entries that a project's pages use, without running or writing anything."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import get_args

from ...cache.store import Store
from ...errors import RelayvizError
from ...private.sphinx import set_in_conf
from ...project.sandbox import Sandbox, read_project
from ...render.drawing import DrawRequest, Target, layouts_in
from ...runner import Runner
from ...runner.jobs import Job, Success
from ..card_links.matching import wanted_anchors
from ..diagrams.build import Build
from ..diagrams.importpath import added_by_conf
from ..diagrams.requests import pages
from .omissions import omissions_in

_MOST_OMISSIONS_SHOWN = 10


@contextmanager
def cache_use(source_dir: Path, conf_dir: Path) -> Iterator[CacheUse]:
    """Read a project, and give its use of the cache.

    Raises RelayvizError unless every page was read whole.
    """
    with read_project(source_dir, conf_dir) as app:
        if "sphinxcontrib_relayviz" not in app.extensions:
            raise RelayvizError(
                f"{conf_dir / 'conf.py'} does not have sphinxcontrib_relayviz in its extensions, "
                "so its diagrams cannot be found."
            )
        with closing(Build(app)) as build:
            project = CacheUse(app, build)
            if omissions := list(
                dict.fromkeys(map(project.unmirrored, omissions_in(app, build.settings)))
            ):
                more = len(omissions) - _MOST_OMISSIONS_SHOWN
                lines = omissions[:_MOST_OMISSIONS_SHOWN]
                if more > 0:
                    lines.append(f"and {more} more")
                headline = f"{source_dir} cannot be read whole, so a diagram may have been missed:"
                raise RelayvizError("\n  ".join([headline, *lines]))
            yield project


class CacheUse:
    """The cache entries that a project's pages use.

    Sphinx reads the project in a temporary mirror, but cache keys hold its true paths. This class
    maps from one to the other.
    """

    def __init__(self, app: Sandbox, build: Build) -> None:
        self._app, self._build, self._real = app, build, app.mirror.real

    @property
    def cache_dir(self) -> Path | None:
        """The cache folder that conf.py sets, if any. The sandbox overrides the setting itself."""
        folder = set_in_conf(self._app.config, "relayviz_cache_dir")
        if not isinstance(folder, str | os.PathLike) or not folder:
            return None
        return self._real(Path(self._app.confdir, os.path.expanduser(folder)))

    def entries_in_use(self, store: Store) -> set[tuple[str, str]]:
        """The kind and key of each entry in use. A stale graph is in use, but not its drawings."""
        used = set()
        anchors = wanted_anchors(self._app.env)
        root = self._real(Path(self._app.srcdir))
        sys_path = [self._real(Path(each)) for each in added_by_conf(Path(self._app.confdir))]
        with Runner(store, root=root, sys_path=sys_path, mode="cached") as runner:
            for docname in pages(self._app.env):
                for mirrored, requests in self._build.jobs(docname):
                    job = self._true_job(mirrored)
                    used |= {("graphs", key) for key in runner.keys(job)}
                    for request, outcome in zip(requests, runner.submit(job).result(), strict=True):
                        if isinstance(outcome, Success) and outcome.saved:
                            draw_request = DrawRequest(
                                outcome.saved, request.options, anchors[request.key], "html"
                            )
                            used.update(self._drawings(draw_request, store))
        return used

    def unmirrored(self, text: str) -> str:
        """The text with paths in the mirror turned into true paths.

        conf.py may put its own path into the setup code, and so into every key.
        """
        return text.replace(str(self._app.mirror.root), "")

    def _true_job(self, job: Job) -> Job:
        def true_file(path: str) -> str:
            return path and str(self._real(Path(path).parent) / Path(path).name)

        snippets = tuple(
            replace(
                snippet,
                path=true_file(snippet.path),
                code=self.unmirrored(snippet.code),
            )
            for snippet in job.snippets
        )
        folder = str(self._real(Path(job.folder)))
        return replace(job, snippets=snippets, folder=folder, setup=self.unmirrored(job.setup))

    def _drawings(self, draw_request: DrawRequest, store: Store) -> Iterator[tuple[str, str]]:
        for target in get_args(Target):
            key = self._build.drawings.key(draw_request._replace(target=target))
            yield "drawings", key
            yield from (("layouts", each) for each in layouts_in(store.get("drawings", key) or ""))
