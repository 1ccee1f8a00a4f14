"""docutils' private parts: its tables of roles, and how its reST parser makes its states."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from docutils.parsers.rst import roles
from docutils.parsers.rst.languages import en
from docutils.parsers.rst.states import NestedStateMachine, RSTState


def registered_roles() -> set[str]:
    return {*roles._roles, *roles._role_registry, *en.roles}  # type: ignore[attr-defined]


@contextmanager
def states_on_demand() -> Iterator[None]:
    """Have the reST parser make only the states that it enters. Its doctrees are the same.

    For each list and directive, docutils makes a parser with all 15 of its states, and enters one
    or two. Making the others, and collecting them as garbage, is a third of the time of a page.
    """
    usual, RSTState.nested_sm = RSTState.nested_sm, _FrugalParser
    try:
        yield
    finally:
        RSTState.nested_sm = usual
        drop_spare_parsers()


def drop_spare_parsers() -> None:
    """Drop the parsers that docutils keeps for reuse. Each holds the last page that it read."""
    RSTState.nested_sm_cache.clear()


class _FrugalParser(NestedStateMachine):
    def add_states(self, state_classes: Iterable[type]) -> None:
        self.states = _States(self, state_classes)


class _States(dict[str, Any]):
    """A parser's states by name. Each is made when it is first looked up."""

    def __init__(self, parser: NestedStateMachine, classes: Iterable[type]) -> None:
        self._parser, self._classes = parser, classes

    def __missing__(self, name: str) -> Any:
        parser = self._parser
        kind = {each.__name__: each for each in self._classes}[name]
        state = self[name] = kind(parser, parser.debug)
        # When a parser starts, it prepares the states that it has by then.
        if hasattr(parser, "memo"):
            state.runtime_init()
        return state
