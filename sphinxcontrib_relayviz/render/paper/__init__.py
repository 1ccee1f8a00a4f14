"""A drawing where nothing can be clicked: what of it is shown, and in which order."""
