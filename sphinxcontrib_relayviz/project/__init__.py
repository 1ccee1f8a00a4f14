"""Reads a Sphinx project in a sandbox, for the link commands and for pruning the cache."""
