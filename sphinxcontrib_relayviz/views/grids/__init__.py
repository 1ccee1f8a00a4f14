"""Turns the formulas of ``indexing.py`` into grids of cells, with no geometry."""
