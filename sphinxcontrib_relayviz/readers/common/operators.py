"""What an operator call says besides its operands: their roles, its attributes, their defaults."""

import ast
import inspect
import sys
from collections.abc import Collection, Mapping
from typing import Any

from ...graph import Value
from ...operators.table import OPERAND_NAMES
from ...private.tvm import declared_fields, ffi
from .objects import StructuralCache, class_name, plain, text

#: The attributes by name, and the names of those at their default.
Attributes = tuple[Mapping[str, Value], tuple[str, ...]]

_UNSET = (None, "", "void")
_SPELLED_DEFAULTS = {"(nullptr)": None, "T.bool(False)": False, "T.bool(True)": True}


class Operator:
    """One of TVM's operators, with what TVM registers about its operands and attributes."""

    def __init__(self, op: Any) -> None:
        self.name = text(op.name)
        self._roles = tuple(text(argument.name) for argument in op.arguments)
        self._required = OPERAND_NAMES.get(self.name, ())
        if self.name.startswith("qnn.") and not self._required:
            # The names that qnn registers are out of order. Its signatures are right.
            self._required = _required_parameters(self.name)
        purity = op.get_attr("FPurity") if self.name.startswith("relax.") else None
        self.is_impure = purity is not None and not plain(purity)
        self._defaults: dict[str, Value] | None = None
        #: The booleans, which 0.19 gives as numbers.
        self._flags: set[str] = set()
        self._cached = StructuralCache(self._convert)

    def roles(self, operands: int) -> tuple[str, ...]:
        """The name of each operand of a call that has this many. Empty if any is not known."""
        if len(self._required) >= operands:
            return self._required[:operands]
        # Operands that may be left out come last.
        fits = len(self._roles) >= operands and OPERAND_NAMES.get(self.name) != ()
        return self._roles[:operands] if fits else ()

    def attributes(self, attrs: Any) -> Attributes:
        return ({}, ()) if attrs is None else self._cached(attrs)

    def _convert(self, attrs: Any) -> Attributes:
        if self._defaults is None:
            self._defaults = _defaults(self.name, attrs)
            self._flags = {name for name, said in _declarations(attrs) if said.startswith("bool")}
        values = _read_attrs(attrs, self._flags)
        defaults = dict(self._defaults)
        if layout := values.get("data_layout") or values.get("layout"):
            defaults["out_layout"] = layout
        if "roi" in values:  # Python's None, by the time it reaches a resize.
            defaults["roi"] = 0
        return values, tuple(
            name for name, value in values.items() if _is_default(name, value, defaults)
        )


def _read_attrs(attrs: Any, flags: Collection[str]) -> dict[str, Value]:
    if class_name(attrs) == "DictAttrs":
        return {text(name): plain(attrs[name]) for name in sorted(attrs.keys())}
    values = {name: getattr(attrs, name) for name in ffi().field_names(attrs)}
    return {
        name: bool(value) if name in flags else plain(value)
        for name, value in values.items()
        # Leave out expressions, such as the bounds of `arange`: they are operands too.
        if not any(base.__name__ == "RelayExpr" for base in type(value).__mro__)
    }


def _declarations(attrs: Any) -> list[tuple[str, str]]:
    """On 0.19, each field's name with a text such as "Array, default=[1, 1]"."""
    if declared_fields(attrs) is not None:
        return []
    # Not as a method: some attributes have no class of their own in Python.
    fields = sys.modules["tvm.ir"].Attrs.list_field_info(attrs)
    return [(text(field.name), text(field.type_info)) for field in fields]


def _defaults(op_name: str, attrs: Any) -> dict[str, Value]:
    """Each attribute's default. Python's signature, which authors know, overrules that of C++."""
    defaults = _declared_defaults(attrs)
    function = _python_function(op_name)
    for name, parameter in (inspect.signature(function).parameters if function else {}).items():
        if parameter.default is parameter.empty:
            defaults.pop(name, None)
        elif parameter.default is not None or name not in defaults or name in ("axis", "axes"):
            defaults[name] = plain(parameter.default)
    return defaults


def _declared_defaults(attrs: Any) -> dict[str, Value]:
    fields = (each for each in declared_fields(attrs) or () if getattr(each, "c_has_default", 0))
    defaults = {each.name: plain(each.c_default) for each in fields}
    for name, declaration in _declarations(attrs):
        _, found, default = declaration.partition(", default=")
        if found:
            try:
                defaults[name] = plain(ast.literal_eval(default))
            except (ValueError, SyntaxError):
                defaults[name] = _SPELLED_DEFAULTS.get(default, default)
    return defaults


def _required_parameters(op_name: str) -> tuple[str, ...]:
    function = _python_function(op_name)
    parameters = inspect.signature(function).parameters.values() if function else ()
    return tuple(each.name for each in parameters if each.default is each.empty)


def _python_function(op_name: str) -> Any:
    if op_name.startswith("relax."):
        homes, path = ["tvm.relax.op"], op_name.removeprefix("relax.")
    else:
        homes, path = ["tvm.relay", "tvm.relay.op"], op_name.removeprefix("dyn.")
    for home in homes:
        found: Any = sys.modules.get(home)
        for name in path.split("."):
            found = getattr(found, name, None)
        if inspect.isfunction(found):
            return found
    return None


def _is_default(name: str, value: Value, defaults: Mapping[str, Value]) -> bool:
    # As an axis, None is all of them and an empty list is none: neither is "not given".
    if name in ("axis", "axes") and value in (None, ()):
        return value == defaults.get(name)
    return value in _UNSET or (name in defaults and _means_the_same(value, defaults[name]))


def _means_the_same(value: Value, default: Value) -> bool:
    """Whether a value is the default, perhaps spread over all axes: 0 as (0, 0, 0, 0)."""
    if value == default or (value == () and default is None):
        return True
    if not isinstance(value, tuple) or not value or default == ():
        return False
    return len({*value, *(default if isinstance(default, tuple) else (default,))}) == 1
