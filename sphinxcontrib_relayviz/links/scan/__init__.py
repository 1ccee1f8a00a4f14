"""Finds where links and labels are written in a project's files."""
