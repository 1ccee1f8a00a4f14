"""TVMScript as TVM prints it, made fit to run.

The print has its imports in comments, may leave out constants and other functions, may be of
another release, and may be of an ill-formed program. The modules beside this one each deal with
one of those, and this one gathers their edits.
"""

import __future__

import ast
import importlib
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from .edits import Edit, bound_names, decorator_of, edited, replacing, with_keyword
from .tvmscript_faults import FREE_VARIABLE, free_variable, repairs
from .tvmscript_misprints import (
    argument_edits,
    quoted_sizes,
    with_parsable_calls,
    without_loop_declarations,
    without_void_variables,
)
from .tvmscript_operators import LACKING_OPERATOR, lacking_operator, operator_edits
from .tvmscript_releases import respelled, script_module, size_variable
from .tvmscript_stand_ins import OmittedMetadata, declared_functions, omitted_callees

_DECORATOR = re.compile(r"(?m)^\s*@(I\.ir_module|R\.function|T\.prim_func)\b")
_COMMENTED_IMPORT = re.compile(r"# ((?:from (?:tvm|typing)[\w.]* )?import [\w.]+(?: as \w+)?)\s*$")
#: The global that stands for the functions that a print calls and does not define.
_OMITTED = "omitted_functions"


class Script(NamedTuple):
    #: With every line where it was.
    text: str
    #: The globals that it needs.
    names: dict[str, Any]
    #: For `compile`.
    flags: int = 0
    #: By the name of each program that TVM printed, the notes that its text calls for.
    printed: Mapping[str, list[str]] = {}
    #: False if stand-ins would make TVM find any of those programs ill formed.
    is_whole: bool = True


def completed(text: str, namespace: Mapping[str, Any]) -> Script:
    """The script that runs in place of the text, in ``namespace``. Other Python stays as it is."""
    if not _DECORATOR.search(text):
        return Script(text, {})
    text, sizes = respelled(with_parsable_calls(text))
    return _Completion(without_void_variables(text), sizes, namespace).script()


class _Completion:
    """The edits to one text, and the globals and notes that go with them."""

    def __init__(self, text: str, sizes: dict[str, Any], namespace: Mapping[str, Any]) -> None:
        """``sizes`` are the symbolic sizes that the text needs as globals."""
        self._text, self._tree, self._sizes = text, ast.parse(text), sizes
        self._given = {n for n, each in namespace.items() if not isinstance(each, OmittedMetadata)}
        self._used = {node.id for node in ast.walk(self._tree) if isinstance(node, ast.Name)}
        self._edits: list[Edit] = []
        self._names: dict[str, Any] = {}
        #: By the name that each binds, the lines of the imports that are in comments.
        self._imports = {
            found[1].split()[-1]: number
            for number, line in enumerate(text.split("\n"), 1)
            if (found := _COMMENTED_IMPORT.match(line))
        }

    def script(self) -> Script:
        self._supply_missing_names()
        # Code that an author wrote needs no help to find its names.
        is_print = bool(self._imports or self._names or self._sizes)
        for name, edit in quoted_sizes(self._tree) if is_print else ():
            self._sizes[name] = size_variable(name)
            self._edits.append(edit)
        callees = self._supply_callees() if is_print else []
        is_whole = not (self._sizes or callees or "metadata" in self._names)
        printed: dict[str, list[str]] = {}
        for program in self._tree.body:
            if decorator := decorator_of(program, "I.ir_module", "R.function", "T.prim_func"):
                name = getattr(program, "name", "")
                if is_print or name == "Module":
                    printed[name] = self._repair(program, callees)
                is_checked = "check_well_formed" not in ast.unparse(decorator)
                if is_checked and (name in printed or not is_whole):
                    self._edits.append(with_keyword(decorator, "check_well_formed=False"))
        text = edited(self._text, [*self._edits, *argument_edits(self._tree)])
        # A printed annotation can use a size that only the parser defines.
        is_lazy = is_print or "TypeVar" in self._used
        flags = __future__.annotations.compiler_flag if is_lazy else 0
        return Script(text, self._names | self._sizes, flags, printed, is_whole)

    def _supply_missing_names(self) -> None:
        """Bring the imports out of their comments, and stand in for those that are absent."""
        missing = self._used - self._given - self._sizes.keys() - set(bound_names(self._tree))
        for name in missing:
            if name in self._imports:
                self._edits.append(Edit(self._imports[name], 0, len("# "), ""))
            elif name in ("I", "R", "T"):
                self._names[name] = script_module(name)
            elif name == "tvm":
                self._names[name] = importlib.import_module(name)
            elif name == "metadata":
                self._names[name] = OmittedMetadata(self._tree)

    def _supply_callees(self) -> list[ast.Name]:
        """Stand in for the functions that are called and not defined. Returns their uses."""
        callees = dict(omitted_callees(self._tree, self._given))
        if callees:
            self._names[_OMITTED] = declared_functions({n.id: void for n, void in callees.items()})
            self._edits += (replacing(name, f"{_OMITTED}[{name.id!r}]") for name in callees)
        return list(callees)

    def _repair(self, program: ast.stmt, callees: list[ast.Name]) -> list[str]:
        """Edit a printed program so that it parses. Returns the notes for its picture."""
        self._edits += without_loop_declarations(program)
        changes = list(repairs(program))
        self._names |= {FREE_VARIABLE: free_variable} if changes else {}
        notes: list[str] = []
        # Only the printer puts imports in comments. Elsewhere these are an author's own slips.
        if self._imports:
            self._edits += (edit for _, edit in operator_edits(program))
            self._names[LACKING_OPERATOR] = lacking_operator
        if isinstance(program, ast.ClassDef):
            lines = range(program.lineno, (program.end_lineno or 0) + 1)
            lacked = (name.id for name in callees if name.lineno in lines)
            notes += (f"it calls {name}, which it does not define" for name in lacked)
        self._edits += (edit for _, edit in changes)
        return list(dict.fromkeys(filter(None, (*(note for note, _ in changes), *notes))))
