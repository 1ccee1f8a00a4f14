"""One build: starts jobs while Sphinx reads, and has every diagram ready before it writes."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Future, as_completed
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx.util.display import status_iterator

from ...cache.keys import key_of
from ...cache.store import Store
from ...collector import collecting_seldom
from ...display.lacking import lacking_code
from ...errors import Diagnostic, RelayvizError, type_behind
from ...render.drawing import DrawRequest
from ...render.text.terminal import printable_lines
from ...runner import Runner
from ...runner.jobs import Job, Outcome, Success
from ..card_links import matching as cardlinks
from ..config import Settings
from ..gallery import pages as gallery
from . import latex, printouts
from .conditions import Condition
from .drawings import DrawingCache, Finished, own_version
from .importpath import added_by_conf
from .jobs import jobs_of, mistake_in, with_sharing_advice
from .oplinks import operator_links
from .origins import locate
from .outputs import output_of
from .paths import working_folder
from .requests import DiagramRequest, pages, todo_lists
from .written import Written

logger = logging.getLogger(__name__)

#: Builders that show no diagram, and so have no reason to run a model.
_BLIND = ("changes", "coverage", "doctest", "gettext", "linkcheck", "spelling")


class Absent(NamedTuple):
    """The message that stands in place of a diagram that was not drawn."""

    text: str


class Build:
    def __init__(self, app: Sphinx) -> None:
        self.app, self.settings = app, Settings.of(app)
        self.target, image_format = output_of(app.builder)
        self.mode = "skip" if app.builder.name in _BLIND else self.settings.execute
        self.store = Store(self.settings.cache_dir)
        self.drawings = DrawingCache(
            self.settings, self.store, Path(app.doctreedir, "relayviz-images"), image_format
        )
        self.results: dict[tuple[str, int], Finished | Absent] = {}
        self.outcomes: dict[tuple[str, int], Outcome] = {}
        #: The text of each block that has the option ``output``.
        self.printed: dict[tuple[str, int], str] = {}
        #: Why a diagram could not be drawn, in words that may be published.
        self.failures: dict[tuple[str, int], str] = {}
        #: For each page, the URLs of its operators.
        self.links: dict[str, dict[str, str]] = {}
        #: For each ``:relay-node:`` target that leads somewhere, the page and the id.
        self.card_targets: dict[str, tuple[str, str]] = {}
        self.written: Written | None = None
        #: The names of the files beside the pages that this build's large diagrams need.
        self.files: set[str] = set()
        self._warnings: list[tuple[tuple[str, int], str, str, str]] = []
        #: The place of each block whose inputs cannot all be known, and why.
        self._reruns: dict[tuple[str, int], tuple[str, str]] = {}
        self._reading_process = os.getpid()

    @cached_property
    def runner(self) -> Runner:
        return Runner(
            self.store,
            root=Path(self.app.srcdir),
            sys_path=added_by_conf(Path(self.app.confdir)),
            mode=self.mode,
            jobs=self.settings.jobs,
        )

    def jobs(self, docname: str) -> Iterator[tuple[Job, list[DiagramRequest]]]:
        if page := pages(self.app.env).get(docname):
            yield from jobs_of(page.requests, working_folder(self.app.env, docname), self.settings)

    def start(self, docname: str) -> None:
        # Under -j, pages are read in forked children. Their jobs start once they are merged.
        if os.getpid() == self._reading_process:
            for job, _ in self.jobs(docname):
                self.runner.hold(job)
            # A later page may show another step of the same passes.
            if "runner" in vars(self):
                self.runner.start(pipelines=False)

    def close(self) -> None:
        self._stop_models()
        self.drawings.close()

    def _stop_models(self) -> None:
        if "runner" in vars(self):
            self.runner.close()

    def finish(self) -> list[str]:
        """Report every fault, and return the pages that must be written again."""
        app = self.app
        requests = [r for _, page in sorted(pages(app.env).items()) for r in page.requests]
        try:
            with collecting_seldom():
                drawing = self._draw_as_they_come(requests)
                self._stop_models()
                for request, future in drawing:
                    self._collect(request, future)
        finally:
            self.close()
        for request in requests:  # With no figure, the words for a missing one stand in the output.
            result = self.results.get(request.key)
            if request.options.get("no-graph") and isinstance(result, Absent):
                self.printed[request.key] = result.text
        self._check_card_links()
        for _, subtype, location, message in sorted(self._warnings, key=lambda each: each[0]):
            message = printable_lines(message)
            logger.warning("%s", message, location=location, type="relayviz", subtype=subtype)
        for _, (place, why) in sorted(self._reruns.items()):
            message = "relayviz: %s runs again on each build: %s, so its inputs cannot be known"
            logger.info(message, place, why)
        for problem in self.store.problems:
            logger.info("relayviz: %s", problem)
        self.written = Written(Path(app.doctreedir), Path(app.outdir), app.builder.name)
        shown = {docname: page.requests for docname, page in pages(app.env).items()}
        in_todos = [each for each in requests if Condition("todo") in each.conditions]
        for docname in todo_lists(app.env) if in_todos else ():
            shown[docname] = [*shown.get(docname, ()), *in_todos]
        return self.written.stale({name: self._fingerprint(name, shown[name]) for name in shown})

    def _draw_as_they_come(
        self, requests: list[DiagramRequest]
    ) -> list[tuple[DiagramRequest, Future[Finished]]]:
        waiting: dict[Future[tuple[Outcome, ...]], list[list[DiagramRequest]]] = defaultdict(list)
        for docname in sorted(pages(self.app.env)):
            for job, group in self.jobs(docname):
                waiting[self.runner.hold(job)].append(group)
        if waiting:
            self.runner.start()
        running = [future for future in waiting if not future.done()]
        if running:
            self.drawings.warm(self.target)
        anchors, drawing = cardlinks.wanted_anchors(self.app.env), []

        def draw(future: Future[tuple[Outcome, ...]]) -> None:
            for group in waiting.pop(future):
                for request, outcome in zip(group, future.result(), strict=True):
                    self.outcomes[request.key] = outcome
                    if not request.mistake and (saved := self._accept(request, outcome)):
                        draw_request = DrawRequest(
                            saved, request.options, anchors[request.key], self.target
                        )
                        drawing.append((request, self._submit(draw_request)))

        for future in waiting.keys() - running:
            draw(future)
        for future in (
            status_iterator(
                as_completed(running),
                "running models... ",
                "darkgreen",
                len(running),
                stringify_func=lambda future: waiting[future][0][0].docname,
            )
            if running
            else ()
        ):
            draw(future)
        self._check_options(requests)
        return drawing

    def _check_options(self, requests: list[DiagramRequest]) -> None:
        for request in requests:
            if mistake := mistake_in(request, self.settings):
                self._fail(request, mistake)
            for conflict in request.conflicts:
                self._warn(request, conflict)

    def _submit(self, draw_request: DrawRequest) -> Future[Finished]:
        try:
            return self.drawings.submit(draw_request)
        except RelayvizError as error:
            failed: Future[Finished] = Future()
            failed.set_exception(error)
            return failed

    def _accept(self, request: DiagramRequest, outcome: Outcome) -> str:
        """Record how a request's code ran, and return its saved graph, or "" if there is none."""
        if gallery.was_not_run(request):
            self.results[request.key] = Absent("This diagram's tutorial was not run in this build.")
        elif isinstance(outcome, Diagnostic):
            fault = gallery.explain(self.app, request, outcome)
            page = pages(self.app.env)[request.docname]
            self._fail(request, with_sharing_advice(fault, request, page))
        elif isinstance(outcome, Success):
            self._note_run(request, outcome)
            return outcome.saved
        elif self.mode == "skip" or not _shows_something(request):
            self.results[request.key] = Absent("This diagram was left out of this build.")
        else:
            message = f"this diagram {outcome.reason}, and relayviz_execute is 'cached'"
            remedy = (
                "To refresh it, build where TVM is installed with -D relayviz_execute=auto, then "
                "commit or save the cache folder."
            )
            public = "the cache has no graph of its present code"
            self._fail(request, Diagnostic("exec", message, remedy, public=public))
        return ""

    def _note_run(self, request: DiagramRequest, outcome: Success) -> None:
        if outcome.unseen and self.mode == "auto":
            self._reruns[request.key] = locate(self.app, request), outcome.unseen
        if outcome.output:
            self.printed[request.key], warnings = printouts.excerpt(request, outcome.output)
            for warning in warnings:
                self._warn(request, warning)
        elif request.options.get("output") and "output" not in self.app.config.relayviz_options:
            message = "output has nothing to show: the code printed nothing to standard output"
            self._warn(request, Diagnostic("option", message, option="output"))

    def _collect(self, request: DiagramRequest, future: Future[Finished]) -> None:
        try:
            finished = self.results[request.key] = future.result()
        except RelayvizError as error:
            raised = type_behind(error)
            public = raised and f"drawing it raised {raised}"
            self._fail(request, error.diagnostic._replace(public=public))
        else:
            lacking = lacking_code(request.options.get("codegen"), finished.drawing)
            for warning in (*finished.drawing.warnings, *lacking):
                # The text is saved with the graph, so a tutorial must run again to have it.
                lacks_text = warning.option == "ir"
                fault = gallery.explain(self.app, request, warning) if lacks_text else warning
                self._warn(request, fault)

    def _fail(self, request: DiagramRequest, fault: Diagnostic) -> None:
        cause = self.failures[request.key] = printable_lines(fault.published())
        self.results[request.key] = Absent(
            f"This diagram could not be drawn: {cause}. The build's log says more."
        )
        self._warn(request, fault)

    def _warn(self, request: DiagramRequest, fault: Diagnostic) -> None:
        location = locate(self.app, request, fault.line, fault.option)
        message = f"relay-graph: {fault.text()}"
        self._warnings.append((request.key, fault.subtype, location, message))

    def _check_card_links(self) -> None:
        for link, to, problem in cardlinks.check(self.app, self.results, self.target == "html"):
            if to:
                self.card_targets[link.target] = to
            if problem:
                message = f"relay-node {link.target!r}: {problem}"
                self._warnings.append(((link.docname, 1 << 30), "ref", link.location, message))

    def _fingerprint(self, docname: str, requests: list[DiagramRequest]) -> str:
        """A hash of all that we put into a page. The page is written again when it changes."""
        page = pages(self.app.env).get(docname)
        results = [self.results.get(request.key) for request in requests]
        drawn = [result for result in results if isinstance(result, Finished)]
        if self.target == "html":
            operators = sorted({op for result in drawn for op in result.drawing.operators})
            self.links[docname] = operator_links(self.app, docname, operators)
        contents: list[object] = [r.digest if isinstance(r, Finished) else r for r in results]
        contents += (self.printed.get(request.key) for request in requests)
        targets = [self.card_targets.get(link.target) for link in page.links] if page else []
        return key_of(json.dumps([contents, targets, self.links.get(docname)]), own_version())


