"""The layout process: Graphviz holds the GIL and cannot be interrupted, so it runs apart.

A request is a line of JSON. An answer is a line with a status and a length, then that many bytes.
This file is run by its path, and imports nothing of ours.
"""

import json
import os
import signal
import sys
import tempfile
import warnings


def serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    # Graphviz gives its causes on descriptor 2 only.
    with tempfile.TemporaryFile() as complaints:
        os.dup2(complaints.fileno(), 1)
        os.dup2(complaints.fileno(), 2)
        warnings.simplefilter("ignore")
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        _die_with_parent()
        from pygraphviz import AGraph

        for line in sys.stdin.buffer:
            source, format, seconds = json.loads(line)
            complaints.seek(0)
            complaints.truncate()
            _alarm(int(seconds) + 2)
            try:
                graph = AGraph(string=source)
                program = graph.graph_attr.get("layout") or "dot"
                status, data = b"ok", graph.draw(format=format, prog=program)
                graph.close()
            except Exception as error:
                status, data = b"failed", str(error).encode()
            _alarm(0)
            complaints.seek(0)
            if b"Error:" in (said := complaints.read()):
                status, data = b"failed", said[said.index(b"Error:") :]
            answers.write(b"%b %d\n%b" % (status, len(data), data))
            answers.flush()


def _alarm(seconds: int) -> None:
    """Ends a layout that runs on after the build that asked for it was killed."""
    if hasattr(signal, "alarm"):
        signal.alarm(seconds)


def _die_with_parent() -> None:
    if sys.platform == "linux":
        import ctypes

        set_parent_death_signal = 1
        ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)


if __name__ == "__main__":
    serve()
    os._exit(0)
