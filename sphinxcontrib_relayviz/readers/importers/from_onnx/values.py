"""What is known of each value of an ONNX graph while it is being imported."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

from ....graph import ANY, Type
from ..symbols import Size, Symbols

#: None stands for a size that is not known, or for an unknown rank.
Shape: TypeAlias = tuple[Size | None, ...] | None


@dataclass(eq=False)
class Value:
    #: As TVM names it. Empty if it is not known, and for what is no tensor.
    dtype: str = ""
    shape: Shape = None
    #: The TypeProto of a sequence, a map or an optional value.
    container: Any = None
    #: Its elements as a NumPy array, if they are known. Symbolic ones are objects, each a `Size`.
    contents: Any = None
    #: TVM's expression. A value that was folded has none until it is needed.
    expr: Any = None
    #: For Relay, that expression's type, since only a whole module can be asked for it.
    relay_type: Any = None
    #: For a value that was folded or comes from weights alone: its node and that one's operands.
    source: "tuple[Any, list[Value | None]] | None" = None
    #: For a weight: where its data are.
    stored: Any = None
    #: True if TVM has no type for it, so that its expression only carries it to other nodes.
    is_foreign: bool = False
    #: True if its rank was made up, or follows from one that was.
    is_guess: bool = False

    @property
    def is_constant(self) -> bool:
        return self.contents is not None and self.contents.dtype != object

    @property
    def is_symbolic(self) -> bool:
        return self.contents is not None and self.contents.dtype == object

    @property
    def is_open(self) -> bool:
        """Whether any of its sizes is no number."""
        return not all(isinstance(size, int) for size in self.shape or ())

    @property
    def sizes(self) -> tuple[Size, ...]:
        """Its shape, which must be settled."""
        assert self.shape is not None
        return tuple(size for size in self.shape if size is not None)


#: A node's operands. None stands for an optional one that is left out.
Operands: TypeAlias = Sequence[Value | None]


def constant(array: Any) -> Value:
    return Value(array.dtype.name, array.shape, contents=array)


@cache
def _dtypes() -> dict[int, str]:
    import onnx

    special = {"undefined": "", "float": "float32", "double": "float64"}
    names = {code: name.lower() for name, code in onnx.TensorProto.DataType.items()}
    return {
        code: special.get(name, name.replace("float8e", "float8_e").replace("float4e", "float4_e"))
        for code, name in names.items()
    }


def dtype_text(code: int) -> str:
    """TVM's name for one of ONNX's element types."""
    return _dtypes().get(code, "")


@cache
def dtype_code(dtype: str) -> int:
    return next((code for code, name in _dtypes().items() if name == dtype), 0)


def from_proto(proto: Any, symbols: Symbols) -> Value:
    """A value of this type. Of named sizes, only those that ``symbols`` has already are known."""
    if proto.WhichOneof("value") not in ("tensor_type", "sparse_tensor_type", None):
        return Value(container=proto)
    tensor = proto.sparse_tensor_type if proto.HasField("sparse_tensor_type") else proto.tensor_type

    def size(dim: Any) -> Size | None:
        if dim.HasField("dim_value"):
            return dim.dim_value if dim.dim_value >= 0 else None
        return dim.dim_param if symbols.is_key(dim.dim_param) else symbols.find(dim.dim_param)

    shape = tuple(map(size, tensor.shape.dim)) if tensor.HasField("shape") else None
    return Value(dtype_text(tensor.elem_type), shape)


def to_proto(value: Value) -> Any:
    import onnx

    if value.container is not None:
        return value.container
    return onnx.helper.make_tensor_type_proto(dtype_code(value.dtype), value.shape)


def merged(first: Shape, second: Shape) -> Shape:
    """The first shape, with the second's numbers, and its symbols where the first has none."""
    if first is None or second is None or len(first) != len(second):
        return second if first is None else first
    return tuple(
        b if a is None or (isinstance(b, int) and not isinstance(a, int)) else a
        for a, b in zip(first, second, strict=True)
    )


def shown_type(value: Value, symbols: Symbols) -> Type:
    """Its type as the picture gives it."""
    if value.container is not None:
        return Type("other", text=_spelling(value.container))
    if value.shape is None:
        return Type(dtype=value.dtype)
    dims = (ANY if each is None else symbols.dim(each) for each in value.shape)
    return Type("tensor", tuple(dims), value.dtype)


def _spelling(proto: Any) -> str:
    """Such as ``Sequence[float32]``."""
    match proto.WhichOneof("value"):
        case "sequence_type":
            return f"Sequence[{_spelling(proto.sequence_type.elem_type)}]"
        case "optional_type":
            return f"Optional[{_spelling(proto.optional_type.elem_type)}]"
        case "map_type":
            key, value = proto.map_type.key_type, proto.map_type.value_type
            return f"Map[{dtype_text(key)}, {_spelling(value)}]"
    return dtype_text(proto.tensor_type.elem_type) or ANY
