"""A whole drawing as one file, which cannot open a block or a tab."""
