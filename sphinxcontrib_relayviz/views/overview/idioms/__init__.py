"""Finds the blocks that have a well-known name, such as a layer norm or attention."""
