"""Drawings from the cache, or else from the pipeline, several at once."""

from __future__ import annotations

import json
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ...cache.atomic import write_atomically
from ...cache.keys import key_of
from ...cache.stamps import source_stamp
from ...cache.store import Store
from ...errors import RelayvizError
from ...options import VIEW_OPTIONS, ViewOptions
from ...render.drawing import Drawing
from ...render.layout.engine import Engine
from ...runner import available_cpus

if TYPE_CHECKING:
    from ...render.pipeline import Target
    from ..config import Settings

#: In inches, before ``images.py`` scales it. A tall picture must leave room for its caption.
_LARGEST_ON_PAPER, _LARGEST_BLOCK_ON_PAPER = "8.4,10.4", "10,13.5"


class DrawRequest(NamedTuple):
    """All that a drawing depends on, the style callback aside."""

    saved: str
    options: Mapping[str, Any]
    anchors: Mapping[str, str]
    target: Target


class Finished(NamedTuple):
    drawing: Drawing
    #: Changes whenever the drawing does.
    digest: str
    #: For builders that take image files: one for each picture of each step.
    files: list[list[Path]]


class DrawingCache:
    def __init__(self, settings: Settings, store: Store, image_dir: Path) -> None:
        self._settings, self._store, self._image_dir = settings, store, image_dir
        self._engine = Engine(settings.dot, settings.layout_timeout)
        self._pool: ThreadPoolExecutor | None = None
        self._futures: dict[str, Future[Finished]] = {}

    def key(self, draw_request: DrawRequest) -> str:
        view = {name: value for name, value in draw_request.options.items() if name in VIEW_OPTIONS}
        graphviz = "" if draw_request.target == "text" else self._engine.version
        rest = json.dumps([view, draw_request.anchors, draw_request.target], sort_keys=True)
        return key_of(draw_request.saved, rest, graphviz, own_version())

    def warm(self, target: Target) -> None:
        """Load the pipeline and Graphviz while models are still running."""

        def load() -> None:
            if target != "text":
                self._engine.warm()
            from ...render import pipeline  # noqa: F401

        self._started_pool().submit(load)

    def submit(self, draw_request: DrawRequest) -> Future[Finished]:
        """The future may raise RelayvizError, and so may this."""
        key = self.key(draw_request)
        if key not in self._futures:
            # What a callback would do cannot be known without calling it.
            text = None if self._settings.node_style else self._store.get("drawings", key)
            drawing = text and Drawing.loads(text, draw_request.target)
            if text and drawing and draw_request.target in ("html", "text"):
                self._futures[key] = Future()
                self._futures[key].set_result(Finished(drawing, key_of(text), []))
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
            self._pool = ThreadPoolExecutor(self._settings.jobs or available_cpus())
        return self._pool

    def _finish(self, key: str, draw_request: DrawRequest, drawing: Drawing | None) -> Finished:
        if drawing is None:
            from ... import saved
            from ...render import pipeline

            drawing = pipeline.draw(
                saved.loads(draw_request.saved),
                ViewOptions.parse(draw_request.options),
                draw_request.target,
                self._engine,
                store=self._store,
                style=self._settings.node_style,
                anchors=draw_request.anchors,
            )
            # A layout that ran out of time may not on the next build.
            if all(each.subtype != "layout" for each in drawing.warnings):
                # A styled drawing is kept only to tell `cache prune` which layouts are in use.
                styled = drawing._replace(steps=[]) if self._settings.node_style else drawing
                self._store.put("drawings", key, styled.dumps())
        return Finished(drawing, key_of(drawing.dumps()), self._files(drawing, draw_request.target))

    def _files(self, drawing: Drawing, target: Target) -> list[list[Path]]:
        if target not in ("svg", "dot"):
            return []
        return [
            [
                self._file(picture.body, f"[{number}] {picture.title}" * (number > 0), target)
                for number, picture in enumerate(step.pictures)
            ]
            for step in drawing.steps
        ]

    def _file(self, body: str, title: str, target: Target) -> Path:
        from ...render.dot.source import titled_graph

        name = key_of(body, title, self._engine.version, own_version())[:16]
        path = self._image_dir / f"relayviz-{name}.{'pdf' if target == 'dot' else 'svg'}"
        if not path.is_file():
            data = body.encode()
            if target == "dot":
                size = _LARGEST_BLOCK_ON_PAPER if title else _LARGEST_ON_PAPER
                data = self._engine.run(titled_graph(body, [title], margin="0", size=size), "pdf")
            try:
                write_atomically(path, data)
            except OSError as error:
                raise RelayvizError(f"cannot write {path}: {error.strerror}") from None
        return path


@cache
def own_version() -> str:
    """Changes with the code that draws, so that no drawing outlives the release that made it."""
    return source_stamp("options.py", "selector.py", "shapes.py", "views", "render", "static")
