"""Takes TIR's expressions and statements apart, and writes them as short text."""
