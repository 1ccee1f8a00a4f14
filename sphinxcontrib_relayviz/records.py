"""Turns dataclasses and named tuples into JSON and back, checked against their annotations.

A field may be a ``bool``, ``int``, ``float``, ``str``, ``None``, ``Literal`` or ``Any``; another
record; a tuple, list, sequence or mapping of those; or a union of them. Dataclasses that share a
union each need a field that tells them apart, such as ``kind: Literal["code"] = "code"``. A record
may check more in ``__post_init__``, and raise ValueError.

This module runs in the model's interpreter too, so it uses the standard library alone.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from inspect import signature
from operator import attrgetter
from types import NoneType, UnionType
from typing import Any, ForwardRef, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

_T = TypeVar("_T")
Convert = Callable[[Any], Any]

_JSON_NAMES = {
    NoneType: "null",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "an object",
}


class Mismatch(ValueError):
    """Data does not fit its annotation. The message names the place: ``nodes[3].kind: ...``."""

    def __init__(self, cause: str, place: str = "") -> None:
        super().__init__(f"{place.removeprefix('.')}: {cause}" if place else cause)
        self.cause, self.place = cause, place


def as_data(record: Any) -> dict[str, Any]:
    """A dataclass's fields, without those at their default. It suits ``json.dumps(default=)``."""
    names, defaults, values = _written_fields(type(record))  # type: ignore[arg-type]
    return {
        name: value
        for name, default, value in zip(names, defaults, values(record), strict=False)
        if value is not default and value != default
    }


@cache
def _written_fields(record: type) -> tuple[list[str], list[Any], Convert]:
    """A dataclass's field names, the default of each, and a function that gets their values."""
    names, tags = [each.name for each in fields(record)], _tags(record)
    defaults = [
        each.default if each.default_factory is MISSING else each.default_factory()
        for each in fields(record)
    ]
    left_out = [MISSING if n in tags else each for n, each in zip(names, defaults, strict=True)]
    # With one name alone, `attrgetter` would give no tuple.
    return names, left_out, attrgetter(*names, "__class__")


class _Form(NamedTuple):
    """The JSON values that one annotation accepts."""

    #: The types of the values that are taken as they are.
    plain: frozenset[type]
    #: For each other type that it accepts, the function that converts such a value.
    converters: Mapping[type, Convert]

    def convert(self, value: Any) -> Any:
        if type(value) in self.plain:
            return value
        return self.converters.get(type(value), self.refuse)(value)

    def refuse(self, value: Any) -> Any:
        accepted = (n for t, n in _JSON_NAMES.items() if t in self.plain or t in self.converters)
        raise Mismatch(f"expected {' or '.join(accepted)}, not {_JSON_NAMES[type(value)]}")


