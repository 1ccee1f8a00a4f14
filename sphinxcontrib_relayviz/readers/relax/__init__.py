"""Reads Relax."""
