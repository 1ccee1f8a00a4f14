"""One operator of our own, for each node of a saved program that torch cannot or must not run.

A custom operator is only known where its library is imported. Ours takes the same tensors and a
description of the node, and gives tensors of the saved types, so torch can decompose around it.
"""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from ....private.torch_export import dtype_of
from .description import FOREIGN_OPERATOR

_PLAIN = (
    "as_int",
    "as_ints",
    "as_float",
    "as_floats",
    "as_bool",
    "as_bools",
    "as_string",
    "as_strings",
)


def as_foreign(node: Any, graph: Any) -> None:
    """Turn a node of the JSON into a call of our operator."""
    _register()
    types, name = graph["tensor_values"], node["target"]
    operands, roles, attrs = [], [], {}
    for position, each in enumerate(node["inputs"]):
        ((kind, value),) = each["arg"].items()
        tensors = list(_tensors(each["arg"]))
        operands += tensors
        roles += [each["name"] if len(tensors) == 1 else ""] * len(tensors)
        if kind in _PLAIN:
            attrs[each["name"] or str(position)] = value
        elif kind == "as_operator":  # A wrapper, such as the one around an operator that mutates.
            name = value
    results = list(_tensors(node["outputs"]))
    # A symbolic size is taken from an operand that has it.
    places = {
        size["as_expr"]["expr_str"]: [at, axis]
        for at, operand in enumerate(operands)
        for axis, size in enumerate(types[operand["name"]]["sizes"])
        if "as_expr" in size
    }

    def size_of(size: Any) -> Any:
        return size["as_int"] if "as_int" in size else places.get(size["as_expr"]["expr_str"])

    made = (types[each["name"]] for each in results)
    record = {
        "op": ".".join(name.removeprefix("torch.ops.").split(".")[:2]),
        "roles": roles,
        "attrs": attrs,
        "results": [[each["dtype"], list(map(size_of, each["sizes"]))] for each in made],
    }
    node.update(
        target=f"torch.ops.{FOREIGN_OPERATOR}.default",
        inputs=[
            {"name": "operands", "arg": {"as_tensors": operands}, "kind": 1},
            {"name": "record", "arg": {"as_string": json.dumps(record)}, "kind": 1},
        ],
        outputs=[{"as_tensors": results}],
        name=None,
    )


def _tensors(argument: Any) -> Iterator[Any]:
    """The tensors in an argument or a list of them, however they are nested."""
    if isinstance(argument, list):
        for each in argument:
            yield from _tensors(each)
    elif isinstance(argument, dict) and argument.keys() == {"name"}:
        yield argument
    elif isinstance(argument, dict) and "as_graph" not in argument:
        yield from _tensors(list(argument.values()))


@cache
def _register() -> None:
    import torch

    name = FOREIGN_OPERATOR.replace(".", "::")
    torch.library.define(name, "(Tensor[] operands, str record) -> Tensor[]")

    def results(operands: list[Any], record: str) -> list[Any]:
        def size(saved: Any) -> Any:
            if saved is None:
                return torch.library.get_ctx().new_dynamic_size()
            return saved if isinstance(saved, int) else operands[saved[0]].shape[saved[1]]

        types = json.loads(record)["results"]
        return [
            torch.empty(list(map(size, sizes)), dtype=dtype_of(dtype)) for dtype, sizes in types
        ]

    torch.library.register_fake(name, results)
