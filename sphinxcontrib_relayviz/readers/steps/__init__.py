"""Makes the steps of a series: runs passes, sees inside pipelines, and generates code."""
