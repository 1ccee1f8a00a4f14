"""The directives that keep their content out of some builds: ``only``, ``ifconfig``, ``todo``."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from docutils import nodes
from sphinx.application import Sphinx


class Condition(NamedTuple):
    directive: str
    expression: str = ""


def conditions_around(node: nodes.Node) -> Iterator[Condition]:
    while (node := node.parent) is not None:
        # By name, since their classes come with extensions that the project may not use.
        if node.tagname in ("only", "ifconfig"):
            yield Condition(node.tagname, node["expr"])
        elif node.tagname == "todo_node":
            yield Condition("todo")


def excluding(app: Sphinx, conditions: Sequence[Condition]) -> Condition | None:
    """The first of the conditions that this build does not meet, or None if it meets them all."""
    return next((each for each in conditions if not _holds(app, each)), None)


def _holds(app: Sphinx, condition: Condition) -> bool:
    try:
        if condition.directive == "only":
            return app.tags.eval_condition(condition.expression)
        if condition.directive == "ifconfig":
            settings = {each.name: each.value for each in app.config}
            return bool(eval(condition.expression, settings | {"builder": app.builder.name}))
    except Exception:
        return True  # Sphinx reports the wrong expression itself.
    return bool(app.config.todo_include_todos)
