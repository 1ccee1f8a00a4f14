"""What finders read a program with: its tensors, their axes, and the blocks that hold them."""
