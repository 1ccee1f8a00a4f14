"""Builds spellings in Relay and in Relax, runs them on TVM, and fuses and lowers them."""

import ast

import tvm

from tests.operators.spellings import SHAPE, SHAPES

#: With no optimisation, which would take most of the time.
TARGET = tvm.target.Target({"kind": "llvm", "opt-level": 0})
_SIGNS = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.Pow: "power",
}


class _Dialect:
    def __init__(self, texts):
        self.texts = texts

    def parameters(self):
        return {name: self.variable(name, shape) for name, shape in SHAPES.items()}

    def value(self, text, parameters):
        """Equal parts of the text are one value, as they would be in a model's code."""
        known = dict(parameters)

        def build(node):
            if (key := ast.unparse(node)) not in known:
                known[key] = self._build(node, build)
            return known[key]

        return build(ast.parse(text, mode="eval").body)

    def _build(self, node, build):
        match node:
            case ast.Constant(number):
                return self.ir.const(number, "float32")
            case ast.UnaryOp(_, operand):
                return self.call("negative", build(operand))
            case ast.BinOp(left, sign, right):
                return self.call(_SIGNS[type(sign)], build(left), build(right))
            case ast.Compare(left, _, [right]):
                return self.call("greater", build(left), build(right))
            case ast.Call(ast.Name("clip"), [x, low, high]):
                return self.call("clip", build(x), low.value, high.value)
            case ast.Call(ast.Name("swap"), [x]):
                return self.call(self.transpose, build(x), [0, 1, 3, 2])
            case ast.Call(ast.Name("group" | "ungroup" as name), [x]):
                return self.call("reshape", build(x), (2, 2, 32) if name == "group" else SHAPE)
            case ast.Call(ast.Name(name), [x, ast.List() as axes]):
                return self.call(name, build(x), ast.literal_eval(axes), keepdims=True)
            case ast.Call(ast.Name(name), operands):
                return self.call(name, *map(build, operands))

    def call(self, name, *operands, **attributes):
        home = self.ir.op.nn if name == "relu" else self.ir.op
        return getattr(home, name)(*operands, **attributes)


class Relay(_Dialect):
    transpose = "transpose"

    def __init__(self, texts):
        from tvm import relay

        super().__init__(texts)
        self.ir = relay

    def variable(self, name, shape):
        return self.ir.var(name, shape=shape)

    def run(self, values):
        relay, parameters = self.ir, self.parameters()
        results = relay.Tuple([self.value(text, parameters) for text in self.texts])
        module = tvm.IRModule.from_expr(relay.Function(list(parameters.values()), results))
        # With no fusion, the spellings share their kernels, and few are compiled.
        with tvm.transform.PassContext(opt_level=0):
            run = relay.create_executor("graph", module, target=TARGET).evaluate()
            return [each.numpy() for each in run(**values)]

    def forms(self):
        """Modules with a function `f0`, `f1`, ... for each text."""
        relay, module = self.ir, tvm.IRModule()
        for index, text in enumerate(self.texts):
            parameters = self.parameters()
            result = self.value(text, parameters)
            module[f"f{index}"] = relay.Function(list(parameters.values()), result)
        yield "written out", (module := relay.transform.InferType()(module))
        yield "fused", relay.transform.FuseOps(2)(module)


class Relax(_Dialect):
    transpose = "permute_dims"

    def __init__(self, texts):
        from tvm import relax

        super().__init__(texts)
        self.ir = relax

    def variable(self, name, shape):
        kind = getattr(self.ir, "TensorStructInfo", None) or self.ir.TensorType
        return self.ir.Var(name, kind(shape, "float32"))

    def call(self, name, *operands, **attributes):
        return self.builder.emit(super().call(name, *operands, **attributes))

    def _module(self, functions):
        self.builder = builder = self.ir.BlockBuilder()
        for name, texts in functions.items():
            parameters = self.parameters()
            with builder.function(name, list(parameters.values())):
                with builder.dataflow():
                    results = [self.value(text, parameters) for text in texts]
                    result = builder.emit_output(results if name == "main" else results[0])
                builder.emit_func_output(result)
        return builder.get()

    def run(self, values):
        executable = self.ir.build(self._module({"main": self.texts}), TARGET)
        tensor = getattr(tvm.runtime, "tensor", None) or tvm.nd.array
        run = self.ir.VirtualMachine(executable, tvm.cpu())["main"]
        return [each.numpy() for each in run(*map(tensor, values.values()))]

    def forms(self):
        passes = self.ir.transform
        module = self._module({f"f{index}": [text] for index, text in enumerate(self.texts)})
        yield "written out", module
        yield "lowered", (module := passes.LegalizeOps()(module))
        yield "fused", (module := passes.FuseOps()(passes.AnnotateTIROpPattern()(module)))
        yield "fused and lowered", passes.FuseTIR()(module)
