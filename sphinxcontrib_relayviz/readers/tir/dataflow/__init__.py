"""A TIR function as pieces of work, joined by the buffers that they write and read."""
