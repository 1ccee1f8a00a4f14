"""Reads Relay, which TVM had up to 0.19."""
