"""Writes a program in Relay or in Relax, whichever this TVM has, and runs, fuses and lowers it."""

import zlib
from math import prod

import numpy as np
import tvm

HAS_RELAY = tvm.__version__.startswith("0.19")
if HAS_RELAY:
    from tvm import relay
else:
    from tvm import relax


def array(name, *shape):
    """The seeded values of an input or a weight. Programs and references both go by its name."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    return (rng.standard_normal(shape) * 0.6).astype("float32")


class Value:
    """An expression with NumPy's operators, and a method for each other operator that is needed."""

    def __init__(self, program, expr):
        self.program, self.expr = program, expr
        if HAS_RELAY:
            sizes = relay.transform.InferTypeLocal(expr).shape
        else:
            self.expr = program.builder.emit(expr) if isinstance(expr, relax.Call) else expr
            sizes = self.expr.ty.shape
        self.shape = tuple(map(int, sizes))

    def call(self, name, *operands, **attrs):
        root = relay if HAS_RELAY else relax.op
        function = getattr(root.nn, name, None) or getattr(root, name)
        operands = (each.expr if isinstance(each, Value) else each for each in operands)
        return Value(self.program, function(self.expr, *operands, **attrs))

    def _binary(self, name, other):
        return self.call(name, other if isinstance(other, Value) else self.program.number(other))

    def __add__(self, other):
        return self._binary("add", other)

    def __sub__(self, other):
        return self._binary("subtract", other)

    def __rsub__(self, other):
        return self.program.number(other) - self

    def __mul__(self, other):
        return self._binary("multiply", other)

    def __truediv__(self, other):
        return self._binary("divide", other)

    def __neg__(self):
        return self.call("negative")

    def __matmul__(self, other):
        if not HAS_RELAY:
            return self.call("matmul", other)
        a, b = (each.reshape(prod(each.shape[:-2]), *each.shape[-2:]) for each in (self, other))
        product = a.call("batch_matmul", b, transpose_b=False)
        return product.reshape(*self.shape[:-1], other.shape[-1])

    def reshape(self, *shape):
        return self.call("reshape", shape)

    def permute(self, *axes):
        return self.call("transpose" if HAS_RELAY else "permute_dims", axes)

    def slice(self, start, stop, step=1, axis=-1):
        ranges = {"begin": [start], "end": [stop], "strides": [step]}
        return self.call("strided_slice", axes=[axis % len(self.shape)], **ranges)

    def split(self, number):
        root = relay if HAS_RELAY else relax.op
        pieces = root.split(self.expr, number, len(self.shape) - 1)
        if HAS_RELAY:
            return [Value(self.program, each) for each in pieces]
        pieces, emit = self.program.builder.emit(pieces), self.program.builder.emit
        return [Value(self.program, emit(pieces[at])) for at in range(number)]

    def join(self, *others, axis=-1, stack=False):
        root = relay if HAS_RELAY else relax.op
        function = root.stack if stack else root.concatenate if HAS_RELAY else root.concat
        return Value(self.program, function([each.expr for each in (self, *others)], axis))

    def einsum(self, equation, other):
        root = relay if HAS_RELAY else relax.op
        return Value(self.program, root.einsum([self.expr, other.expr], equation))

    def clip(self, low, high):
        return self.call("clip", float(low), float(high))

    def linear(self, name, width):
        """The weight has the shape (width, features)."""
        weight = self.program.weight(name, width, self.shape[-1])
        if not HAS_RELAY:
            return self @ weight.permute(1, 0)
        rows = self.reshape(prod(self.shape[:-1]), self.shape[-1])
        return rows.call("dense", weight).reshape(*self.shape[:-1], width)

    def conv(self, name, channels, window=1, **attrs):
        given = self.shape[1] // attrs.get("groups", 1)
        weight = self.program.weight(name, channels, given, window, window)
        return self.call("conv2d", weight, **attrs)


class Program:
    """``write`` is given this, and returns the program's result."""

    def __init__(self, write):
        self.params, self.values, self.weights = {}, {}, []
        if HAS_RELAY:
            result = write(self).expr
            function = relay.Function(list(self.params.values()), result)
            self.module = relay.transform.InferType()(tvm.IRModule.from_expr(function))
            return
        self.builder = builder = relax.BlockBuilder()
        with builder.function("main"):
            with builder.dataflow():
                result = builder.emit_output(write(self).expr)
            builder.emit_func_output(result, list(self.params.values()))
        self.module = builder.get()

    def input(self, name, *shape):
        if name not in self.params:
            self.values[name] = array(name, *shape)
            self.params[name] = (
                relay.var(name, shape=shape)
                if HAS_RELAY
                else relax.Var(name, relax.TensorType(shape, "float32"))
            )
        return Value(self, self.params[name])

    def weight(self, name, *shape):
        self.weights.append(name)
        return self.input(name, *shape)

    def number(self, value):
        return Value(self, (relay if HAS_RELAY else relax).const(float(value), "float32"))

    def forms(self):
        """The module as it is written, and after each way of fusing and lowering it."""
        yield "written", self.module
        if HAS_RELAY:
            yield "fused", relay.transform.InferType()(relay.transform.FuseOps(2)(self.module))
            return
        passes = relax.transform
        yield "lowered", (lowered := passes.LegalizeOps()(self.module))
        yield "fused", (fused := passes.FuseOps()(passes.AnnotateTIROpPattern()(lowered)))
        yield "fused and lowered", passes.FuseTIR()(fused)


def run(programs):
    """The result of each, from TVM. They are built as one module, which shares their kernels."""
    target = tvm.target.Target({"kind": "llvm", "opt-level": 0, "keys": ["generic"]})
    if not HAS_RELAY:
        functions = {
            f"f{n}": each.module["main"].with_attr("global_symbol", f"f{n}")
            for n, each in enumerate(programs)
        }
        machine = relax.VirtualMachine(tvm.compile(tvm.IRModule(functions), target), tvm.cpu())
        return [
            machine[name](*map(tvm.runtime.tensor, each.values.values())).numpy()
            for name, each in zip(functions, programs, strict=True)
        ]
    bodies = relay.Tuple([each.module["main"].body for each in programs])
    params = [param for each in programs for param in each.module["main"].params]
    module = tvm.IRModule.from_expr(relay.Function(params, bodies))
    with tvm.transform.PassContext(
        opt_level=0, config={"tir.disable_vectorize": True}, disabled_pass=["tir.UnrollLoop"]
    ):
        function = relay.create_executor("graph", module, tvm.cpu(), target).evaluate()
    results = function(*(value for each in programs for value in each.values.values()))
    return [each.numpy() for each in results]
