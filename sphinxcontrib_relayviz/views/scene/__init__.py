"""Scenes: the cards, edges and frames of one picture, with no geometry."""
