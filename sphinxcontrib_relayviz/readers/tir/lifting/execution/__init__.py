"""Follows assignments in order, and keeps a formula for the elements of each buffer."""
