"""Notes each path that the author's code hands to a call, since native code may read it unseen."""

import builtins
import os
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import PurePath
from types import CodeType
from typing import Any

from ... import states
from .callers import caller, is_ours
from .record import Record
from .rewriting import HOOK
from .unseen import Unseen

_PATHS = (str, bytes, PurePath, os.DirEntry)
_CONTAINERS = (list, tuple, set, dict)
#: Longer text is no path on any system.
_LONGEST_PATH = 4096
#: A container with no path among so many of its first members holds data, and may be huge.
_MEMBERS_TRIED = 16
#: A longer container is read only the first time that it is handed over.
_MEMBERS_ALWAYS_READ = 64
#: An exception is blamed on one of the last few absent files that were handed over. With more,
#: names such as ``fc.weight`` would fill the cache.
_ABSENT_KEPT = 4
#: Hashing a larger folder on each build would take longer than running most blocks.
_MOST_FILES, _MOST_BYTES = 1000, 1 << 28
_FILE_NAME = re.compile(r"[^:]*\.[A-Za-z]\w{0,11}")
#: A database engine is given its files inside a statement: ``attach 'sizes.db' as sizes``.
_QUOTED_FILE = re.compile(r"'([^'\n]*\.[A-Za-z]\w{0,11})'")


class Arguments:
    def __init__(self, record: Record, unseen: Unseen) -> None:
        self._record, self._unseen = record, unseen
        #: All the short text that was handed over. Some of it may name variables.
        self.words: set[str] = set()
        #: The paths that each word was taken for, from the present working folder.
        self._paths: dict[str, str] = {}
        #: The paths that are inputs, unless the snippet turns out to have written them.
        self._candidates: dict[str, None] = {}
        #: By their ids. They are held, so that no other container can get the same id.
        self._long_containers: dict[int, object] = {}
        self._absent: deque[str] = deque(maxlen=_ABSENT_KEPT)

    def install(self) -> dict[str, Callable[..., None]]:
        """Returns a function for each audit event that it needs."""
        setattr(builtins, HOOK, _hook(_Local(self._note)))
        return {"os.chdir": lambda _: self._paths.clear(), "exec": self._note_code}

    def count_unless_written(self, path: str) -> None:
        """The path is an input, unless it has changed by the end of the snippet."""
        self._record.note_handed(path)
        self._candidates[path] = None

    def settle(self) -> None:
        """At the end of a snippet, depend on what its calls were handed and did not write."""
        record, candidates = self._record, self._candidates
        self._candidates, self._paths = {}, {}
        with record.paused():
            folders = [path for path in candidates if states.presence(path) == "folder"]
            for path in candidates.keys() - folders:
                record.depend_on(path)
            for path in filter(self._is_read_natively, folders):
                if _is_small(path):
                    record.depend_on(path, "trees")
                else:
                    self._unseen.note("it hands a large folder to a call")

    def _is_read_natively(self, folder: str) -> bool:
        """False for a folder that holds the page, or in which Python was seen at work."""
        record, inside = self._record, os.path.join(folder, "")
        seen = (
            states.path_of(name, record.root)
            for section in states.OBSERVERS
            for name in record.seen.get(section, ())
        )
        written = filter(record.is_made, record.handed)
        known = (record.root, *record.search, *record.made, *written, *seen)
        return not any(os.path.join(path, "").startswith(inside) for path in known)

    def _note(self, value: Any) -> None:
        if self._record.is_paused:
            return
        if value is ...:
            while self._absent:
                self.count_unless_written(self._absent.pop())
            return
        for each in self._paths_in(value):
            if isinstance(each, str | bytes) and len(each) >= _LONGEST_PATH:
                continue
            word = os.fsdecode(each)
            self._note_word(word, is_text=isinstance(each, str | bytes))
            for quoted in _QUOTED_FILE.findall(word) if "'" in word else ():
                self._note_word(quoted, is_text=True)

    def _note_word(self, word: str, *, is_text: bool) -> None:
        if word not in self._paths:
            self.words.add(word)
            self._paths[word] = self._look_at(word, is_text=is_text)
        if absent := self._paths[word]:
            self._absent.append(absent)

    def _paths_in(self, value: Any) -> Iterable[Any]:
        """The value itself if it may be a path, or those members of a container that may be."""
        if issubclass(type(value), _PATHS):
            return [value]
        if type(value) not in _CONTAINERS:
            return []
        members = value.values() if type(value) is dict else value
        if not any(issubclass(type(each), _PATHS) for each in islice(members, _MEMBERS_TRIED)):
            return []
        # A vocabulary may be handed over, and grow, once for each of its words.
        if len(value) > _MEMBERS_ALWAYS_READ:
            if id(value) in self._long_containers:
                return []
            self._long_containers[id(value)] = value
        return [each for each in members if issubclass(type(each), _PATHS)]

    def _look_at(self, word: str, *, is_text: bool) -> str:
        """Count the file or folder that it names. Returns its path if it is an absent file's."""
        is_file_name = not is_text or _FILE_NAME.fullmatch(word)
        # Nearly all text names nothing, and this is the quickest way to learn that.
        if not (is_file_name or states.status(word)) or not (path := self._record.trackable(word)):
            return ""
        with self._record.paused():
            kind = states.presence(path)
            if kind == states.ABSENT and os.path.isdir(os.path.dirname(path)):
                self._record.note_handed(path)
                return path
        # A tensor may well be called "data", beside a folder of that name.
        is_bare = is_text and not os.path.dirname(word)
        if kind == "file" or (kind == "folder" and not is_bare):
            self.count_unless_written(path)
        return ""

    def _note_code(self, code: object) -> None:
        """Code that ``exec`` or ``eval`` runs was not rewritten, but its constants can be read."""
        frame = caller("runpy")
        if not isinstance(code, CodeType) or HOOK in code.co_names or frame is None:
            return
        if is_ours(frame) or self._record.callers.runs_authors_code(frame):
            named = map(vars(sys.modules["__main__"]).get, code.co_names)
            for value in (*_constants(code), *named):
                self._note(value)


class _Local:
    """Calls a function. Where cloudpickle sends it to another process, it does nothing there."""

    def __init__(self, function: Callable[[Any], None]) -> None:
        self._function = function

    def __call__(self, value: Any) -> None:
        self._function(value)

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (builtins, "id")


def _hook(note: Callable[[Any], None]) -> Callable[[Any], Any]:
    kinds = (*_PATHS, *_CONTAINERS, type(...))

    def handed(value: Any) -> Any:
        if issubclass(type(value), kinds):
            note(value)
        return value

    # torch's compiler follows bytecode, and follows this in place of the function.
    vars(handed)["_torchdynamo_inline"] = lambda value: value
    return handed


def _is_small(folder: str) -> bool:
    files = list(islice(states.files_under(folder), _MOST_FILES + 1))
    sizes = map(os.path.getsize, filter(os.path.isfile, files))
    return len(files) <= _MOST_FILES and sum(sizes) <= _MOST_BYTES


def _constants(code: CodeType) -> Iterator[object]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _constants(constant)
        elif isinstance(constant, str | bytes | tuple):
            yield constant
