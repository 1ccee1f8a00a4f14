"""Draw TVM programs in Sphinx. Importing this package imports neither Sphinx nor TVM."""

__version__ = "0.1.0"
