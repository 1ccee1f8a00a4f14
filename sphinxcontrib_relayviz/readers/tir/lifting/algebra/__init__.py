"""Exact arithmetic on indices, and formulas for one element of a tensor."""
