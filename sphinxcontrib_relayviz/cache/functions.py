"""Hashes of a project's own functions, so that what they helped to make can be cached.

A function has a hash only if its result plainly follows from its arguments and from what is hashed:
its code, and the constants and other such functions that it uses. Any doubt means no hash.
"""

import builtins
import dis
import itertools
import math
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType

from .keys import key_of

_CONSTANT_TYPES = (type(None), type(...), bool, int, float, complex, str, bytes)
_PLAIN_BUILTINS = (
    "abs all any bool dict divmod enumerate filter float format frozenset int isinstance iter len "
    "list map max min next pow range repr reversed round set slice sorted str sum tuple zip "
    "AssertionError AttributeError Exception IndexError KeyError TypeError ValueError"
)
#: By its `id`, the name of each thing in the standard library that reads only its arguments.
_PLAIN = {
    id(value): f"{module.__name__}.{name}"
    for module, names in (
        (builtins, _PLAIN_BUILTINS.split()),
        (itertools, dir(itertools)),
        (math, dir(math)),
    )
    for name in names
    if not name.startswith("_") and callable(value := getattr(module, name))
} | {id(module): module.__name__ for module in (itertools, math)}
#: These reach code that is not hashed, or keep something from one call to the next.
_DOUBTFUL_INSTRUCTIONS = frozenset(
    {"IMPORT_NAME", "LOAD_BUILD_CLASS", "STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR"}
)
#: All that says what a code object does, but for its constants. Its file and lines do not.
_CODE_FIELDS = (
    "co_code co_exceptiontable co_flags co_argcount co_posonlyargcount co_kwonlyargcount "
    "co_names co_varnames co_freevars co_cellvars"
)
_OWN_PACKAGE = __name__.partition(".")[0]


class _Doubt(Exception):
    """A value may differ in another build, though its hash would not."""


def behaviour_stamp(value: object) -> str | None:
    """A hash of constants and functions, or of tuples of them. None if it could miss a change."""
    try:
        return key_of(sys.version, _Hasher().text_of(value))
    except (_Doubt, RecursionError):
        return None


class _Hasher:
    def __init__(self) -> None:
        #: A number for each function that has been met, since they may call one another.
        self._numbers: dict[FunctionType, int] = {}

    def text_of(self, value: object) -> str:
        if type(value) in _CONSTANT_TYPES:
            return repr(value)
        if type(value) is tuple:
            return key_of("tuple", *map(self.text_of, value))
        if type(value) is frozenset:
            return key_of("frozenset", *sorted(map(self.text_of, value)))
        if type(value) is CodeType:
            fields = (repr(getattr(value, name, None)) for name in _CODE_FIELDS.split())
            return key_of("code", *fields, self.text_of(value.co_consts))
        if type(value) is FunctionType:
            return self._function(value)
        if isinstance(value, type) and value.__module__.startswith(f"{_OWN_PACKAGE}."):
            return f"class {value.__module__}.{value.__qualname__}"
        if id(value) in _PLAIN:
            return _PLAIN[id(value)]
        raise _Doubt

    def _function(self, function: FunctionType) -> str:
        if function in self._numbers:
            return f"function {self._numbers[function]}"
        self._numbers[function] = len(self._numbers)
        if vars(function):
            raise _Doubt
        names = vars(builtins) | function.__globals__
        try:
            used = tuple(names[name] for name in _globals_read(function))
            enclosed = tuple(cell.cell_contents for cell in function.__closure__ or ())
        except (KeyError, ValueError):  # It uses a name that has no value yet.
            raise _Doubt from None
        defaults = function.__defaults__, tuple((function.__kwdefaults__ or {}).items())
        return key_of("function", self.text_of((function.__code__, used, enclosed, defaults)))


def _globals_read(function: FunctionType) -> Iterator[str]:
    """The global names that a function reads. Raises _Doubt if it may depend on more."""
    enclosed = function.__code__.co_freevars
    for code in _with_inner_code(function.__code__):
        if any(name.startswith("__") for name in code.co_names):
            raise _Doubt
        for instruction in dis.get_instructions(code):
            rebinds = instruction.opname == "STORE_DEREF" and instruction.argval in enclosed
            if rebinds or instruction.opname in _DOUBTFUL_INSTRUCTIONS:
                raise _Doubt
            if instruction.opname == "LOAD_GLOBAL":
                yield instruction.argval


def _with_inner_code(code: CodeType) -> Iterator[CodeType]:
    """This code, and that of the functions and comprehensions in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner_code(constant)
