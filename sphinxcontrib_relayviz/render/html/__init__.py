"""A drawing as HTML, for the viewer."""
