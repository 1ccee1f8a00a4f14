"""Why TVM does not import a node, in the words that its card's details give."""

from collections.abc import Mapping, Sequence

from ...graph import Node, Value
from ..common.faults import TypeFault, cause
from ..common.redaction import redacted
from .sizes import written
from .symbols import Size

NO_CONVERTER = "its importer has no converter for this operator"
#: TVM's messages can hold a whole expression, and each card keeps its own.
_LONGEST = 240


class NotImported(Exception):
    """Its message is the reason, as it is."""


def no_type_for(name: str) -> NotImported:
    return NotImported(f"it has no type for {name}")


def reason_for(error: Exception) -> str:
    if isinstance(error, NotImported):
        return str(error)
    # It is published with the card, and the reader needs it: it tells what TVM lacks.
    said = redacted(error.reason if isinstance(error, TypeFault) else cause(error))
    if isinstance(error, LookupError):  # Its message is only the key.
        said = f"{type(error).__name__}: {said}"
    return f"its converter fails: {said if len(said) <= _LONGEST else said[:_LONGEST] + ' …'}"


def unimported_card(
    op: str, attrs: Mapping[str, Value], defaults: Sequence[str], roles: Sequence[str], reason: str
) -> Node:
    """The node that stands for a call that TVM does not import. Its inputs are filled in later."""
    return Node(
        "op",
        op=op,
        attrs=attrs,
        defaults=tuple(defaults),
        roles=tuple(roles) if any(roles) else (),
        not_imported=reason,
    )


def check_shape(made: Sequence[Size | None] | None, expected: Sequence[Size | None] | None) -> None:
    """Raise if TVM's converter gave a result that the operator's definition rules out."""
    if made is None or expected is None:
        return
    if len(made) != len(expected):
        # Relay's converters often give a vector of one element for a scalar.
        differs = (*made, *expected) != (1,)
    else:
        pairs = zip(made, expected, strict=True)
        differs = any(isinstance(a, int) and isinstance(b, int) and a != b for a, b in pairs)
    if differs:
        ours, theirs = (
            written([size if isinstance(size, int) else "?" for size in each])
            for each in (made, expected)
        )
        raise NotImported(f"its converter gives {ours}, where the model has {theirs}")
