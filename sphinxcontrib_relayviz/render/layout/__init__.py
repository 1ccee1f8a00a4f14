"""Measures cards, and has Graphviz place them."""
