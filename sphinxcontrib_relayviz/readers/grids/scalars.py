"""The values of a thread's own variables, which TIRx keeps in small local buffers."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from ...indexing import Formula
from .formulas import Unknown

#: By storage and constant index.
Values: TypeAlias = dict[tuple[Any, tuple[Formula, ...]], Formula | Unknown]


class Scalars:
    """What each variable holds at the statement being read, as far as that can be known."""

    def __init__(self) -> None:
        self.values: Values = {}

    def get(self, key: Any, indices: tuple[Formula, ...], name: str) -> Formula | Unknown:
        return self.values.get((key, indices), Unknown(f"the data in {name}"))

    def store(self, key: Any, indices: tuple[Formula, ...], value: Formula | Unknown) -> None:
        self.values[key, indices] = value

    def forget(self, keys: Iterable[Any], cause: str) -> None:
        changed = set(keys)
        self.values |= {each: Unknown(cause) for each in self.values if each[0] in changed}

    def forget_changes(self, before: Values, cause: str) -> None:
        """After code that may have run any number of times."""
        changed = [each for each, value in self.values.items() if value is not before.get(each)]
        self.values |= dict.fromkeys(changed, Unknown(cause))

    def join(self, condition: Formula | Unknown, taken: Values) -> None:
        """After a branch: ``taken`` holds where the condition does, and our values elsewhere."""
        for each in {*taken, *self.values}:
            unset = Unknown("a variable that only one branch sets")
            parts = taken.get(each, unset), condition, self.values.get(each, unset)
            if parts[0] is not parts[2]:
                unknown = next((part for part in parts if isinstance(part, Unknown)), None)
                self.values[each] = unknown or "({} if {} else {})".format(*parts)
