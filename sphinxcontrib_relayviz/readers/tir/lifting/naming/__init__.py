"""Finds the graph operators that a formula amounts to, by its indices."""
