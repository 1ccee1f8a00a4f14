"""Cases: tests that run in the interpreter of each TVM, where there may be no pytest.

A file of cases has functions named `case_...`. Each environment has one process for all of them.
"""

import ast
import atexit
import importlib
import json
import os
import re
import subprocess
import sys
import tempfile
import traceback
from contextlib import contextmanager

from tests import environments

_processes = {}


def tests(module, names=environments.EVERY_TVM):
    """A test with a parameter for each case of a module and each named environment.

    After `test_tir = cases.tests("readers.tir.tir_cases")`, `pytest -k "matmul and relax"` selects.
    """
    import pytest

    @pytest.mark.parametrize("case", _case_names(module))
    @pytest.mark.parametrize("environment", names)
    def test(environment, case):
        if failure := _ask(environment, module, case):
            pytest.fail(failure, pytrace=False)

    return test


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


def _case_names(module):
    source = (environments.ROOT / "tests" / f"{module.replace('.', '/')}.py").read_text("utf-8")
    names = [each.name for each in ast.parse(source).body if isinstance(each, ast.FunctionDef)]
    found = [name.removeprefix("case_") for name in names if name.startswith("case_")]
    assert found, f"{module} has no cases"
    return found


def _ask(environment, module, case):
    """The case's traceback, or nothing if it passes. A crash fails that case alone."""
    if environment not in _processes:
        _processes[environment] = subprocess.Popen(
            [environments.python(environment), "-m", __name__],
            env={**os.environ, "PYTHONPATH": str(environments.ROOT), "TOPHUB_LOCATION": "NONE"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        atexit.register(_processes[environment].communicate)
    process = _processes[environment]
    print(module, case, file=process.stdin, flush=True)
    if answer := process.stdout.readline():
        return json.loads(answer)
    return f"the interpreter ended with status {_processes.pop(environment).wait()}"


def _serve():
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What a case prints is no answer.
    for request in sys.stdin:
        module, case = request.split()
        failure = ""
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            try:
                getattr(importlib.import_module(f"tests.{module}"), f"case_{case}")()
            except Exception:
                failure = traceback.format_exc()
            os.chdir(environments.ROOT)
        sys.stdout.flush()
        print(json.dumps(failure), file=answers, flush=True)


if __name__ == "__main__":
    _serve()
