"""Finds which cache entries a project still uses."""
