"""Record all that a snippet learns from outside, so that the cache knows when its graph is stale.

``files``, ``imports`` and ``environment`` watch Python's own ways to read. Native code passes those
by. On every system, ``arguments`` looks at the paths that the author's code hands to any call, and
on Linux, ``native`` learns of each file that is opened. ``unseen`` notices child processes and the
network, whose inputs cannot be known at all.
"""

from .tracker import Tracker

__all__ = ["Tracker"]
