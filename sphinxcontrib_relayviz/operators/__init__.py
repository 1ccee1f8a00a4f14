"""What we know of operators, whatever IR they are in: a table of them, and their definitions.

Readers and views both use this package, so it imports the standard library alone.
"""

from .lookup import FAMILIES, bare_name, names_where, operator
from .table import LIFTED_REARRANGEMENTS, Operator

__all__ = ["FAMILIES", "LIFTED_REARRANGEMENTS", "Operator", "bare_name", "names_where", "operator"]
