"""Loads programs that do not come as TVM's objects."""
