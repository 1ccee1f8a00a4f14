"""Finds the blocks that follow from modules and wiring: scopes, branches, levels and repeats."""
