"""Collapses a view graph into blocks and repeats that fit a page."""
