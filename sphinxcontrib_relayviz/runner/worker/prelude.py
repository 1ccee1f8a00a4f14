"""Finds the installed modules that a job imports before it does anything else.

Importing those a little earlier changes nothing for the job. So jobs that start alike can be forked
from one process that has imported them. The list depends on the job alone, never on other jobs.
"""

import ast
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from .. import states
from .carriers import carriers_among, installed_carrier

#: What reads each kind of model file.
_FILE_READERS = {".onnx": "import onnx", ".pt2": "import torch.export"}
#: torch loads its exporter on first use, and that takes longer than exporting a small model.
_EXPORTS = re.compile(r"export|dynamo|transformers")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_IMPORTED = re.compile(r"^[ \t>.]*(?:import|from)[ \t]+(\w+)", re.MULTILINE)
#: Parsing a longer file twice would cost more than its imports. It is a print of a program.
_LONGEST_SOURCE = 200_000


class Prelude(NamedTuple):
    #: The names of modules, and then ``module:a,b`` for each ``from module import a, b``. Those
    #: come last, so that jobs which differ only in them still share all their modules.
    modules: list[str]
    #: Whether the job imports a package with a TVM inside, beside which no other may be loaded.
    brings_tvm: bool


def prelude_of(job: dict[str, Any], sys_path: Sequence[str]) -> Prelude:
    """``job`` is as it came in the request."""
    first = job["snippets"][0]
    finder = _Finder(states.search_path(first["path"], job["folder"], sys_path))
    sources = [job["setup"], *map(_source, job["snippets"])]
    if finder.follow(sources[0]):
        finder.follow(sources[1])
    text = "\n".join([*sources, *finder.helpers.values()])
    modules = finder.modules
    if "transformers" in modules and finder.is_installed("torch"):
        modules.insert(modules.index("transformers"), "torch")
    if "torch" in modules and _EXPORTS.search(text):
        modules.insert(modules.index("torch") + 1, "torch.export")
    brings_tvm = any(carriers_among(_IMPORTED.findall(text), finder.search))
    if not (brings_tvm or finder.place("tvm")) and (carrier := installed_carrier()):
        modules.insert(0, carrier)
    return Prelude(list(dict.fromkeys([*modules, *finder.members])), brings_tvm)


def _source(snippet: dict[str, Any]) -> str:
    suffix = os.path.splitext(snippet["path"])[1].lower()
    if suffix == ".py":
        return _read(snippet["path"])
    return _FILE_READERS.get(suffix) or str(snippet["code"])


def _read(path: str) -> str:
    try:
        return Path(path).read_text("utf-8-sig", "replace")
    except OSError:
        return ""


class _Finder:
    def __init__(self, search: Sequence[str]) -> None:
        self.search = search
        self.modules: list[str] = []
        self.members: list[str] = []
        #: The source of each of the project's modules that was followed.
        self.helpers: dict[str, str] = {}

    def follow(self, source: str) -> bool:
        """Add the code's first imports. False if it goes on to do what could change later ones."""
        if len(source) > _LONGEST_SOURCE:
            return False
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            return all(map(self._follow_statement, ast.parse(source).body))
        return False

    def place(self, module: str) -> str:
        """The file that a top-level module would be imported from. Empty for none."""
        stems = [os.path.join(folder, module) for folder in (*self.search, *sys.path)]
        files = (stem + end for stem in stems for end in (f"{os.sep}__init__.py", ".py"))
        if found := next(filter(os.path.isfile, files), ""):
            return found
        return str(getattr(sys.modules.get(module), "__file__", None) or "")

    def is_installed(self, module: str) -> bool:
        return states.is_installed(self.place(module))

    def _follow_statement(self, statement: ast.stmt) -> bool:
        if isinstance(statement, ast.Import):
            return all(self._follow_import(alias.name) for alias in statement.names)
        if isinstance(statement, ast.ImportFrom):
            return not statement.level and self._follow_from_import(statement)
        return isinstance(statement, _DEFINITIONS) or not any(_effects(statement))

    def _follow_from_import(self, statement: ast.ImportFrom) -> bool:
        """A name may be a submodule, or load one when it is asked for, as transformers' do."""
        module, names = statement.module or "", [alias.name for alias in statement.names]
        is_followed = self._follow_import(module)
        if module in self.modules and names != ["*"]:
            self.members.append(f"{module}:{','.join(names)}")
        return is_followed

    def _follow_import(self, name: str) -> bool:
        package = name.partition(".")[0]
        if self.is_installed(package):
            self.modules += (package, name)
            return True
        place = self.place(package)
        if package in sys.modules or (
            package in sys.stdlib_module_names and not self._is_own(place)
        ):
            return True
        if not place:
            return False
        inner = os.path.join(os.path.dirname(place), *name.split(".")[1:])
        files = [place, *filter(os.path.isfile, (f"{inner}.py", f"{inner}{os.sep}__init__.py"))]
        return all(map(self._follow_helper, files if name != package else [place]))

    def _is_own(self, place: str) -> bool:
        return place.startswith(states.prefixes(self.search))

    def _follow_helper(self, path: str) -> bool:
        if path in self.helpers:
            return True
        self.helpers[path] = _read(path)
        return self.follow(self.helpers[path])


def _effects(node: ast.AST) -> Iterator[ast.AST]:
    """Its parts that could set a variable, a path or a setting which an import then reads."""
    is_store = isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(
        node.ctx, ast.Load
    )
    if is_store or isinstance(node, ast.Call | ast.Import | ast.ImportFrom | ast.AugAssign):
        yield node
    elif not isinstance(node, ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from _effects(child)
