"""The tensors that an ONNX model stores: weights, which need no data, and constants, which do."""

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...common.constants import MOST_ELEMENTS
from .model import attribute, copied, graphs_within, rename, standard_operator
from .values import dtype_text

#: The operands that are weights however small they are, by their operator.
_LAYERS = [
    (re.compile(r"Conv(Transpose)?|Gemm|MatMul|PRelu|\w+Normalization"), slice(1, None)),
    (re.compile(r"(Conv|MatMul)Integer"), slice(1, 2)),
    (re.compile(r"QLinear(Conv|MatMul)"), slice(3, None, 5)),
    (re.compile(r"DequantizeLinear"), slice(0, 1)),
    (re.compile(r"LSTM|GRU|RNN"), slice(1, 4)),
]
#: The operators whose later operands are shapes, axes or the like however long they are.
_SHAPED = re.compile(r"Reshape|Expand|Tile|Pad|Slice|Split|Resize|Upsample|(Uns|S)queeze|Reduce\w+")
#: An external tensor with more elements is never read.
_MOST_READ = 4096
#: Those of which both NumPy and TVM make constants.
_CONSTANT_DTYPE = re.compile(r"bool|u?int(8|16|32|64)|b?float(16|32|64)")


class Stored(NamedTuple):
    #: A TensorProto. For a sparse tensor, it has the dense shape and no data.
    tensor: Any
    is_weight: bool
    #: The folder that external data are in.
    folder: Path | None

    def array(self) -> Any:
        """Its data, or None if they are absent, too large to read, or of no use to TVM."""
        import onnx

        tensor, dtype = self.tensor, dtype_text(self.tensor.data_type)
        if not _CONSTANT_DTYPE.fullmatch(dtype):
            return None
        try:
            if tensor.data_location == tensor.EXTERNAL:
                tensor = copied(tensor, but=("external_data", "data_location"))
                tensor.raw_data = self._external_data()
            array = onnx.numpy_helper.to_array(tensor)
        except (OSError, ValueError):
            return None
        return array if array.dtype.name == dtype else None

    def _external_data(self) -> bytes:
        """onnx's own reader refuses a symlink, and a build would not notice what it reads."""
        where = {entry.key: entry.value for entry in self.tensor.external_data}
        location, elements = Path(where.get("location", "")), math.prod(self.tensor.dims)
        if not self.folder or elements > _MOST_READ or location.anchor or ".." in location.parts:
            raise ValueError(location)
        file = self.folder / location
        if file.exists() and not file.is_file():
            raise ValueError(location)
        bits = re.search(r"\d+", dtype_text(self.tensor.data_type))
        with open(file, "rb") as opened:
            opened.seek(int(where.get("offset", 0)))
            return opened.read(elements * (int(bits[0]) // 8 if bits else 1))


def take_stored(model: Any, graph: Any, folder: Path | None) -> dict[str, Stored]:
    """All of the model's stored tensors, by name. ``graph`` is its `bare_graph`.

    Those of subgraphs and of Constant nodes are taken out of that, and given names of their own.
    """
    tensors = {each.name: each for each in _initializers(model.graph)}
    graphs = list(graphs_within(graph))
    names = {name for each in graphs for node in each.node for name in node.output}
    names.update(tensors, (value.name for each in graphs for value in each.input))
    literal: set[str] = set()
    for each in graphs:
        if each is not graph:
            _make_unique(each, tensors, names)
        tensors.update((tensor.name, tensor) for tensor in _initializers(each))
        for tensor in _take_constants(each):
            tensors[tensor.name] = tensor
            literal.add(tensor.name)
        del each.initializer[:], each.sparse_initializer[:]
        # Before IR version 4, every initializer is listed as an input too.
        for index in reversed(range(len(each.input))):
            if each.input[index].name in tensors:
                del each.input[index]
    nodes = [node for each in graphs for node in each.node]
    learned = {name for node in nodes for name in _weight_operands(node)}
    shaping = {name for node in nodes for name in _shape_operands(node)}

    def is_weight(name: str) -> bool:
        is_large = math.prod(tensors[name].dims) > MOST_ELEMENTS
        return (is_large or name in learned) and name not in shaping and name not in literal

    return {name: Stored(tensor, is_weight(name), folder) for name, tensor in tensors.items()}


def _make_unique(graph: Any, stored: Iterable[str], names: set[str]) -> None:
    """Rename what a subgraph defines, where an earlier graph stores a tensor of that name."""
    own = [each.name for each in (*graph.input, *_initializers(graph))]
    own += [name for node in graph.node for name in node.output]
    changed = {}
    for name in filter(set(own).__contains__, stored):
        changed[name] = next(
            f"{name}_{n}" for n in range(1, len(names) + 2) if f"{name}_{n}" not in names
        )
        names.add(changed[name])
    names.update(own)
    if changed:
        rename(graph, changed)


def _initializers(graph: Any) -> Iterator[Any]:
    yield from graph.initializer
    for sparse in graph.sparse_initializer:
        yield _dense(sparse, sparse.values.name)


def _dense(sparse: Any, name: str) -> Any:
    return type(sparse.values)(name=name, data_type=sparse.values.data_type, dims=sparse.dims)


def _take_constants(graph: Any) -> list[Any]:
    """Remove the graph's Constant nodes, and return their tensors, named as their values are."""
    taken = []
    for index in reversed(range(len(graph.node))):
        node = graph.node[index]
        if standard_operator(node) == "Constant" and len(node.attribute) == len(node.output) == 1:
            taken.append(_constant_tensor(node))
            del graph.node[index]
    return taken[::-1]


def _constant_tensor(node: Any) -> Any:
    import onnx

    form, name = node.attribute[0].name, node.output[0]
    value = attribute(node, form)
    if form == "sparse_value":
        return _dense(value, name)
    if form == "value":
        tensor = copied(value)
        tensor.name = name
        return tensor
    kinds = onnx.TensorProto
    kind = kinds.INT64 if "int" in form else kinds.FLOAT if "float" in form else kinds.STRING
    is_list = isinstance(value, list)
    return onnx.helper.make_tensor(
        name, kind, [len(value)] if is_list else [], value if is_list else [value]
    )


def _weight_operands(node: Any) -> list[str]:
    places = (place for pattern, place in _LAYERS if pattern.fullmatch(node.op_type))
    return list(node.input[next(places, slice(0))])


def _shape_operands(node: Any) -> list[str]:
    if node.op_type == "ConstantOfShape":
        return list(node.input)
    return list(node.input[1:]) if _SHAPED.fullmatch(node.op_type) else []
