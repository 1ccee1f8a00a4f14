"""Answer each job from the cache where it can, and by running it where it must."""

from __future__ import annotations

import os
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..cache.store import Store
from ..errors import Diagnostic
from .cpus import available_cpus
from .direct import answer_directly
from .graph_cache import GraphCache, plain
from .jobs import Job, Outcome, Snippet, Success

if TYPE_CHECKING:
    from .pool import Pool

MODES = ("auto", "always", "cached", "skip")


class Runner:
    """Serves one build, from one thread. Futures' callbacks run on others."""

    def __init__(
        self,
        store: Store | None,
        *,
        root: Path,
        sys_path: Iterable[str | Path] = (),
        mode: str = "auto",
        jobs: int | None = None,
    ) -> None:
        self._root = os.path.realpath(root)
        self._sys_path = [os.path.realpath(os.path.join(root, each)) for each in sys_path]
        self._cache = GraphCache(store, self._root, self._sys_path)
        self._mode = mode
        self._may_run = mode in ("auto", "always")
        self._jobs = jobs
        self._futures: dict[Job, Future[tuple[Outcome, ...]]] = {}
        self._pool: Pool | None = None

    def __enter__(self) -> Runner:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """End every process that was started. Unfinished jobs fail."""
        if self._pool:
            self._pool.close()
        self._pool = None
        self._futures.clear()

    def keys(self, job: Job) -> tuple[str, ...]:
        """The graph cache's entries that the job uses."""
        snippets = [each for each in job.snippets if answer_directly(each, alone=False) is None]
        return self._cache.keys(_chain(job, snippets))

    def submit(self, job: Job) -> Future[tuple[Outcome, ...]]:
        """The future holds an outcome for each snippet."""
        if job in self._futures:
            return self._futures[job]
        future: Future[tuple[Outcome, ...]] = Future()
        future.set_running_or_notify_cancel()  # Equal jobs share it, so none may cancel it.
        direct = [
            answer_directly(snippet, alone=len(job.snippets) == 1) for snippet in job.snippets
        ]
        snippets = tuple(
            b for b, answer in zip(job.snippets, direct, strict=True) if answer is None
        )
        chain = _chain(job, snippets)
        keys = self._cache.keys(chain)

        def resolve(outcomes: Iterable[Outcome]) -> None:
            rest = iter(outcomes)
            future.set_result(tuple(answer or next(rest) for answer in direct))

        def finish(results: list[Diagnostic | dict[str, Any]]) -> None:
            try:
                resolve(list(map(self._keep, keys, chain.snippets, results)))
            except Exception as error:
                future.set_exception(error)

        if (cached := self._look_up(chain, keys)) is not None:
            resolve(cached)
        else:
            self._started_pool().submit(chain, effort=self._effort(chain, keys), on_finish=finish)
        self._futures[job] = future
        return future

    def _look_up(self, job: Job, keys: tuple[str, ...]) -> list[Outcome] | None:
        """None if the job has to run."""
        if self._mode == "always" and keys:
            return None
        outcomes: list[Outcome] = []
        for key, snippet in zip(keys, job.snippets, strict=True):
            outcomes.append(self._cache.get(key, job, snippet, any_host=not self._may_run))
            if self._may_run and not isinstance(outcomes[-1], Success):
                return None
        return outcomes

    def _keep(self, key: str, snippet: Snippet, result: Diagnostic | dict[str, Any]) -> Outcome:
        return result if isinstance(result, Diagnostic) else self._cache.put(key, snippet, result)

    def _effort(self, job: Job, keys: tuple[str, ...]) -> int:
        """A guess at how long the job takes: the size of its sources and its last graphs."""
        files = [snippet.path for snippet in job.snippets if os.path.isfile(snippet.path)]
        code = sum(len(plain(snippet.code)) for snippet in job.snippets)
        return code + sum(map(os.path.getsize, files)) + sum(map(self._cache.effort, keys))

    def _started_pool(self) -> Pool:
        if self._pool is None:
            from .pool import Pool

            self._pool = Pool(self._jobs or available_cpus(), self._root, self._sys_path)
        return self._pool


def _chain(job: Job, snippets: Iterable[Snippet]) -> Job:
    """The job with only these snippets, and its folders named as a process in them would."""

    def resolved(snippet: Snippet) -> Snippet:
        folder, name = os.path.split(snippet.path)
        return (
            replace(snippet, path=os.path.join(os.path.realpath(folder), name)) if name else snippet
        )

    return replace(
        job, snippets=tuple(map(resolved, snippets)), folder=os.path.realpath(job.folder)
    )
