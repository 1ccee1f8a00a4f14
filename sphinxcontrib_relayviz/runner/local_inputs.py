"""The inputs of a graph that must not leave this machine: variables, and paths outside the project.

A cache is committed or published, and even a hash gives a short value away. So its entry says only
that there are such inputs. They are kept in a folder of the user's own, which no build ships.
"""

import json
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ..cache.keys import key_of
from ..cache.store import Store
from . import states
from .variables import is_group, values_of

#: The folder that holds one of these is the project. They are tried in this order.
_PROJECT_MARKS = (".git", ".hg", "pyproject.toml", "setup.py")
#: A smaller file is hashed about as quickly as its hash is looked up.
_LARGE_FILE_BYTES = 1 << 22
#: A file that changed more lately could change again within the same tick of its clock.
_SETTLED_SECONDS = 2
#: A library's setting with a shorter value is a switch, such as ``1``, which many files' names
#: have by chance. Those files would go unchecked on another host.
_SHORTEST_SETTING = 3
#: An older record is deleted, which costs at most one run of its block.
_KEPT_SECONDS = 90 * 24 * 3600


class LocalInputs:
    def __init__(self, root: str, sys_path: Sequence[str]) -> None:
        self._root, self._sys_path = root, sys_path
        self._environment = dict(os.environ)
        #: The hash of each group of variables that was asked for. Most entries ask for the same.
        self._groups: dict[str, str] = {}
        folder = os.environ.get("RELAYVIZ_LOCAL_CACHE") or Path(states.user_cache(), "relayviz")
        self._store = Store(Path(folder))

    def split(self, inputs: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """A worker's inputs as those that a cache may hold, and those that it may not."""
        shared = dict(inputs)
        local: dict[str, Any] = {}
        of_author, of_libraries = shared.pop("variables", ()), shared.pop("settings", ())
        names = [*of_author, *of_libraries]
        if states_now := {name: state for name in names if (state := self.variable(name))}:
            local["variables"] = states_now
        # That a variable is not set tells nothing of any value.
        if unset := [name for name in names if name not in states_now]:
            shared["unset"] = unset
        values = self._values(of_author)
        values += (each for each in self._values(of_libraries) if len(each) >= _SHORTEST_SETTING)
        for section in (*states.OBSERVERS, "modules"):
            for name, state in shared.pop(section, {}).items():
                is_local = self._is_local(section, name, state, values)
                (local if is_local else shared).setdefault(section, {})[name] = state
        return shared, local

    def variable(self, name: str) -> str:
        """A hash of its value. Empty if it is not set."""
        if is_group(name):
            if name not in self._groups:
                values = values_of([name], self._environment)
                self._groups[name] = (
                    key_of(self._root, str(sorted(values.items()))) if values else ""
                )
            return self._groups[name]
        value = self._environment.get(name)
        return "" if value is None else key_of(self._root, name, value)

    def put(self, key: str, entry: str, inputs: Mapping[str, Any]) -> None:
        self._write("inputs", key_of(self._root, key), f"{key_of(entry)}\n{json.dumps(inputs)}")

    def get(self, key: str, entry: str) -> dict[str, Any] | None:
        """None unless this very entry was made on this machine, for the project in this folder."""
        text = self._store.get("inputs", key_of(self._root, key)) or ""
        made_for, _, inputs = text.partition("\n")
        return json.loads(inputs) if made_for == key_of(entry) else None

    def content(self, path: str) -> str:
        """As ``states.content``, but a large file is read only when it may have changed."""
        try:
            status = os.stat(path)
        except (OSError, ValueError):
            return states.ABSENT
        changed = max(status.st_mtime, status.st_ctime)
        if status.st_size < _LARGE_FILE_BYTES or time.time() - changed < _SETTLED_SECONDS:
            return states.content(path)
        marks = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        key = key_of(path, *map(str, marks))
        if (digest := self._store.get("hashes", key)) is None:
            self._write("hashes", key, digest := states.content(path))
        return digest

    def _values(self, names: Iterable[str]) -> list[str]:
        """The part of each variable's value that a file's name would show."""
        values = values_of(names, self._environment).values()
        ends = (os.path.basename(value.rstrip("/\\")) for value in values)
        return [end.lower() for end in ends if end]

    def _is_local(self, section: str, name: str, state: str, values: list[str]) -> bool:
        if section == "times":  # A checkout gives every file a new one.
            return True
        names = [state] * (state != states.ABSENT) if section == "modules" else [name]
        if section == "links":
            target = os.path.realpath(states.path_of(name, self._root))
            names.append(states.name_of(target, self._root))
        shows_value = any(value in each.lower() for each in (name, *names) for value in values)
        return shows_value or not all(map(self._is_public, names))

    def _is_public(self, name: str) -> bool:
        """True for a file of the project, unless it is hidden as ``.env`` is."""
        path = os.path.join(os.path.normpath(states.path_of(name, self._root)), "")
        is_hidden = any(part.startswith(".") and part.strip(".") for part in name.split("/"))
        return path.startswith(self._project) and not is_hidden

    @cached_property
    def _project(self) -> tuple[str, ...]:
        """The repository around the source folder, and the folders near it that conf.py added."""
        root, home = Path(self._root), Path(os.path.realpath(os.path.expanduser("~")))
        above = [each for each in (root, *root.parents[:-1]) if not home.is_relative_to(each)]
        marked = (each for mark in _PROJECT_MARKS for each in above if os.path.exists(each / mark))
        near = states.prefixes(map(str, above[:2]))
        added = [each for each in self._sys_path if os.path.join(each, "").startswith(near)]
        return states.prefixes([str(next(marked, root)), *added])

    def _write(self, kind: str, key: str, text: str) -> None:
        if self._is_ready:
            self._store.put(kind, key, text)

    @cached_property
    def _is_ready(self) -> bool:
        """Make the folder, for this user's eyes alone, and clear old records from it."""
        try:
            self._store.root.mkdir(0o700, parents=True, exist_ok=True)
        except OSError:
            return False
        self._store.remove_older(("inputs", "hashes"), _KEPT_SECONDS)
        return True
