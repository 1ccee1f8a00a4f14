"""The types that ONNX gives a node's results: by its shape inference, or as the file declares."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Any

from ....operators import operator
from ..symbols import Symbols
from .folding import MOST_FOLDED
from .model import attribute, copied, domain_of, graphs_within, standard_operator, subgraphs
from .runtime_operators import runtime_results, standard_form
from .sizing import result_shape
from .values import Operands, Value, from_proto, merged, to_proto

#: The operators that take their data in the rank of one of these attributes, plus this.
_RANK_BY_ATTRIBUTE = {"perm": 0, "kernel_shape": 2}


@cache
def find_schema(name: str, domain: str, opset: int) -> Any:
    """None for an operator that the installed onnx does not know."""
    import onnx

    try:
        return onnx.defs.get_schema(name, opset, domain)
    except onnx.defs.SchemaError:
        return None


@cache
def _defaults(schema: Any) -> list[Any]:
    defaults = (each.default_value for each in schema.attributes.values())
    # The operators that have `auto_pad` take its mere presence to exclude `pads`.
    return [each for each in defaults if each.name not in ("", "auto_pad")]


class Inference:
    def __init__(self, graph: Any, opsets: Mapping[str, int], symbols: Symbols) -> None:
        import onnx

        self.opsets, self._symbols = opsets, symbols
        self._imports = [onnx.helper.make_opsetid(*each) for each in opsets.items()]
        #: False if `shapes` has changed a fixed size, which makes the declared ones wrong.
        self.trusts_sizes = True
        graphs = list(graphs_within(graph))
        self._declared: dict[str, Any] = {}
        for each in graphs:
            for value in (*each.value_info, *each.output):
                # Sibling subgraphs may each have a value of one name.
                if (
                    self._declared.setdefault(value.name, value.type) != value.type
                    and each is not graph
                ):
                    self._declared[value.name] = onnx.TypeProto()
        self._read = {name for each in graphs for node in each.node for name in node.input if name}
        self._read.update(value.name for each in graphs for value in each.output)
        self._consumers: dict[str, list[Any]] = defaultdict(list)
        for node in (node for each in graphs for node in each.node if node.input):
            self._consumers[node.input[0]].append(node)

    def is_read(self, name: str) -> bool:
        """Whether a value is some node's operand, or some graph's output."""
        return name in self._read

    def schema(self, node: Any) -> Any:
        return find_schema(node.op_type, domain_of(node), self.opsets.get(domain_of(node), 1))

    def is_default(self, node: Any, name: str) -> bool:
        """Whether one of the node's attributes has the value that it would have if left out."""
        import onnx

        schema = self.schema(node)
        defaults = (each for each in (_defaults(schema) if schema else ()) if each.name == name)
        return attribute(node, name) in map(onnx.helper.get_attribute_value, defaults)

    def results(self, node: Any, operands: Operands) -> tuple[list[Value], str]:
        """A value for each output, and onnx's `objection` to the node."""
        if form := standard_form(node, operands):
            plain, given, dtype = form
            shape = self.results(plain, given)[0][0].shape
            return [Value(dtype, shape), *(Value() for _ in node.output[1:])], ""
        types, objection = self._inferred(node, operands)
        results = [
            from_proto(types[name], self._symbols) if name in types else Value()
            for name in node.output
        ]
        if not types:
            known = runtime_results(node, operands)
            results[: len(known)] = known[: len(results)]
        if results:
            results[0].shape = merged(result_shape(node, operands, self._symbols), results[0].shape)
        return results, objection

    def objection(self, node: Any, operands: Operands) -> str:
        """What onnx finds wrong with the node. Empty if it finds nothing."""
        return self._inferred(node, operands)[1]

    def _inferred(self, node: Any, operands: Operands) -> tuple[dict[str, Any], str]:
        import onnx

        if (schema := self.schema(node)) is None or any(subgraphs(node)):
            return {}, ""
        given = {name: value for name, value in zip(node.input, operands, strict=True) if value}
        types = {name: to_proto(value) for name, value in given.items()}
        data = {
            name: onnx.numpy_helper.from_array(value.contents, name)
            for name, value in given.items()
            if value.is_constant and value.contents.size <= MOST_FOLDED
        }
        node = copied(node, but=("domain",) if node.domain == "ai.onnx" else ())
        # onnx's inference has defaults of its own, which for STFT are not those of the definition.
        stated = {each.name for each in node.attribute}
        node.attribute.extend(each for each in _defaults(schema) if each.name not in stated)
        try:
            infer = onnx.shape_inference.infer_node_outputs
            return infer(schema, node, types, data, opset_imports=self._imports), ""
        except Exception as error:  # Its C++ side raises several classes of its own.
            return {}, str(error)

    def declared(self, name: str) -> Value:
        """What the file says of a value."""
        if name not in self._declared:
            return Value()
        value = from_proto(self._declared[name], self._symbols)
        if value.shape and not self.trusts_sizes:
            value.shape = (None,) * len(value.shape)
        return value

    def complete(self, name: str, value: Value) -> None:
        """Fill in what inference left open from the file, and from the value's consumers."""
        found = self.declared(name)
        if value.container is None and not value.dtype:
            value.container, value.dtype = found.container, found.dtype
        value.shape = merged(value.shape, found.shape)
        if value.container is None and (value.shape is None or not value.dtype):
            found = self._from_consumers(name)
            value.dtype, value.shape = value.dtype or found.dtype, merged(value.shape, found.shape)

    def _from_consumers(self, name: str) -> Value:
        """The type that later nodes need, seen through those that keep their one operand's."""
        names = [name]
        for each in names:
            if each != name and (declared := self.declared(each)).shape is not None:
                return declared
            for node in self._consumers[each]:
                if (rank := _needed_rank(node)) is not None:
                    return Value(shape=(None,) * rank)
                row = operator(f"onnx.{standard_operator(node)}")
                keeps_type = (
                    row.pointwise and row.family != "quantize" and not row.name.startswith("is")
                )
                if (
                    keeps_type
                    and len(node.input) == 1
                    and node.output
                    and node.output[0] not in names
                ):
                    names.append(node.output[0])
        return Value()


def _needed_rank(node: Any) -> int | None:
    """The one rank that a node's first operand can have, if there is only one."""
    if not standard_operator(node):
        return None
    for name, more in _RANK_BY_ATTRIBUTE.items():
        if listed := attribute(node, name):
            return len(listed) + more
    return 2 if node.op_type == "Gemm" else None
