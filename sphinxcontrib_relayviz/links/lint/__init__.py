"""Reports dead links and mistyped cross-references."""
