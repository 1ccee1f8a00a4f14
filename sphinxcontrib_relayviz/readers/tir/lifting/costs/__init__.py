"""Counts the multiply-adds of assignments, whether or not they amount to an operator."""