class Decoder:
    """Makes records from what ``json.loads`` gives.

    ``wrappers`` changes how some records are read: each is given the usual function from a JSON
    object to its record, and returns the one to use.
    """

    def __init__(self, wrappers: Mapping[type, Callable[[Convert], Convert]] | None = None) -> None:
        self._wrappers = wrappers or {}
        self._forms: dict[tuple[Any, str], _Form] = {}

    def decode(self, annotation: type[_T], data: Any) -> _T:
        """Raises Mismatch."""
        try:
            decoded: _T = self._form(annotation, __name__).convert(data)
        except RecursionError:
            raise Mismatch("it is nested too deeply") from None
        return decoded

    def _form(self, annotation: Any, module: str) -> _Form:
        """``module`` is where the names in a quoted annotation are looked up."""
        if (annotation, module) not in self._forms:
            self._forms[annotation, module] = self._new_form(_resolved(annotation, module), module)
        return self._forms[annotation, module]

    def _new_form(self, annotation: Any, module: str) -> _Form:
        origin, arguments = get_origin(annotation), get_args(annotation)
        if annotation is Any:
            return _Form(frozenset(_JSON_NAMES), {})
        if annotation in (NoneType, bool, int, float, str):
            return _Form(frozenset((int, float) if annotation is float else (annotation,)), {})
        if origin is Literal:
            return _Form(frozenset(), dict.fromkeys(map(type, arguments), _among(arguments)))
        if origin in (Union, UnionType):
            return self._union([_resolved(each, module) for each in arguments], module)
        if origin in (dict, Mapping):
            return _Form(frozenset(), {dict: self._mapping(arguments[0], arguments[1], module)})
        if origin is tuple and ... not in arguments:
            return _Form(frozenset(), {list: self._fixed_tuple(arguments, module)})
        if origin in (tuple, list, Sequence):
            container = list if origin is list else tuple
            return _Form(frozenset(), {list: self._sequence(container, arguments[0], module)})
        return self._record(annotation)

    def _union(self, members: Sequence[Any], module: str) -> _Form:
        records = [each for each in members if isinstance(each, type) and is_dataclass(each)]
        forms = {member: self._form(member, module) for member in members}
        converters: dict[type, Convert] = {}
        if len(records) > 1:
            converters[dict] = _by_tag({each: forms.pop(each).convert for each in records})
        for form in forms.values():
            if converters.keys() & form.converters.keys():
                raise TypeError(f"JSON cannot tell these apart: {members}")
            converters |= form.converters
        return _Form(frozenset().union(*(form.plain for form in forms.values())), converters)

    # What a container holds is looked up at its first use, so that an annotation can hold itself.

    def _sequence(self, container: type, item: Any, module: str) -> Convert:
        item_form = cache(lambda: self._form(item, module))

        def convert(values: list[Any]) -> Any:
            form = item_form()
            if form.plain.issuperset(map(type, values)):
                return container(values)
            converted = []
            try:
                for value in values:
                    converted.append(form.convert(value))
            except ValueError as error:
                raise _inside(f"[{len(converted)}]", error) from None
            return container(converted)

        return convert

    def _fixed_tuple(self, items: Sequence[Any], module: str) -> Convert:
        item_forms = cache(lambda: [self._form(item, module) for item in items])

        def convert(values: list[Any]) -> tuple[Any, ...]:
            if len(values) != len(items):
                raise Mismatch(f"expected {len(items)} items, not {len(values)}")
            converted = []
            try:
                for form, value in zip(item_forms(), values, strict=True):
                    converted.append(form.convert(value))
            except ValueError as error:
                raise _inside(f"[{len(converted)}]", error) from None
            return tuple(converted)

        return convert

    def _mapping(self, key_type: Any, item: Any, module: str) -> Convert:
        item_form = cache(lambda: self._form(item, module))
        if key_type not in (str, int):
            raise TypeError(f"a key in JSON cannot be a {key_type}")

        def convert(data: dict[str, Any]) -> dict[Any, Any]:
            form, converted = item_form(), {}
            try:
                for key, value in data.items():
                    converted[key_type(key)] = form.convert(value)
            except ValueError as error:
                raise _inside(f"[{key!r}]", error) from None
            return converted

        return convert

    def _record(self, record: type) -> _Form:
        """A record is an object. A named tuple may be a list too, as ``json.dumps`` writes it."""
        annotations = _annotations(record)
        field_forms = cache(lambda: {n: self._form(*each) for n, each in annotations.items()})

        def from_object(data: dict[str, Any]) -> Any:
            forms, values = field_forms(), data.copy()
            try:
                for name, value in data.items():
                    if (form := forms.get(name)) is None:
                        raise Mismatch("unknown field")
                    # `_Form.convert`, written out: a large graph has 100,000s of fields.
                    if type(value) not in form.plain:
                        values[name] = form.converters.get(type(value), form.refuse)(value)
            except ValueError as error:
                raise _inside(f".{name}", error) from None
            try:
                return record(**values)
            except TypeError:
                if lacking := [name for name in _required(record) if name not in data]:
                    raise Mismatch(f"it lacks the field {lacking[0]!r}") from None
                raise

        def from_list(values: list[Any]) -> Any:
            if len(values) > len(annotations):
                raise Mismatch(f"expected {len(annotations)} items at most, not {len(values)}")
            return convert(dict(zip(annotations, values, strict=False)))

        convert = self._wrappers[record](from_object) if record in self._wrappers else from_object
        converters: dict[type, Convert] = {dict: convert}
        if issubclass(record, tuple):
            converters[list] = from_list
        return _Form(frozenset(), converters)


def _inside(step: str, error: ValueError) -> Mismatch:
    """The same fault with ``step``, such as ``.nodes`` or ``[3]``, put in front of its place."""
    if isinstance(error, Mismatch):
        return Mismatch(error.cause, step + error.place)
    return Mismatch(str(error), step)


def _resolved(annotation: Any, module: str) -> Any:
    """The annotation as an object, if it is quoted or names a quoted alias."""
    while isinstance(annotation, str | ForwardRef):
        text = annotation if isinstance(annotation, str) else annotation.__forward_arg__
        annotation = eval(text, vars(sys.modules[module]))
    return NoneType if annotation is None else annotation


def _annotations(record: type) -> dict[str, tuple[Any, str]]:
    """For each field of a record, its annotation and the module that wrote it."""
    names = [each.name for each in fields(record)] if is_dataclass(record) else None
    if (names := getattr(record, "_fields", names)) is None:
        raise TypeError(f"JSON cannot hold a {record}")
    written = {
        name: (annotation, base.__module__)
        for base in reversed(record.__mro__)
        for name, annotation in getattr(base, "__annotations__", {}).items()
    }
    return {name: written[name] for name in names}


def _required(record: type) -> list[str]:
    parameters = signature(record).parameters.values()
    return [each.name for each in parameters if each.default is each.empty]


def _tags(record: type) -> dict[str, Any]:
    """The fields of a record that can have one value only, with those values."""
    annotations = {name: _resolved(*each) for name, each in _annotations(record).items()}
    return {
        name: get_args(each)[0]
        for name, each in annotations.items()
        if get_origin(each) is Literal and len(get_args(each)) == 1
    }


def _among(choices: Sequence[Any]) -> Convert:
    def convert(value: Any) -> Any:
        if value not in choices:
            raise Mismatch(f"expected {' or '.join(map(repr, choices))}, not {value!r}")
        return value

    return convert


def _by_tag(converters: Mapping[type, Convert]) -> Convert:
    """Converts an object to whichever of these records its tag names."""
    tags = [_tags(record) for record in converters]
    name = next((name for name in tags[0] if all(name in each for each in tags)), None)
    if name is None:
        raise TypeError(f"these need a Literal field that tells them apart: {list(converters)}")
    by_value = {
        each[name]: convert for each, convert in zip(tags, converters.values(), strict=True)
    }
    checked = _among(list(by_value))

    def convert(data: dict[str, Any]) -> Any:
        try:
            value = checked(data.get(name))
        except Mismatch as error:
            raise _inside(f".{name}", error) from None
        return by_value[value](data)

    return convert
