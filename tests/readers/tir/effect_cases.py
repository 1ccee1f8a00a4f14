"""What kernels read and write, and how their differences show."""

from tvm import te

from sphinxcontrib_relayviz.readers import read
from tests.readers.cases import only
from tests.readers.te import te_programs as programs
from tests.readers.te.te_programs import edges, words
from tests.readers.tir.tir_programs import script, uses


def case_an_opaque_call_has_no_direction():
    graph = read(te.create_prim_func(programs.packed_call()))
    call = only(graph, kind="block")
    assert uses(graph) == {"X": "unknown", "Y": "unknown"}
    assert (call.attrs["writes"], call.may_write) == ((), (0, 1))
    assert "may read or write X, Y: we cannot tell which" in words(call)


def case_masks_and_regions_give_a_call_its_direction():
    masked = 'T.call_extern("int32", "f", B.access_ptr("w"), A.access_ptr("r"), C.access_ptr("rw"))'
    declared = """
        with T.block("f"):
            T.reads(A[0:4], C[0:4])
            T.writes(B[0:4], C[0:4])
            T.call_extern("int32", "f", B.data, A.data, C.data)
    """
    for body in (masked, declared):
        graph = read(script(body, A=(4,), B=(4,), C=(4,), D=(4,)))
        assert uses(graph) == {"A": "read", "B": "write", "C": "update", "D": ""}


def case_a_value_that_is_reinterpreted_is_only_read():
    body = 'B[0] = T.Cast("float32", T.reinterpret("int32", A[0]))'
    assert uses(read(script(body, A=(4,), B=(4,)))) == {"A": "read", "B": "write"}


def case_a_call_in_a_condition_is_not_lost():
    body = 'if T.call_extern("int32", "fill", A.data) != 0:\n    B[0] = T.float32(1)'
    assert uses(read(script(body, A=(4,), B=(4,)))) == {"A": "unknown", "B": "write"}


def case_a_matched_buffer_has_a_name_of_its_own():
    body = """
        with T.block("row"):
            T.reads(B[1, 0:4])
            T.writes(A[0:4])
            row = T.match_buffer(B[1, 0:4], (4,), "float32", offset_factor=1)
            for i in range(4):
                A[i] = row[i]
    """
    graph = read(script(body, A=(4,), B=(2, 4)))
    assert edges(graph) == {("B", "row")}
    assert words(only(graph, kind="block"))[:2] == ["A[i] = row[i]", "row is B[1, 0:4]"]


def case_a_loop_carries_a_value_to_its_next_pass():
    body = "for t in range(4):\n    Y[t] = S[0]\n    S[0] = X[t]"
    graph = read(script(body, X=(4,), S=(1,), Y=(4,)))
    assert edges(graph) >= {("X", "earlier S"), ("earlier S", "Y")}


def case_every_difference_shows_in_the_loops():
    long = " + ".join(f"A[(i + {offset}) % 8]" for offset in range(1, 20))
    block = 'with T.block("b"):\n        v = T.axis.{}\n        T.reads(A[{}])\n        B[v] = A[v]'
    pairs = [
        (f"B[i] = {long} + A[0]", f"B[i] = {long} + A[1]"),
        (block.format("spatial(8, i)", "v"), block.format("spatial(8, i)", "0:8")),
        (block.format("spatial(8, i)", "v"), block.format("opaque(8, i)", "v")),
        tuple(f'with T.attr(0, "async_scope", {n}):\n        B[i] = A[i]' for n in (1, 2)),
        tuple(f'assert i < {n}, "too far"\n    B[i] = A[i]' for n in (8, 9)),
    ]
    for pair in pairs:
        graphs = [read(script(f"for i in range(8):\n    {e}", A=(8,), B=(8,))) for e in pair]
        first, second = (graph.views["schedule"].nodes for graph in graphs)
        differing = [a for a, b in zip(first, second, strict=True) if a != b]
        assert len(differing) == 1, pair
