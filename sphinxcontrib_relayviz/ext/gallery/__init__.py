"""Sphinx's side of ``show()`` in a sphinx-gallery."""
