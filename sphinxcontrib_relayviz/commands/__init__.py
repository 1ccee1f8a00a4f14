"""`relayviz render` and `relayviz cache prune`."""
