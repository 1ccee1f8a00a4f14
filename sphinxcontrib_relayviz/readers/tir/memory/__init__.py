"""The buffers of a TIR function, and what its statements read and write."""
