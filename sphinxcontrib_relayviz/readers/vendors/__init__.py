"""All that is particular to one project that builds on TVM, in a module for each."""

from . import tilelang  # noqa: F401  Importing it registers it.
