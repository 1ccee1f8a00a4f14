import subprocess

import pytest
import tvm
from tvm import relay, te

from sphinxcontrib_relayviz.errors import RelayvizError
from sphinxcontrib_relayviz.graph import Graph, Node
from sphinxcontrib_relayviz.readers import is_drawable, read, register_reader
from sphinxcontrib_relayviz.readers.series import read_series, resolve_passes
from tests.environments import NO_TVM, RELAY
from tests.readers.cases import named

X = relay.var("x", shape=(2,))
A = te.placeholder((2,), name="A")
B = te.compute((2,), lambda i: A[i] + 1, name="B")
GRAPH = Graph("vendor", (Node("input", name="x"),))


@pytest.mark.parametrize("python", [RELAY, NO_TVM])
def test_tvm_is_not_imported(python):
    code = (
        "import sys; from sphinxcontrib_relayviz import readers, graph;"
        "from sphinxcontrib_relayviz.readers import series;"
        "import sphinxcontrib_relayviz.readers.files.load;"
        "assert not any(map(readers.is_drawable, [1, [], (1, {}), [1, 2], 'text']));"
        "empty = graph.Graph('vendor', ());"
        "assert series.read_series(empty, compare=empty)[1].unchanged;"
        "assert 'tvm' not in sys.modules"
    )
    subprocess.run([python, "-c", code], check=True)


def test_each_value_goes_to_its_reader():
    module, kernel = tvm.IRModule.from_expr(X), te.create_prim_func([A, B])
    values = {
        "relay": [X, module, module["main"], (module, {}), (module, None), relay.split(X, 2)],
        "te": [B, [A, B], te.create_schedule(B.op)],
        "tir": [kernel, tvm.IRModule({"main": kernel}), tvm.tir.Schedule(kernel)],
        "vendor": [GRAPH],
    }
    for ir, drawable in values.items():
        assert all(map(is_drawable, drawable))
        assert {read(value).ir for value in drawable} == {ir}


@pytest.mark.parametrize("value", [None, 1, "x", {}, (), (X, 1), tvm.IRModule(), relay, relay.Var])
def test_other_values_are_refused(value):
    assert not is_drawable(value)
    with pytest.raises(RelayvizError, match=r"cannot draw|no functions"):
        read(value)


def vendor_model(result):
    class Model:
        pass

    register_reader(Model, lambda model: result)
    return type("Derived", (Model,), {})()


def test_a_registered_reader_returns_a_graph_or_a_program():
    assert is_drawable(vendor_model(GRAPH)) and read(vendor_model(GRAPH)) is GRAPH
    model = vendor_model((tvm.IRModule.from_expr(relay.exp(X)), {"x": None}))
    assert named(read(model), "weight") == {"x"}
    assert len(read_series(model, passes=resolve_passes("FuseOps", {}, model))) == 2


def test_faults_in_a_registered_reader():
    with pytest.raises(RelayvizError, match="registered for Derived returned NoneType"):
        read(vendor_model(None))
    with pytest.raises(RelayvizError, match="an input of node 0 refers to 3"):
        read(vendor_model(Graph("vendor", (Node("op", inputs=(3,)),))))
    with pytest.raises(TypeError, match="takes a class"):
        register_reader(read, Graph)