def _shows_something(request: DiagramRequest) -> bool:
    return bool(request.options.get("output") or not request.options.get("no-graph"))


def build_of(app: Sphinx) -> Build:
    build: Build | None = vars(app).get("relayviz_build")
    if build is None:
        build = vars(app)["relayviz_build"] = Build(app)
    return build


def _begin(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    vars(app)["relayviz_build"] = Build(app)


def _start_page(app: Sphinx, doctree: nodes.document) -> None:
    build_of(app).start(app.env.docname)


def _start_merged(app: Sphinx, env: BuildEnvironment, docnames: set[str], other: object) -> None:
    for docname in sorted(docnames):
        build_of(app).start(docname)


def _finish(app: Sphinx, env: BuildEnvironment) -> list[str]:
    return build_of(app).finish()


def _show_output(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    # `todolist` resolves each copy in a document of its own. We wait for the page that gets it.
    if doctree.get("source") and pages(app.env):
        for block in printouts.fill(doctree, build_of(app).printed):
            latex.spell_out(app, block)


def _note_written(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if (build := vars(app).get("relayviz_build")) and build.written:
        build.written.note(docname)


def _end(app: Sphinx, error: Exception | None) -> None:
    if build := vars(app).get("relayviz_build"):
        build.close()
        if build.written and error is None:
            build.written.confirm()


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", lambda app: Settings.of(app) and None)
    app.connect("env-before-read-docs", _begin)
    app.connect("doctree-read", _start_page)
    app.connect("env-merge-info", _start_merged)
    app.connect("env-updated", _finish)
    app.connect("doctree-resolved", _show_output, priority=700)  # after todolist and ifconfig
    app.connect("doctree-resolved", _note_written)
    app.connect("build-finished", _end)
