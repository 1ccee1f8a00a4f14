"""Runs a kernel on the CPU, and records each load and store with the loops' values at the time.

It shares nothing with the views. The kernel's printed script gets a call before each access, and
TVM compiles that, so predicates, branches and the arithmetic of indices are TVM's own.
"""

import ast

import numpy as np
import tvm

from tests.readers.tir.tir_programs import T

_LOOPS = {"range", "serial", "grid", "parallel", "unroll", "vectorized", "thread_binding"}
_records = []


def _record(*numbers):
    _records.append(numbers)
    return 0


(getattr(tvm, "register_global_func", None) or tvm.register_func)("tests.record", _record)


def _called(node):
    return getattr(node.func, "attr", getattr(node.func, "id", "")) if hasattr(node, "func") else ""


class _Recorder(ast.NodeTransformer):
    def __init__(self):
        #: Each enclosing loop's variable, and its name in options.
        self.loops = []
        #: For each access: its buffer, its use, and the names of its loops.
        self.sites = []

    def visit_For(self, node):
        assert _called(node.iter) in _LOOPS
        variables = [each.id for each in getattr(node.target, "elts", [node.target])]
        tag = next((e.value.value for e in node.iter.keywords if e.arg == "thread"), None)
        same = [variable for variable, name in self.loops if name == tag]
        outer = self.loops
        self.loops = [*outer, *((each, tag or each) for each in variables)]
        self.generic_visit(node)
        self.loops = outer
        if _called(node.iter) != "grid":
            node.iter = ast.Call(ast.Name("range"), node.iter.args, [])
        if same:  # A thread has one value of its index, however often that is bound.
            test = ast.parse(f"{variables[0]} == {same[0]}", mode="eval").body
            node.body = [ast.If(test, node.body, [])]
        return node

    def visit_Assign(self, node):
        if not isinstance(node.targets[0], ast.Subscript):
            return node
        return [*self._reads(node.value), self._record(node.targets[0], "write"), node]

    def _reads(self, node):
        if isinstance(node, ast.Subscript):
            return [self._record(node, "read")]
        if _called(node) == "if_then_else":
            test, taken, other = node.args
            return [ast.If(test, self._reads(taken), self._reads(other))]
        return [each for child in ast.iter_child_nodes(node) for each in self._reads(child)]

    def _record(self, access, use):
        self.sites.append((access.value.id, use, [name for _, name in self.loops]))
        indices = [ast.unparse(each) for each in getattr(access.slice, "elts", [access.slice])]
        numbers = ", ".join([str(len(self.sites) - 1), *(v for v, _ in self.loops), *indices])
        return ast.parse(f'T.call_packed("tests.record", {numbers})').body[0]


def accesses_in_a_run(function, shapes):
    """Each access as its buffer's printed name, its use, its index, and its loops' values."""
    recorder = _Recorder()
    tree = ast.fix_missing_locations(recorder.visit(ast.parse(function.script())))
    recording = tvm.script.from_source(ast.unparse(tree), {"T": T})
    built = tvm.build(recording.with_attr("global_symbol", "main"), target="llvm")
    tensor = getattr(tvm.runtime, "tensor", None) or tvm.nd.array
    _records.clear()
    built(*(tensor(np.zeros(each, "float32")) for each in shapes))
    for site, *numbers in _records:
        buffer, use, loops = recorder.sites[site]
        yield buffer, use, tuple(numbers[len(loops) :]), dict(zip(loops, numbers, strict=False))
