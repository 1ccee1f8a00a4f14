"""Scopes from importers' spans, through the passes that drop spans."""

import tvm
from tvm import relax

from sphinxcontrib_relayviz.readers.series import read_series, resolve_passes
from tests.readers.relax.relax_cases import relax_type, tensor

SQUARE = (4, 4)


def imported():
    """Three equal layers, which fusion makes one function of, and a head."""
    x, bindings = tensor("x", *SQUARE), []
    weights = [tensor(f"w{layer}", *SQUARE) for layer in range(3)]

    def bind(path, value):
        span = tvm.ir.Span(tvm.ir.SourceName(path), 0, 0, 0, 0)
        variable = relax.DataflowVar("lv", relax_type(SQUARE), span)
        if variable.span is None:  # Up to TVM 0.25.
            variable = relax.DataflowVar(path, relax_type(SQUARE))
        bindings.append(relax.VarBinding(variable, value))
        return variable

    value = x
    for layer, weight in enumerate(weights):
        value = bind(f"/layers.{layer}/fc/MatMul", relax.op.matmul(value, weight))
        value = bind(f"/layers.{layer}/act/Relu", relax.op.nn.relu(value))
    value = bind("/head/Softmax", relax.op.nn.softmax(value))
    bindings.append(relax.VarBinding(result := tensor("result", *SQUARE), value))
    body = relax.SeqExpr([relax.DataflowBlock(bindings)], result)
    function = relax.Function([x, *weights], body, relax_type(SQUARE))
    module = tvm.IRModule({"main": function.with_attr("global_symbol", "main")})
    return relax.transform.Normalize()(module)


def case_scopes_survive_fusion():
    module = imported()
    passes = resolve_passes("LegalizeOps, AnnotateTIROpPattern, FuseOps, FuseTIR", {}, module)
    series = read_series(module, passes=passes)
    scopes = [
        [
            ".".join(n.scope)
            for n in step.graph.nodes
            if n.function == 0 and n.kind in ("op", "call")
        ]
        for step in series
    ]
    each = [f"layers.{layer}.{part}" for layer in range(3) for part in ("fc", "act")]
    assert scopes[:3] == [[*each, "head"]] * 3, scopes
    assert scopes[3:] == [[*each[::2], "head"]] * 2
    # The one body of the three fused layers belongs to none of them.
    assert not any(node.scope for node in series[3].graph.nodes if node.function != 0)
