"""Lowered Relax, written call by call."""

from functools import cache

import tvm
from tvm import relax

try:
    from tvm.script import tirx as T
except ImportError:
    from tvm.script import tir as T

TENSOR = getattr(relax, "TensorStructInfo", None) or relax.TensorType
NOTHING = (getattr(relax, "TupleStructInfo", None) or tvm.ir.TupleType)([])
register = getattr(tvm, "register_global_func", None) or tvm.register_func


#: Each kernel's parameters and the body of its loop. Position does not tell what is written.
KERNELS = {
    "double": ("AB", "B[i] = A[i] * T.float32(2)"),
    "total": ("ABC", "C[i] = A[i] + B[i]"),
    "both": ("CDAB", "C[i] = A[i] * T.float32(2); D[i] = B[i] * T.float32(3)"),
    "accumulate": ("AB", "B[i] = B[i] + A[i]"),
}


@cache
def _kernel(name, size):
    params, body = KERNELS[name]
    buffer = f'T.Buffer(({size},), "float32", offset_factor=1)'
    text = f"""
@T.prim_func(private=True)
def kernel({", ".join(f"{each}: {buffer}" for each in params)}):
    for i in range({size}):
        {body}
"""
    return tvm.script.from_source(text, {"T": T})


class Lowered:
    """A module with kernels on vectors of 4 and of 8, such as `double4` and `total8`."""

    def __init__(self):
        self.builder = relax.BlockBuilder()
        self.kernels = {
            f"{name}{size}": self.builder.add_func(_kernel(name, size), f"{name}{size}")
            for name in KERNELS
            for size in (4, 8)
        }

    def function(self, name, body, names="xy", **options):
        params = [
            relax.Var(each, TENSOR((), "bool") if each == "c" else TENSOR((8,), "float32"))
            for each in names
        ]
        with self.builder.function(name, params, pure=False, **options):
            return self.builder.emit_func_output(body(*params))

    def module(self):
        return self.builder.get()

    def emit(self, expr):
        return self.builder.emit(expr)

    def empty(self, size=8):
        return self.emit(relax.op.builtin.alloc_tensor(relax.ShapeExpr([size]), "float32", 0))

    def half(self, tensor, which):
        return self.emit(relax.op.memory.view(tensor, (4,), relative_byte_offset=16 * which))

    def call(self, kernel, *operands):
        return self.emit(relax.Call(self.kernels[kernel], operands))

    def packed(self, name, *operands):
        return self.emit(relax.Call(relax.ExternFunc(name), operands, None, [NOTHING]))

    def branch(self, flag, then, otherwise):
        def block(body):
            self.builder._begin_binding_block()
            body()
            return relax.SeqExpr([self.builder._end_block()], relax.Tuple([]))

        return self.emit(relax.If(flag, block(then), block(otherwise)))
