import onnx.parser

from tests.cli.calls import render
from tests.readers import cases
from tests.sites import Site, directive

test_onnx = cases.tests("readers.importers.onnx_cases", ["relay", "relax"])
test_unimported = cases.tests("readers.importers.unimported_cases", ["relay", "relax"])
test_corpus = cases.tests("readers.importers.corpus_cases", ["relay", "relax"])
test_names = cases.tests("readers.importers.name_cases", ["relay", "relax"])

HEADER = '<ir_version: 8, opset_import: ["": 14]>'
MODEL = f"{HEADER} g (float[batch, 6] clip) => (float[batch, 6] mood) {{ mood = Tanh(clip) }}"


def test_shapes_and_passes_on_the_command_line(tmp_path):
    onnx.save(onnx.parser.parse_model(MODEL), tmp_path / "model.onnx")
    listing = render(tmp_path / "model.onnx", "--shapes", "batch=5", "--passes", "FuseOps(2)")
    assert "5×6" in listing and "mood" in listing and "FuseOps(2)" in listing


def test_code_that_imports_a_model_itself_draws_its_own_module(tmp_path):
    (tmp_path / "model.py").write_text(
        "import onnx.parser, tvm.relay\n"
        f"model = onnx.parser.parse_model({MODEL!r})\n"
        "module, _ = tvm.relay.frontend.from_onnx(model, {'clip': (7, 6)})\n",
        "utf-8",
    )
    assert "7×6" in render(tmp_path / "model.py")


def test_the_warning_about_unimported_nodes_is_repeated_from_the_cache(tmp_path):
    site = Site(tmp_path)
    text = f"{HEADER} g (float[3, 3] x) => (float y) {{ e = Exp(x) y = Det(e) }}"
    # As Hugging Face's cache holds a model.
    site.write("blobs/8fbe", onnx.parser.parse_model(text).SerializeToString())
    (site.source / "model.onnx").symlink_to("blobs/8fbe")
    site.page("index", directive(argument="model.onnx"))
    first, second = site.build(), site.build("html", "-D", "relayviz_execute=cached")
    [(where, message)] = first.warnings
    assert where == "index.rst:4" and second.warnings == first.warnings
    assert "Not imported by TVM 0.19: Det" in message and second.ops() == [["exp", "onnx.Det"]]
    site.clean_build("html", "-D", "suppress_warnings=relayviz.import")
