"""What a program costs: parameters, multiply-adds and memory, from its graph alone."""
