"""`relayviz_capture_show`: tutorials that know nothing of us."""

from tests.display.galleries import thumbnails
from tests.environments import RELAX

CAPTURE = "relayviz_capture_show = True\n"
TUTORIAL = """
    import sys
    print("TVM came first:", "tvm" in sys.modules)

    import tvm
    from tvm import relax, te

    x = relax.Var("x", relax.TensorType((4,), "float32"))
    builder = relax.BlockBuilder()
    with builder.function("main", [x]):
        builder.emit_func_output(relax.op.exp(x))
    mod = builder.get()
    mod.show()

    # %%
    A = te.placeholder((128,), name="A")
    function = te.create_prim_func([A, te.compute((128,), lambda i: A[i] * 2, name="Twice")])
    sch = tvm.s_tir.Schedule(function)
    sch.show()
    sch.trace.show()
    function.body.show()

    # %%
    mod["main"].show()  # One function
    sch.mod.show()

    # %%
    from sphinxcontrib_relayviz import show
    mod.show()
    show(mod, caption="Asked for")
    """


def test_each_call_keeps_its_text_and_gains_one_diagram(gallery):
    settings = {"image_scrapers": (), "reset_modules": ()}
    gallery.settle(**settings)
    gallery.tutorial("a", TUTORIAL)
    before = gallery.clean_build(python=RELAX)
    texts = [each.text for each in before.soup("auto/a.html").select(".sphx-glr-script-out")]

    # The gallery has cached the tutorial, and must run it again.
    gallery.settle(f"{CAPTURE}relayviz_options = {{'ir': True}}", **settings)
    built = gallery.clean_build(python=RELAX)
    page = built.soup("auto/a.html")
    assert [each.text for each in page.select(".sphx-glr-script-out")][:3] == texts[:3]
    assert "TVM came first: False" in texts[0] and "R.exp(x)" in texts[0]
    figures = page.select("figure.relay-graph")
    assert ["Twice" in each.svg.text for each in figures] == [False, True, False, True, False]
    assert [each.text for each in page.select("figure .caption-text")] == [
        'mod["main"].show()',
        "sch.mod.show()",
        "Asked for",
    ]
    assert [bool(each.select(".rv-text")) for each in figures] == [False] * 4 + [True]
    assert [each.suffix for each in thumbnails(built)] == [".svg"]

    gallery.settle(**settings)
    assert gallery.clean_build(python=RELAX).ops("auto/a.html") == [["relax.exp"]]


def test_parallel_workers_capture_and_plots_keep_their_numbers(gallery):
    gallery.settle(CAPTURE, parallel=2, image_scrapers=("matplotlib",))
    gallery.tutorial(
        "a",
        """
        import tvm
        from tvm import relay
        tvm.IRModule.from_expr(relay.exp(relay.var("x", shape=(2,)))).show()

        # %%
        import matplotlib.pyplot as plt
        plt.plot([1, 2])
        """,
    )
    built = gallery.clean_build()
    assert built.ops("auto/a.html") == [["exp"]]
    assert built.soup("auto/a.html").select_one("img[src$='sphx_glr_a_001.png']")
    assert [each.suffix for each in thumbnails(built)] == [".png"]


SEQUENCE = """
    import tvm
    from tvm import relax, te

    A = te.placeholder((24,), name="A")
    sch = tvm.s_tir.Schedule(te.create_prim_func([A, te.compute((24,), lambda i: A[i], name="Y")]))
    sch.mod.show()

    # %%
    outer, inner = sch.split(sch.get_loops(sch.get_sblock("Y"))[0], [None, 4])
    sch.show()

    # %%
    other = te.create_prim_func([A, te.compute((24,), lambda i: -A[i], name="Z")])
    text = str(other) + other.script()
    print(other.script())

    # %%
    sch.vectorize(inner)
    print("Now:", sch.mod)

    # %%
    x = relax.Var("x", relax.TensorType((64,), "float32"))
    builder = relax.BlockBuilder()
    with builder.function("main", [x]):
        builder.emit_func_output(relax.op.exp(x))
    model = relax.transform.LegalizeOps()(builder.get())
    model.show()

    # %%
    from tvm.s_tir import dlight
    with tvm.target.Target("nvidia/tesla-p100"):
        dlight.ApplyDefaultSchedule(dlight.gpu.Fallback())(model).show()
    """


def test_each_diagram_marks_what_changed_since_its_program_was_last_shown(gallery):
    gallery.settle(CAPTURE)
    gallery.tutorial("a", SEQUENCE)
    page = gallery.clean_build(python=RELAX).soup("auto/a.html")
    pictures = [figure.svg for figure in page.select("figure.relay-graph")]
    marks = [
        [len(each.select(f".rv-card.rv-{mark}")) for mark in ("added", "removed")]
        for each in pictures
    ]
    assert marks[:5] == [[0, 0], [2, 1], [0, 0], [0, 0], [0, 0]]
    assert "vectorized" in pictures[3].select_one(".rv-card.rv-changed").text
    assert len(pictures) == 6 and "threadIdx.x" in pictures[5].text
