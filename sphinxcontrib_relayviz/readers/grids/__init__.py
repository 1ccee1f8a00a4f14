"""Reads layouts, and the elements that a kernel touches, as the formulas of ``indexing.py``."""
