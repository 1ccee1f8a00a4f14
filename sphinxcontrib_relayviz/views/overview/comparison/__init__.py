"""Compares the units of a repeat: which are equal, how the others differ, and what they share."""
