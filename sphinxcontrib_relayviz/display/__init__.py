"""``show()``, and the places that it draws in: a sphinx-gallery page, a notebook, a terminal."""
