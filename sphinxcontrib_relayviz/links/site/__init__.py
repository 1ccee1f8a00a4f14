"""The project as Sphinx reads and publishes it: its pages, objects and URLs."""
