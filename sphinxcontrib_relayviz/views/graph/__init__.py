"""The view graph: the part of a graph that is drawn, folded, compared and cropped."""
