"""From a scene to DOT, to a layout, and on to SVG, PDF, PNG or text."""
