"""Imports torch's graph node by node. What TVM fails at becomes an opaque call, and we go on."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ....graph import Type, Value
from ....private.tvm_importers import TorchConverters
from ...common.objects import class_name, dimension
from ...relax.inference import is_scalar
from ..reasons import NO_CONVERTER, NotImported, check_shape, no_type_for, reason_for
from ..relax_builder import RelaxBuilder
from .description import described, node_path, operator_name
from .misreadings import check_dtype, check_reading, converter_name
from .sizes import TorchSizes

#: They check what the export assumed of sizes and dtypes, and are no part of the model.
_CHECKS = (
    "aten._assert_scalar",
    "aten._assert_tensor_metadata",
    "aten.sym_constrain_range",
    "aten.sym_constrain_range_for_size",
)
_CHOICE, _ASSERTION = "higher_order.cond", "aten._assert_async"


def needs_order(module: Any) -> bool:
    """Whether it has a choice or an assertion, neither of which a dataflow block can hold."""
    calls = (node for node in module.graph.nodes if node.op == "call_function")
    return any(operator_name(node) in (_CHOICE, _ASSERTION) for node in calls)


def _dtype(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("torch.")


class Walk:
    def __init__(self, builder: RelaxBuilder, sizes: TorchSizes) -> None:
        import torch

        self._torch, self._builder, self._sizes = torch, builder, sizes
        self._converters = TorchConverters(builder.builder)
        self.values = self._converters.values

    def parameter(self, name: str, node: Any) -> Any:
        """Make a variable the value of a placeholder, and return it."""
        builder, example = self._builder, node.meta.get("val")
        if isinstance(example, self._torch.SymInt):
            size = self._sizes.size(example)
            self.values[node] = size if isinstance(size, int) else builder.symbols.expression(size)
            return builder.relax.Var(name, builder.shape_type([size]))
        self.values[node] = builder.relax.Var(name, self._type(example))
        return self.values[node]

    def _type(self, example: Any) -> Any:
        builder, shown = self._builder, self.shown_type(example)
        if shown.kind == "tuple":
            return builder.tuple_type(list(map(self._type, example)))
        if not builder.holds(shown.dtype):
            return builder.opaque_type()
        shape = self._sizes.shape(example) if isinstance(example, self._torch.Tensor) else ()
        return builder.tensor_type(shape, shown.dtype)

    def shown_type(self, example: Any) -> Type:
        """The type of one of torch's example values. A number is a scalar tensor."""
        torch, symbols = self._torch, self._builder.symbols
        if isinstance(example, torch.Tensor):
            dims = map(symbols.dim, self._sizes.shape(example))
            return Type("tensor", tuple(dims), _dtype(example))
        if isinstance(example, list | tuple):
            return Type("tuple", fields=tuple(map(self.shown_type, example)))
        numbers = {
            "bool": bool | torch.SymBool,
            "int64": int | torch.SymInt,
            "float32": float | torch.SymFloat,
        }
        dtype = next((name for name, kind in numbers.items() if isinstance(example, kind)), "")
        return (
            Type("tensor", (), dtype)
            if dtype
            else Type("other", text="Object" if example else "None")
        )

    def is_foreign(self, node: Any) -> bool:
        """Whether it is a tensor of a dtype that TVM lacks, such as a complex one."""
        example = node.meta.get("val")
        return isinstance(example, self._torch.Tensor) and not self._builder.holds(_dtype(example))

    def graph(self, module: Any) -> list[Any]:
        """Import a GraphModule whose placeholders have values, and return its outputs."""
        nodes = list(module.graph.nodes)
        checks = self._checks(nodes)
        for node in nodes:
            if node.op == "get_attr":
                self.values[node] = operator.attrgetter(node.target)(module)
            elif node.op == "call_function" and node not in checks and not _is_member(node):
                self._call(node)
        self._builder.path = ""
        with self._builder.attempt():
            return list(map(self._output, self._torch.utils._pytree.tree_leaves(nodes[-1].args[0])))

    def _checks(self, nodes: Sequence[Any]) -> set[Any]:
        """The export's own checks, and the arithmetic on numbers that only they use."""
        torch, found = self._torch, set[Any]()
        for node in reversed([each for each in nodes if each.op == "call_function"]):
            is_number = isinstance(
                node.meta.get("val"), torch.SymInt | torch.SymBool | torch.SymFloat
            )
            if operator_name(node) in _CHECKS or (is_number and found.issuperset(node.users)):
                found.add(node)
        return found

    def _output(self, output: Any) -> Any:
        relax = self._builder.relax
        value = self.values[output] if isinstance(output, self._torch.fx.Node) else output
        if value is None:
            return self._builder.bound(relax.op.null_value())
        if isinstance(value, bool | int | float):
            return relax.const(value)
        return relax.utils.convert_to_expr(value)

    def _call(self, node: Any) -> None:
        builder, example = self._builder, node.meta.get("val")
        if isinstance(example, self._torch.SymInt) and self._sizes.is_known(example):
            size = self._sizes.size(example)
            self.values[node] = size if isinstance(size, int) else builder.symbols.expression(size)
            return
        builder.path = node_path(node)
        try:
            self.values.update(self._converted(node))
        except Exception as error:
            self._unimported(node, reason_for(error))

    def _converted(self, node: Any) -> dict[Any, Any]:
        """The values of the node and of the `getitem`s that take its members."""
        is_choice = operator_name(node) == _CHOICE
        converter = self._choice if is_choice else self._converters.find(converter_name(node))
        if converter is None:
            raise NotImported(NO_CONVERTER)
        check_reading(node)
        members = list(filter(_is_member, node.users))
        for each in filter(self.is_foreign, (*node.all_input_nodes, node, *members)):
            raise no_type_for(_dtype(each.meta["val"]))
        with self._builder.attempt():
            made = {node: self._settled(converter(node), node)}
            self.values[node] = made[node]
            for each in members:
                made[each] = self._settled(self._converters.find("getitem")(each), each)
        return made

    def _settled(self, expr: Any, node: Any) -> Any:
        """A converter's result, with torch's sizes where TVM has others or none."""
        builder, example = self._builder, node.meta.get("val")
        is_expression = isinstance(expr, builder.relax.Expr) and not is_scalar(expr)
        expr = builder.bound(expr) if is_expression else expr
        if not isinstance(example, self._torch.Tensor):
            return expr
        if not is_expression or builder.kind(expr) != "Tensor":
            raise NotImported("its converter gives no tensor")
        made, shape = builder.shape(expr), self._sizes.shape(example)
        check_shape(made, shape)
        check_dtype(builder.dtype(expr), _dtype(example))
        if made == shape or (made is not None and len(made) != len(shape)):
            return expr
        return builder.sized(expr, shape, builder.dtype(expr) or _dtype(example))

    def _choice(self, node: Any) -> Any:
        builder = self._builder
        flag, *branches, operands = self._torch.fx.map_arg(node.args, self.values.__getitem__)

        def build(module: Any) -> list[Any]:
            self.values.update(zip(_placeholders(module), operands, strict=True))
            return self.graph(module)

        bodies = [builder.sequence(partial(build, each)) for each in branches]
        result = builder.bound(builder.relax.If(self._output(flag), *bodies))
        return builder.members(result) if builder.kind(result) == "Tuple" else [result]

    def _unimported(self, node: Any, reason: str) -> None:
        builder, example = self._builder, node.meta.get("val")
        card, operands = described(node, reason, self._size)
        inputs = [self._operand(each) for each in operands]
        is_several = isinstance(example, list | tuple)
        # A custom operator of a loaded file always gives a list.
        whole = example[0] if is_several and len(example) == 1 else example
        with builder.attempt():
            card = replace(card, type=self.shown_type(whole))
            call = self.values[node] = builder.unimported(card, inputs, self._type(whole))
            members = [call] if whole is not example or not is_several else builder.members(call)
        for each in filter(_is_member, node.users):
            self.values[each] = members[each.args[1]]

    def _size(self, node: Any) -> Value:
        """The number or formula that a node has become, or None if it is a tensor or the like."""
        value = self.values[node]
        if isinstance(value, bool | int | float):
            return value
        is_formula = is_scalar(value) or any(b.__name__ == "PrimExpr" for b in type(value).__mro__)
        return dimension(value) if is_formula and class_name(value) != "DataflowVar" else None

    def _operand(self, node: Any) -> Any:
        module = self.values[node]
        if not isinstance(module, self._torch.fx.GraphModule):
            return module
        params = [self.parameter(each.name, each) for each in _placeholders(module)]
        function = self._builder.function(
            params, partial(self.graph, module), not needs_order(module)
        )
        return self._builder.add_function(node.name, function)


def _placeholders(module: Any) -> list[Any]:
    return [node for node in module.graph.nodes if node.op == "placeholder"]


def _is_member(node: Any) -> bool:
    """Whether it takes one of the several results of another node."""
    return node.target is operator.getitem and isinstance(
        node.args[0].meta.get("val"), list | tuple
    )
