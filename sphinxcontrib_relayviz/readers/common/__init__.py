"""What the readers share: TVM's objects as plain Python, types, operators and the walk."""
