"""Pictures as listings."""
