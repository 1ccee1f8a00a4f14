"""A gallery of Relax and TIR, run by the TVM that Apache publishes."""

from tests.display.galleries import thumbnails
from tests.environments import RELAX

RELAX_TUTORIAL = """
    from tvm import relax
    from tvm.relax.frontend import nn
    from sphinxcontrib_relayviz import show

    class Layer(nn.Module):
        def __init__(self):
            self.fc = nn.Linear(8, 4)

        def forward(self, x):
            return nn.relu(self.fc(x))

    mod, params = Layer().export_tvm({"forward": {"x": nn.spec.Tensor(("n", 8), "float32")}})
    show(mod, params)

    # %%
    show(mod, passes=[relax.transform.LegalizeOps()])

    # %%
    from tvm.script import ir as I, relax as R

    @I.ir_module
    class Module:
        @R.function
        def main(x: R.Tensor((8,), "float32")):
            return R.exp(x)

    show(Module)
    """
TIR_TUTORIAL = """
    from tvm import s_tir, te
    from sphinxcontrib_relayviz import show, snapshot

    A = te.placeholder((128,), name="A")
    B = te.compute((128,), lambda i: A[i] * 2, name="B")
    function = te.create_prim_func([A, B])
    show(function)

    # %%
    sch = s_tir.Schedule(function)
    show(sch, view="schedule")
    before = snapshot(sch)
    outer, thread = sch.split(sch.get_loops(sch.get_sblock("B"))[0], [None, 32])
    sch.bind(thread, "threadIdx.x")
    show(sch, view="schedule", compare=before)

    # %%
    sch.parallel(outer)
    show(sch)
    """


def test_relax_and_tir(gallery):
    gallery.tutorial("relax", RELAX_TUTORIAL)
    gallery.tutorial("tir", TIR_TUTORIAL)
    built = gallery.clean_build(python=RELAX)

    model, lowered, script = map(set, built.ops("auto/relax.html"))
    assert model == {"relax.permute_dims", "relax.matmul", "relax.add", "relax.nn.relu"}
    assert lowered == {*model, "relax.call_tir"}
    assert script == {"relax.exp"}
    assert "n×4 float32" in built.soup("auto/relax.html").select_one("figure svg").text

    figures = built.soup("auto/tir.html").select("figure")
    blocks, plain, bound, parallel = (each.svg for each in figures)
    assert "A[" in blocks.text
    assert "range(128)" in plain.text
    assert "threadIdx.x" not in plain.text
    assert any("threadIdx.x" in card.text for card in bound.select(".rv-added"))
    assert "parallel" in parallel.text  # Its dataflow is that of the diagram before.

    relax, tir = (path.read_text("utf-8") for path in thumbnails(built))
    assert ">matmul<" in relax
    assert ">B<" in tir
