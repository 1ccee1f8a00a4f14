"""Answer each job from the cache where it can, and by running it where it must."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..cache.store import Store
from ..errors import Diagnostic
from .cpus import available_cpus
from .direct import answer_directly
from .graph_cache import GraphCache, plain
from .jobs import Job, Outcome, Snippet, Success

if TYPE_CHECKING:
    from .pool import Pool

MODES = ("auto", "always", "cached", "skip")


class _Question(NamedTuple):
    """A job that has been submitted, and how its answer is put together."""

    future: Future[tuple[Outcome, ...]]
    #: For each of its snippets, the outcome if that needs no interpreter.
    direct: list[Outcome | None]
    #: The job with the other snippets alone, and their keys.
    chain: Job
    keys: tuple[str, ...]

    def answer(self, outcomes: Iterable[Outcome]) -> None:
        """``outcomes`` are those of the chain."""
        rest = iter(outcomes)
        self.future.set_result(tuple(answer or next(rest) for answer in self.direct))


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
        #: Those that the cache cannot answer, and that have not been started.
        self._held: list[_Question] = []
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
        self._held.clear()

    def keys(self, job: Job) -> tuple[str, ...]:
        """The graph cache's entries that the job uses."""
        snippets = [each for each in job.snippets if answer_directly(each, alone=False) is None]
        return self._cache.keys(_chain(job, snippets))

    def submit(self, job: Job) -> Future[tuple[Outcome, ...]]:
        """Start the job, with any that are held. The future has an outcome for each snippet."""
        future = self.hold(job)
        self.start()
        return future

    def hold(self, job: Job) -> Future[tuple[Outcome, ...]]:
        """As ``submit``, but it waits for ``start``, so that later jobs can share its run."""
        if job in self._futures:
            return self._futures[job]
        future = self._futures[job] = Future[tuple[Outcome, ...]]()
        future.set_running_or_notify_cancel()  # Equal jobs share it, so none may cancel it.
        direct = [answer_directly(each, alone=len(job.snippets) == 1) for each in job.snippets]
        rest = (each for each, answer in zip(job.snippets, direct, strict=True) if answer is None)
        chain = _chain(job, rest)
        question = _Question(future, direct, chain, self._cache.keys(chain))
        if (cached := self._look_up(chain, question.keys)) is not None:
            question.answer(cached)
        else:
            self._started_pool().warm(job.python)
            self._held.append(question)
        return future

    def start(self, *, pipelines: bool = True) -> None:
        """Start the held jobs. Without ``pipelines``, a lone snippet with passes is still held."""
        runs: dict[Job, list[_Question]] = defaultdict(list)
        held, self._held = self._held, []
        for question in held:
            first, *others = question.chain.snippets
            if others:
                runs[question.chain].append(question)
            elif pipelines or not first.passes:
                runs[replace(question.chain, snippets=(first.shared_part(),))].append(question)
            else:
                self._held.append(question)
        for questions in runs.values():
            questions.sort(key=lambda each: _demands(each.chain.snippets[0]))
            effort = self._effort(questions[0].chain, questions[0].keys)
            self._run(self._started_pool(), questions, effort)

    def _run(self, pool: Pool, questions: list[_Question], effort: int) -> None:
        """Run the first one's job, with the snippets of the others as its variants."""
        job = questions[0].chain
        if len(questions) > 1 and len(job.snippets) == 1:
            timeout = max(each.chain.snippets[0].timeout for each in questions)
            first, *rest = (replace(each.chain.snippets[0], timeout=timeout) for each in questions)
            job = replace(job, snippets=(first,), variants=tuple(rest))

        def finish(results: list[Diagnostic | dict[str, Any]]) -> None:
            parts = [[each] for each in results] if job.variants else [results] * len(questions)
            for question, part in zip(questions, parts, strict=False):
                try:
                    question.answer(
                        list(map(self._keep, question.keys, question.chain.snippets, part))
                    )
                except Exception as error:
                    question.future.set_exception(error)
            if unanswered := questions[len(parts) :]:
                self._run(pool, unanswered, effort)

        pool.submit(job, effort=effort, on_finish=finish)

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


def _demands(snippet: Snippet) -> tuple[bool, ...]:
    """Variants that ask for less go first, so that they depend on nothing that others import."""
    return snippet.draw, bool(snippet.codegen), snippet.indexing, snippet.ir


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
