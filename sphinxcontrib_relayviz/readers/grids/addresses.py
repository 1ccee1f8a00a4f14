"""From a view's index, or a pointer, to the element of the buffer that is drawn."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ...indexing import ADDRESS, Buffer, Formula, Layout
from ..common.objects import text
from ..tir.memory import calls
from ..tir.memory.buffers import Buffers
from ..tir.syntax import ir
from .formulas import (
    FormulaWriter,
    Unknown,
    flattened,
    minus,
    plus,
    substituted,
    times,
    unflattened,
)
from .layouts import buffer_layout

BYTE = 8
#: The calls that give another form of a pointer, or move it, and which argument that pointer is.
_POINTER_FORMS = {
    **dict.fromkeys(("buffer_data", "reinterpret", "ptr_byte_offset", "handle_add_byte_offset"), 0),
    **dict.fromkeys(("cuda.cvta_generic_to_shared", "cuda_cvta_generic_to_shared"), 0),
    **dict.fromkeys(("tvm_access_ptr", "tvm_builtin_pointer_offset"), 1),
}


class Pointer(NamedTuple):
    #: The storage that it leads into, as `Buffers` knows it.
    key: Any
    #: How far into that storage it leads, in bits.
    bits: Formula
    #: The width of what it points to, in bits.
    width: int
    #: The buffer that it was taken from, which may be a view.
    buffer: Any


class Element(NamedTuple):
    """As the fields of ``Access`` of the same names."""

    buffer: int
    indices: tuple[Formula, ...] = ()
    place: Mapping[str, Formula] = {}


def width_of(dtype: Any) -> int:
    """The bits in one element."""
    import tvm

    found = tvm.DataType(str(dtype))
    return max(int(found.bits), 1) * int(found.lanes)


class Addresses:
    """Numbers the buffers that are drawn, and follows views and pointers back to them."""

    def __init__(self, write: FormulaWriter) -> None:
        self.buffers: list[Buffer] = []
        #: The formula for each axis of threads, such as ``laneid``, in the running thread.
        self.thread_axes: dict[str, Formula] = {}
        #: By storage, the layouts that a vendor's buffers do not state. None if yet to be chosen.
        self.vendor_layouts: Mapping[Any, Layout | None] = {}
        self._write = write
        self._numbers: dict[Any, int] = {}
        #: For a buffer that matches a region of another: that buffer, and where the region starts.
        self._matched: dict[Any, tuple[Any, list[Formula | Unknown]]] = {}
        self._pointers: dict[Any, Pointer | Unknown] = {}
        #: The buffers that each variable of a pointer's type may lead into.
        self._behind: dict[Any, list[Any]] = {}
        #: The pointer in each variable that is given one once, as TVM 0.25 keeps them.
        self._held: dict[Any, Pointer] = {}
        self._declared: list[Any] = []
        #: Buffers of an earlier form of the function, by name, which their flat forms are drawn as.
        self._unlowered: dict[str, int] = {}

    def enter(self, storage: Buffers, *, is_lowered: bool = False) -> None:
        """Start on a function. One that ``is_lowered`` from the last is drawn on its buffers."""
        self.storage = storage
        if is_lowered:
            self._unlowered = {buffer.name: at for at, buffer in enumerate(self.buffers)}

    def number(self, buffer: Any) -> int:
        """The position in ``buffers`` of the buffer that this one is drawn as."""
        whole = self._whole(buffer)
        if whole not in self._numbers:
            name = self.storage.names[whole]
            if name in self._unlowered:
                return self._unlowered[name]
            self._numbers[whole] = len(self.buffers)
            self.buffers.append(self._described(whole, name))
        return self._numbers[whole]

    def match(self, buffer: Any, region: Any) -> None:
        starts = [self._write.attempt(each.min) for each in region.region]
        self._matched[buffer] = ir.target(region), starts
        self._behind[ir.storage(buffer)] = [buffer]

    def is_matched(self, buffer: Any) -> bool:
        return buffer in self._matched

    def buffers_behind(self, expr: Any) -> list[Any]:
        """The buffers that an address may lead into, wherever in them. Empty for a plain number."""
        inner = expr
        while ir.is_object(inner) and ir.kind(inner) == "Call":
            is_element = calls.addressed_element(inner) is not None
            inner = ir.target(inner.args[0]) if is_element else _inner_pointer(inner)
        if not ir.is_object(expr):
            return []
        # Where the address names its view, that says more than the storage does.
        if ir.is_object(inner) and (inner in self._behind or ir.is_buffer(inner)):
            return [inner] if ir.is_buffer(inner) else self._behind[inner]
        found = (self.storage.declared[key] for key in self.storage.addresses.pointees(expr))
        return list(filter(ir.is_buffer, found))

    def in_tensor_memory(self) -> list[Any]:
        return [each for each in self._declared if each.scope() == "tmem"]

    def declare(self, buffer: Any, data: Any) -> None:
        """Note a buffer on memory that is already there. Before TVM 0.26, ``data`` is None."""
        self._declared.append(buffer)
        data = ir.storage(buffer) if data is None else data
        if not data.same_as(buffer) and self.buffers_behind(data):
            self.bind(buffer, data)

    def bind(self, holder: Any, pointer: Any) -> None:
        """Note that a variable, or the data of a buffer, is this pointer."""
        self._behind[holder] = self.buffers_behind(pointer)
        try:
            self._pointers[holder] = self.pointer(pointer)
        except Unknown as unknown:
            self._pointers[holder] = unknown

    def hold(self, variable: Any, pointer: Any) -> None:
        """Note the one value that a variable of a pointer's type is ever given."""
        with suppress(Unknown):
            self._held[variable] = self.pointer(pointer)

    def element(self, buffer: Any, indices: Sequence[Formula], later: Formula = "0") -> Element:
        """The drawn element at the start of this one, or a ``later`` one. Raises Unknown."""
        buffer, indices = self._unmatched(buffer, indices)
        number = self.number(buffer)
        if self._numbers.get(buffer) == number:
            return Element(number, tuple(indices))
        if self.storage.key(buffer) in self.vendor_layouts:
            raise Unknown("a view of a buffer that lowering will rearrange")
        place = self._place(buffer, indices)
        return self.element_at(self._pointer_to(buffer, place.pop(ADDRESS, "0")), later, place)

    def element_at(
        self, pointer: Pointer, later: Formula, place: Mapping[str, Formula] | None = None
    ) -> Element:
        """The element that is ``later`` elements of the drawn buffer past a pointer."""
        whole, number = self._whole(pointer.buffer), self.number(pointer.buffer)
        bits = minus(pointer.bits, self._pointer_to(whole, "0").bits)
        drawn = self.buffers[number]
        address = plus("0" if bits == "0" else f"({bits} // {width_of(drawn.dtype)})", later)
        if drawn.layout is None:
            raise Unknown("a layout that is not known yet")
        if drawn.layout.is_row_major:
            return Element(number, unflattened(address, drawn.shape))
        given = {**self.thread_axes, **(place or {}), ADDRESS: address}
        if missing := [axis.name for axis in drawn.layout.axes if axis.name not in given]:
            raise Unknown(f"the layout's axis {missing[0]}")
        return Element(number, place={axis.name: given[axis.name] for axis in drawn.layout.axes})

    def pointer(self, expr: Any) -> Pointer:
        """Where an expression of a pointer's type leads. Raises Unknown."""
        if ir.kind(expr) == "Call":
            return self._pointer_from(expr)
        if ir.kind(expr) == "Load" and (held := self._held.get(ir.target(expr))) is not None:
            return held
        if isinstance(found := self._pointers.get(expr), Unknown):
            raise Unknown(*found.args)
        if found is not None:
            return found._replace(buffer=expr) if ir.is_buffer(expr) else found
        if ir.kind(expr) == "Cast":
            return self.pointer(expr.value)
        key = self.storage.storage(expr) if ir.is_pointer(expr) else None
        if key not in self.storage.declared or not ir.is_buffer(self.storage.declared[key]):
            raise Unknown("a pointer that cannot be followed")
        buffer = expr if ir.is_buffer(expr) else self.storage.declared[key]
        return Pointer(key, "0", width_of(buffer.dtype), buffer)

    def _pointer_from(self, call: Any) -> Pointer:
        args, name = ir.operands(call), ir.callee_name(call)
        if calls.addressed_element(call) is not None:
            buffer, indices = self._unmatched(
                ir.target(args[0]), self._write.all(ir.indices(args[0]))
            )
            return self._pointer_to(buffer, self._place(buffer, indices).get(ADDRESS, "0"))
        if name == "tvm_access_ptr":
            return self.moved(args[1], args[2], width_of(ir.dtype(args[0])))
        if name == "tvm_builtin_pointer_offset":
            return self.moved(args[1], args[2])
        if name in ("ptr_byte_offset", "handle_add_byte_offset"):
            return self.moved(args[0], args[1], BYTE)
        if (inner := _inner_pointer(call)) is None:
            raise Unknown(f"a call to {name}")
        return self.pointer(inner)

    def moved(self, pointer: Any, offset: Any, width: int = 0) -> Pointer:
        """A pointer plus an offset, in units of ``width`` bits or else of what it points to."""
        found = self.pointer(pointer)
        width = width or found.width
        bits = plus(found.bits, times(self._write(offset), str(width)))
        return found._replace(bits=bits, width=width)

    def _pointer_to(self, buffer: Any, address: Formula) -> Pointer:
        data = self._pointers.get(buffer)
        if isinstance(data, Unknown):
            raise Unknown(*data.args)
        width = width_of(buffer.dtype)
        bits = times(plus(self._write(buffer.elem_offset), address), str(width))
        return Pointer(
            self.storage.key(buffer), plus(data.bits if data else "0", bits), width, buffer
        )

    def _place(self, buffer: Any, indices: Sequence[Formula]) -> dict[str, Formula]:
        layout = buffer_layout(buffer, self._write)
        values = {f"i{dimension}": index for dimension, index in enumerate(indices)}
        values["flat"] = flattened(indices, self._write.all(buffer.shape))
        values |= {f"r{number}": "0" for number in range(len(layout.replicas))}
        return {axis.name: substituted(axis.formula, values) for axis in layout.axes}

    def _unmatched(self, buffer: Any, indices: Sequence[Formula]) -> tuple[Any, Sequence[Formula]]:
        while buffer in self._matched:
            buffer, starts = self._matched[buffer]
            if unknown := next((each for each in starts if isinstance(each, Unknown)), None):
                raise Unknown(*unknown.args)
            # A matched buffer may leave out leading dimensions of size one.
            padded = ["0"] * (len(starts) - len(indices)) + list(indices)
            indices = [plus(str(start), each) for start, each in zip(starts, padded, strict=True)]
        return buffer, indices

    def _whole(self, buffer: Any) -> Any:
        """The buffer that a view is drawn as. One that does not lie within that is drawn itself."""
        while buffer in self._matched:
            buffer = self._matched[buffer][0]
        whole = self.storage.declared[self.storage.key(buffer)]
        if whole.same_as(buffer) or self.storage.key(buffer) in self.storage.parameters:
            return whole
        is_tensor_memory = len(getattr(buffer, "allocated_addr", None) or ()) > 0
        inner, outer = _bits(buffer), _bits(whole)
        is_apart = inner and outer and (inner.start < outer.start or inner.stop > outer.stop)
        return buffer if is_tensor_memory or is_apart else whole

    def _described(self, buffer: Any, name: str) -> Buffer:
        layout: Layout | None
        try:
            shape = self._write.all(buffer.shape)
        except Unknown:
            shape = tuple(map(self._size_as_symbol, buffer.shape))
        try:
            layout = buffer_layout(buffer, self._write)
        except Unknown:
            layout = None
        layout = self.vendor_layouts.get(self.storage.key(buffer), layout)
        return Buffer(name, shape, layout, text(buffer.dtype), text(buffer.scope()))

    def _size_as_symbol(self, size: Any) -> Formula:
        """A size that is only known at run time becomes a symbol, for the author to give."""
        if isinstance(formula := self._write.attempt(size), str):
            return formula
        self._write.symbols.append(text(size))
        return f"s{len(self._write.symbols) - 1}"


def _inner_pointer(call: Any) -> Any:
    """For a call that gives another form of a pointer, or moves it: that pointer."""
    position = _POINTER_FORMS.get(ir.callee_name(call))
    return None if position is None else call.args[position]


def _bits(buffer: Any) -> range | None:
    """Where a buffer lies in its storage. None if that is not constant."""
    layout: Any = getattr(buffer, "layout", None)
    is_spread = ir.kind(layout) == "TileLayout"
    sizes = [
        ir.integer(each) for each in ([layout.storage().span()] if is_spread else buffer.shape)
    ]
    start = ir.integer(buffer.elem_offset)
    if start is None or None in sizes:
        return None
    count = int(times(*map(str, sizes)))
    return range(start * width_of(buffer.dtype), (start + count) * width_of(buffer.dtype))
