"""Turns links to a project's own published site into cross-references.

Each of `scan`, `site`, `lint`, `rewrite` and `review` imports only those before it.
"""
