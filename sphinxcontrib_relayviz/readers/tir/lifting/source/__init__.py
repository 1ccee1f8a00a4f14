"""Copies a function's stores out of TVM, each with the loops and conditions around it."""
