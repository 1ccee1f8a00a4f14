"""The cache on disk: its entries, their keys, and atomic writes. Knows nothing of what it holds."""
