"""A TIR function or a TE schedule as a nest of loops."""
