"""Finds the vertices that selectors name, and crops a view graph around them."""
