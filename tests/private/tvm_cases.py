"""One case for each private part of TVM that we use. If one fails, mend `private/tvm.py`."""

import numpy
import tvm
from tvm import relax

from sphinxcontrib_relayviz.private.tvm import (
    checked_type,
    declared_fields,
    ffi,
    memory_identity,
    ptx_instruction,
    ptx_operands,
    struct_info,
)
from sphinxcontrib_relayviz.readers.common.modules import has_relay


def _variable(shape=(2, 3)):
    tensor_type = getattr(relax, "TensorStructInfo", None) or relax.TensorType
    return relax.Var("x", tensor_type(shape, "float32"))


def case_an_object_has_one_identity_through_all_its_wrappers():
    x, y = _variable(), _variable()
    first, second = relax.op.add(x, y).args
    assert ffi().identity(first) == ffi().identity(x) != ffi().identity(second)


def case_members_and_fields_are_those_that_python_gives():
    call = relax.op.add(_variable(), _variable())
    members = ffi().members(ffi().field(call, "args"))
    assert [each.same_as(call.args[i]) for i, each in enumerate(members)] == [True, True]


def case_field_names_include_inherited_ones():
    assert {"op", "args", "attrs", "span"} <= set(ffi().field_names(relax.op.abs(_variable())))


def case_hash_and_equality_are_structural():
    one, same, other = (relax.ShapeExpr(shape) for shape in ([2, 3], [2, 3], [3, 2]))
    assert ffi().hash(one) == ffi().hash(same)
    assert ffi().equal(one, same) and not ffi().equal(one, other)


def case_tvm_ffi_declares_the_fields_of_attributes():
    fields = declared_fields(relax.op.nn.softmax(_variable()).attrs)
    assert fields is None if has_relay() else [each.name for each in fields] == ["axis"]


def case_a_tensor_has_one_memory_through_all_its_wrappers():
    one, other = (relax.const(numpy.ones(16, "float32")) for _ in range(2))
    field = "data" if hasattr(one, "data") else "value"
    first, again, second = (memory_identity(getattr(each, field)) for each in (one, one, other))
    assert first == again != second


def case_a_missing_type_is_none():
    x = _variable()
    if hasattr(relax, "TensorStructInfo"):
        assert ffi().equal(struct_info(x), x.struct_info)
    assert struct_info(relax.op.abs(x)) is None
    if has_relay():
        from tvm import relay

        module = tvm.IRModule.from_expr(relay.abs(relay.var("x", shape=(2,))))
        assert checked_type(module["main"].body) is None
        typed = relay.transform.InferType()(module)["main"].body
        assert ffi().equal(checked_type(typed), typed.checked_type)


def case_the_ptx_table_tells_registers_from_addresses():
    assert ptx_instruction("no_such_instruction") is None
    if tvm.__version__.startswith("0.27"):
        modifiers = ["", "", "global", "", "", "", "", "", "v2", "u32", ""]
        found = [(each.direction, each.is_address) for each in ptx_operands("ld_vec", modifiers)]
        assert found == [("w", False), ("w", False), ("r", True)]
