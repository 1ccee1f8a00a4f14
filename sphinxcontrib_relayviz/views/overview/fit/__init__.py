"""Chooses which blocks stand open so that the picture fits a page, and composes the scenes."""
