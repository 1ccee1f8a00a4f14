"""Tells what loops compute: the graph operators that they amount to, and their multiply-adds.

`assignments` copies the stores out of TVM as `terms`. `lifter` turns them into a graph of
`values`, helped by `moves` and `counting`. `idioms` names its parts, and `operators` lists them.
"""
