"""The graph cache: its keys, its entries, and when they are stale.

An entry is a line of JSON with all that the graph depends on and any output, then the saved graph.
Inputs that must stay on this machine are in ``local_inputs`` instead.
"""

import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any

from ..cache.keys import key_of
from ..cache.store import Store, Unusable
from . import installs, states
from .jobs import Job, Miss, Snippet, Success
from .local_inputs import LocalInputs

KIND = "graphs"
_LATER_OPTIONS = (
    "shapes",
    "ir",
    "inner_passes",
    "codegen",
    "indexing",
    "output",
    "match",
    "metrics",
)
#: These differ from host to host when the project is the same.
_SECTIONS_OF_HOST = ("times", "carried")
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
        self._local = LocalInputs(root, sys_path)
        observers = states.OBSERVERS | {"files": self._local.content}
        self._observers = {name: cache(observe) for name, observe in observers.items()}
        self._readers = cache(installs.readers_stamp)
        self._imports = cache(lambda find, python: find(python, sys_path))
        self._tvm, self._packages = cache(installs.tvm_stamp), installs.Packages()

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

    def put(self, key: str, snippet: Snippet, report: Mapping[str, Any]) -> Success:
        """Keep a worker's report on a snippet."""
        inputs, local = self._local.split(report["inputs"])
        # The page names this file, so its hash can stand in the entry with no name.
        if source := local.get("files", {}).pop(
            states.name_of(snippet.path or ".", self._root), ""
        ):
            inputs["source"] = source
        if report["output"]:
            inputs["output"] = report["output"]
        if any(local.values()):
            inputs["local"] = True
        if self._store:
            header = json.dumps({**inputs, "readers": self._readers()}, sort_keys=True)
            entry = f"{header}\n{report['saved']}"
            self._store.put(KIND, key, entry)
            if "local" in inputs:
                self._local.put(key, entry, local)
        return _success(key, inputs, report["saved"])

    def get(self, key: str, job: Job, snippet: Snippet, *, any_host: bool) -> Success | Miss:
        """With ``any_host``, it does not matter which TVM, packages and variables made it."""
        if not self._store:
            return Miss("is not in the cache")
        try:
            entry = self._store.read(KIND, key)
            header, _, saved = entry.partition("\n")
            inputs = json.loads(header)
            local = self._local.get(key, entry) if inputs.get("local") else {}
            changes = chain(
                self._changed_files(inputs, job, snippet, any_host),
                self._changed_files(local or {}, job, snippet, any_host),
                () if any_host else self._changes_of_host(inputs, local, job),
            )
            change = next(changes, None)
        except Unusable as error:
            return Miss(str(error))
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
            return Miss("has a garbled cache entry")
        return Miss(f"is stale: {change}") if change else _success(key, inputs, saved)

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

    def _changed_files(
        self, inputs: Any, job: Job, snippet: Snippet, any_host: bool
    ) -> Iterator[str]:
        if "source" in inputs and inputs["source"] != self._observers["files"](snippet.path):
            yield f"{os.path.basename(snippet.path)} has changed"
        for section, observe in self._observers.items():
            if any_host and section in _SECTIONS_OF_HOST:
                continue
            for name, before in inputs.get(section, {}).items():
                now = observe(states.path_of(name, self._root))
                if now != before and not (any_host and self._is_on_another_machine(name)):
                    yield f"{name} {_change(before, now)}"
        search = states.search_path(snippet.path, job.folder, self._sys_path)
        for module, before in inputs.get("modules", {}).items():
            now = states.locate(module, search, self._root)
            if now != before and not (any_host and self._is_on_another_machine(before)):
                yield f"'import {module}' finds another file"

    def _changes_of_host(self, inputs: Any, local: Any, job: Job) -> Iterator[str]:
        """The changes that matter only where the snippet can run again."""
        if "unseen" in inputs:
            yield inputs["unseen"]
        if local is None:
            yield "it read variables or files of another machine"
            return
        variables = dict.fromkeys(inputs.get("unset", ()), "") | local.get("variables", {})
        for name, before in variables.items():
            if self._local.variable(name) != before:
                yield f"the variable {name} has changed"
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
            if self._packages.stamp(module, imports.folders, before) != before:
                return str(module)
        return ""

    def _is_on_another_machine(self, name: str) -> bool:
        """True for a file outside the project, such as a download, whose place is not here."""
        path = states.path_of(name, self._root)
        if name.startswith("~/."):
            return not os.path.exists(path)
        return name.startswith("../") and not os.path.isdir(os.path.dirname(path))


def _success(key: str, inputs: Mapping[str, Any], saved: str) -> Success:
    is_known = "local" not in inputs and "unseen" not in inputs
    origin = key_of(key, json.dumps({**inputs, "readers": ""}, sort_keys=True)) if is_known else ""
    return Success(key, saved, origin, inputs.get("unseen", ""), str(inputs.get("output", "")))


def _change(before: str, now: str) -> str:
    if now == states.ABSENT:
        return "is missing"
    return "has appeared" if before == states.ABSENT else "has changed"
