"""From a graph to what a picture of it should hold. Nothing here lays out or draws."""
