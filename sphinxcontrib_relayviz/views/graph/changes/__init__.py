"""Compares the view graphs of two steps, and words what changed."""
