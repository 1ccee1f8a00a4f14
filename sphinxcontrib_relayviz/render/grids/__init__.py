"""Draws grids of elements: as SVG, as text, and as data for the script that lights cells."""
