"""TVM's print of the part of a program that a tab draws."""
