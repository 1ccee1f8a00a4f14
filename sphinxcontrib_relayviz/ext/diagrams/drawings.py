"""Drawings from the cache, or else from the pipeline, several at once."""

from __future__ import annotations

import json
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...cache.keys import key_of
from ...cache.stamps import source_stamp
from ...cache.store import Store
from ...options import VIEW_OPTIONS, ViewOptions
from ...render.drawing import Drawing, DrawRequest, Target
from ...render.layout.engine import Engine
from ...runner import available_cpus
from ...views.registry import registrations

if TYPE_CHECKING:
    from ...render.paper.sections import Section
    from ..config import Settings
    from .images import SectionImages


class Finished(NamedTuple):
    drawing: Drawing
    #: Changes whenever the drawing does.
    digest: str
    #: Equal for drawings of one saved graph.
    graph: str
    #: For the builders that take image files: what they show, each section with its files.
    sections: list[tuple[Section, SectionImages]]


class DrawingCache:
    def __init__(self, settings: Settings, store: Store, image_dir: Path, format: str) -> None:
        """``format`` is that of the builder's image files. It is empty if it takes none."""
        self._settings, self._store = settings, store
        self._image_dir, self._format = image_dir, format
        self._engine = Engine(settings.dot, settings.layout_timeout)
        self._pool: ThreadPoolExecutor | None = None
        self._jobs = settings.jobs or available_cpus()
        self._futures: dict[str, Future[Finished]] = {}

    @cached_property
    def _idioms(self) -> str | None:
        """A hash of the project's idioms. Empty for none, and None if it could miss a change."""
        if not registrations():
            return ""
        from ...cache.functions import behaviour_stamp

        return behaviour_stamp(tuple(map(tuple, registrations())))

    @property
    def _calls_back(self) -> bool:
        """Whether drawing runs code that no key covers, so that no cached drawing is trusted."""
        return bool(self._settings.node_style) or self._idioms is None

    def key(self, draw_request: DrawRequest) -> str:
        view = {name: value for name, value in draw_request.options.items() if name in VIEW_OPTIONS}
        graphviz = "" if draw_request.target == "text" else self._engine.version
        rest = json.dumps([view, draw_request.anchors, draw_request.target], sort_keys=True)
        idioms = [self._idioms] if self._idioms else []
        return key_of(draw_request.saved, rest, graphviz, own_version(), *idioms)

    def warm(self, target: Target) -> None:
        """Load the pipeline and Graphviz while models are still running."""

        def load() -> None:
            if target != "text":
                self._engine.warm()
            import_module("...render.pipeline", __package__)

        self._started_pool().submit(load)

    def submit(self, draw_request: DrawRequest) -> Future[Finished]:
        """Start the drawing, or take it from the cache.

        This call and its future may both raise RelayvizError.
        """
        key = self.key(draw_request)
        if key not in self._futures:
            text = None if self._calls_back else self._store.get("drawings", key)
            drawing = text and Drawing.loads(text, draw_request.target)
            if text and drawing and not self._format:
                self._futures[key] = Future()
                self._futures[key].set_result(
                    Finished(drawing, key_of(key, text), key_of(draw_request.saved), [])
                )
            else:
                work = self._started_pool().submit(self._finish, key, draw_request, drawing or None)
                self._futures[key] = work
        return self._futures[key]

    def close(self) -> None:
        self._engine.close()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _started_pool(self) -> ThreadPoolExecutor:
        if self._pool is None:
            self._pool = ThreadPoolExecutor(self._jobs)
        return self._pool

    def _finish(self, key: str, draw_request: DrawRequest, drawing: Drawing | None) -> Finished:
        is_new = drawing is None
        drawing = drawing or self._draw(draw_request)
        text = drawing.dumps()
        # Do not cache a layout that ran out of time: the next build may have more luck.
        if is_new and all(each.subtype != "layout" for each in drawing.warnings):
            # With callbacks, it is kept only to tell `cache prune` which layouts are in use.
            kept = drawing._replace(steps=[]).dumps() if self._calls_back else text
            self._store.put("drawings", key, kept)
        blocks = draw_request.options.get("blocks", "auto")
        digest, graph = key_of(key, text), key_of(draw_request.saved)
        return Finished(drawing, digest, graph, self._images(drawing, blocks))

    def _draw(self, request: DrawRequest) -> Drawing:
        # A build that finds every drawing in the cache never imports these.
        from ... import saved
        from ...render.pipeline import draw

        return draw(
            saved.loads(request.saved),
            ViewOptions.parse(request.options),
            request.target,
            self._engine,
            store=self._store,
            style=self._settings.node_style,
            anchors=request.anchors,
        )

    def _images(self, drawing: Drawing, blocks: str) -> list[tuple[Section, SectionImages]]:
        if not self._format:
            return []
        from ...render.paper.sections import sections
        from .images import ImageFolder

        folder = ImageFolder(self._image_dir, self._format, own_version())
        return [(each, folder.write(each)) for each in sections(drawing, blocks, in_book=True)]


@cache
def own_version() -> str:
    """A hash of the code that draws, so that no drawing outlives the release that made it."""
    syntax = "options.py", "selector.py", "shapes.py"
    return source_stamp(*syntax, "indexing.py", "operators", "views", "render", "static")
