"""Relay's and Relax's dataflow patterns: drawn by themselves, or matched in a program."""
