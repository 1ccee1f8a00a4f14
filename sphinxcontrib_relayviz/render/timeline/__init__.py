"""A timeline of memory as a chart: in SVG, and in plain text."""
