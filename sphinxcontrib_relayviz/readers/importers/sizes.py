"""The `shapes` option, applied to the inputs of a model that is being imported."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from ...errors import OptionError
from ...graph import Dim
from ...shapes import parse_shapes

#: A size for each symbol that is named, and a shape for each input.
Shapes: TypeAlias = Mapping[str, tuple[int, ...]]


class ImportSettings(NamedTuple):
    #: The text of the option.
    shapes: str = ""
    #: Called before an ONNX model is imported with sizes left open, which can be very slow, with
    #: the `shapes` that would fix them, such as ``batch=N``.
    on_open_sizes: Callable[[str], None] | None = None

    def given(self) -> Shapes:
        parsed = parse_shapes(self.shapes).items()
        return {name: (size,) if isinstance(size, int) else size for name, size in parsed}


def symbol_sizes(
    shapes: Shapes, inputs: Mapping[str, Sequence[Dim] | None], symbols: Sequence[str]
) -> dict[str, int]:
    """The size of each symbol that is named, or that stands in an input whose shape is given."""
    sizes: dict[str, int] = {}
    for name, shape in shapes.items():
        if name in inputs:
            declared = inputs[name]
            if declared is not None and len(declared) != len(shape):
                raise OptionError(
                    f"the input {name} is {written(declared)}, so it cannot be {written(shape)}",
                    "shapes",
                    f"Give it {len(declared)} sizes.",
                )
            pairs = list(zip(declared or (), shape, strict=False))
        elif name in symbols and len(shape) == 1:
            pairs = [(name, shape[0])]
        elif name in symbols:
            raise OptionError(f"{name} is one size, so it cannot be {written(shape)}", "shapes")
        else:
            known = ", ".join(f"{each} ({written(dims)})" for each, dims in inputs.items())
            raise OptionError(
                f"the model has no input or size named {name}",
                "shapes",
                f"Its inputs are {known}." if known else "",
            )
        for symbol, size in pairs:
            if symbol in symbols and sizes.setdefault(str(symbol), size) != size:
                raise OptionError(
                    f"{symbol} cannot be both {sizes[str(symbol)]} and {size}", "shapes"
                )
    return sizes


def written(shape: Sequence[Dim] | None) -> str:
    return "of any shape" if shape is None else "×".join(map(str, shape)) or "a scalar"
