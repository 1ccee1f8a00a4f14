"""Pictures as DOT, which Graphviz also turns into PDF and PNG."""
