"""Run a file of cases in the interpreter of each TVM, where there may be no pytest."""

import importlib
import os
import re
import subprocess
import sys
import tempfile
import traceback
from contextlib import contextmanager

from tests import environments


def check(environment, module):
    """Run the module's `case_` functions, all in one process, and report each that fails."""
    with tempfile.TemporaryDirectory() as folder:
        command = [environments.python(environment), "-m", __name__, f"tests.readers.{module}"]
        variables = {**os.environ, "PYTHONPATH": str(environments.ROOT)}
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@contextmanager
def raises(error_class, pattern):
    try:
        yield
    except error_class as error:
        assert re.search(pattern, str(error)), str(error)
        assert "Traceback" not in str(error) and "\n" not in str(error), str(error)
    else:
        raise AssertionError(f"no {error_class.__name__} was raised")


def only(graph, **fields):
    """The one node with these fields."""
    (found,) = (n for n in graph.nodes if all(getattr(n, k) == v for k, v in fields.items()))
    return found


def operands(graph, node):
    return [graph.nodes[index] for index in node.inputs]


def operators(graph):
    return [node.op for node in graph.nodes if node.kind == "op"]


def named(graph, kind):
    return {node.name for node in graph.nodes if node.kind == kind}


def _run(module):
    found = vars(importlib.import_module(module))
    cases = [case for name, case in found.items() if name.startswith("case_")]
    failures = [] if cases else [f"{module} has no cases"]
    for case in cases:
        try:
            case()
        except Exception:
            failures.append(traceback.format_exc())
    return "\n".join(failures) or None


if __name__ == "__main__":
    sys.exit(_run(sys.argv[1]))
