"""``:view: memory``: the lifetimes of a function's tensors in rows, with no geometry."""
