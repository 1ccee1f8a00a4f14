"""Tells what loops compute: the graph operators that they amount to, and their multiply-adds.

1. ``source`` copies the stores out of TVM, as assignments.
2. ``execution`` follows those in order, and keeps a formula for the elements of each buffer. The
   formula is in the buffer's own coordinates, so splits, fuses and caches leave no trace in it.
3. ``naming`` turns each formula into operators. It gives a name only where the indices, their
   bounds and the constants are those of that operator.
4. ``costs`` counts the products among the assignments.

``algebra`` has the indices and formulas, and ``values`` the graph of operators.
"""
