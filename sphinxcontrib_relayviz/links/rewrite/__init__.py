"""Turns self-links into cross-references, verifies the result, and writes it."""
