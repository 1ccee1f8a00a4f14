"""The graph cache: its keys, its entries, and when they are stale.

An entry is a line of JSON with all that the graph depends on, then the saved graph.
"""

import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from ..cache.keys import key_of
from ..cache.store import Store, Unusable
from . import installs, states
from .jobs import Job, Miss, Snippet, Success

KIND = "graphs"
_LATER_OPTIONS = ("shapes", "ir", "inner_passes", "codegen", "indexing")
#: Making this many random weights takes about as long as one character of a saved graph.
_WEIGHTS_PER_CHARACTER = 100


def plain(source: str) -> str:
    """Source code without what editors add to it."""
    return source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip("\n")


class GraphCache:
    """Serves one build: it looks at each file once."""

    def __init__(self, store: Store | None, root: str, sys_path: Sequence[str]) -> None:
        self._store = store
        self._root = root
        self._sys_path = sys_path
        self._observers = {name: cache(observe) for name, observe in states.OBSERVERS.items()}
        self._readers = cache(installs.readers_stamp)
        self._imports = cache(lambda find, python: find(python, sys_path))
        self._tvm, self._installed = cache(installs.tvm_stamp), cache(installs.installed_in)

    def keys(self, job: Job) -> tuple[str, ...]:
        key = key_of(job.environment, states.relative(job.folder, self._root), plain(job.setup))
        keys = []
        for snippet in job.snippets:
            path = snippet.path and states.relative(snippet.path, self._root)
            options = map(plain, (snippet.var, snippet.compare, snippet.passes))
            parts = [plain(snippet.code), path, *options, "draw" if snippet.draw else ""]
            # Only where they are given, so that the keys of released caches stay the same.
            parts += (
                f"{name}={value}" for name in _LATER_OPTIONS if (value := getattr(snippet, name))
            )
            key = key_of(key, *parts)
            keys.append(key)
        return tuple(keys)

    def put(self, key: str, inputs: Mapping[str, Any], saved: str) -> None:
        if self._store:
            header = json.dumps({**inputs, "readers": self._readers()}, sort_keys=True)
            self._store.put(KIND, key, f"{header}\n{saved}")

    def get(self, key: str, job: Job, snippet: Snippet, *, any_version: bool) -> Success | Miss:
        """With ``any_version``, it does not matter which TVM, packages and readers made it."""
        if not self._store:
            return Miss("is not in the cache")
        try:
            header, _, saved = self._store.read(KIND, key).partition("\n")
            inputs = json.loads(header)
            change = next(self._changes(inputs, job, snippet, any_version), None)
        except Unusable as error:
            return Miss(str(error))
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
            return Miss("has a garbled cache entry")
        return (
            Miss(f"is stale: {change}") if change else Success(key, saved, origin_of(key, inputs))
        )

    def effort(self, key: str) -> int:
        """How much work the entry was, even if it is stale, in characters of its graph."""
        entry = (self._store and self._store.get(KIND, key)) or ""
        try:
            nodes = json.loads(entry.partition("\n")[2])["steps"][0]["graph"]["nodes"]
            shapes = [n.get("type", {}).get("shape", ()) for n in nodes if n["kind"] == "weight"]
            weights = sum(math.prod(d for d in shape if isinstance(d, int)) for shape in shapes)
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
            weights = 0
        return len(entry) + weights // _WEIGHTS_PER_CHARACTER

    def _changes(self, inputs: Any, job: Job, snippet: Snippet, any_version: bool) -> Iterator[str]:
        for section, observe in self._observers.items():
            for name, before in inputs.get(section, {}).items():
                now = observe(states.path_of(name, self._root))
                if now != before and not (any_version and self._is_on_another_machine(name)):
                    yield f"{name} {_change(before, now)}"
        search = states.search_path(snippet.path, job.folder, self._sys_path)
        for module, before in inputs.get("modules", {}).items():
            now = states.locate(module, search, self._root)
            if now != before and not (any_version and self._is_on_another_machine(before)):
                yield f"'import {module}' finds another file"
        if any_version:
            return
        if inputs["readers"] != self._readers():
            yield "sphinxcontrib-relayviz has changed"
        # Only a guess that finds a change is worth starting the interpreter for.
        if self._upgrade(inputs, self._imports(installs.guess_imports, job.python)) and (
            upgraded := self._upgrade(inputs, self._imports(installs.ask_for_imports, job.python))
        ):
            yield f"{upgraded} has changed"

    def _upgrade(self, inputs: Any, imports: installs.Imports) -> str:
        """The first installed package that is not as it was, if there is one."""
        if self._tvm(imports.tvm) != inputs["tvm"]["stamp"]:
            return "TVM"
        for module, before in inputs.get("packages", {}).items():
            if installs.package_stamp(module, imports.folders, self._installed) != before:
                return str(module)
        return ""

    def _is_on_another_machine(self, name: str) -> bool:
        """True for a file outside the project, such as a download, whose place is not here."""
        path = states.path_of(name, self._root)
        if name.startswith("~/."):
            return not os.path.exists(path)
        return name.startswith("../") and not os.path.isdir(os.path.dirname(path))


def origin_of(key: str, inputs: Mapping[str, Any]) -> str:
    return key_of(key, json.dumps({**inputs, "readers": ""}, sort_keys=True))


def _change(before: str, now: str) -> str:
    if now == states.ABSENT:
        return "is missing"
    return "has appeared" if before == states.ABSENT else "has changed"
