"""Tells the model's main path from what only serves it: weights, masks, shapes and reshapes."""
