import re

import numpy
import pytest
import tvm
from tvm import relay
from tvm.relay import testing

from sphinxcontrib_relayviz.readers import read
from sphinxcontrib_relayviz.readers.files.load import SourceError, load
from tests.readers import cases
from tests.readers.cases import only, operators

HEAD = "def @main(%x: Tensor[(2), float32], %y: Tensor[(3), float32]) {\n"
TEXT = f"// Ein Modell für zwei\n{HEAD}  %0 = nn.relu(%x);\n  add(%0, %x)\n}}\n"


@pytest.fixture
def loaded(tmp_path, capfd):
    def write_and_load(content, name="model.relay"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load(tmp_path / name)

    yield write_and_load
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "content",
    [
        f'#[version = "0.0.5"]\n{TEXT}',
        f'// Without #[version = "0.0.5"]\n{TEXT}// The end',
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("  ", "\t"),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("def @main", "fn "),
    ],
)
def test_text_as_people_save_it(loaded, content):
    graph = read(loaded(content))
    assert graph == read(loaded(TEXT))
    assert (operators(graph), graph.nodes[-1].shape) == (["nn.relu", "add"], (2,))


def test_constants_with_and_without_their_data(loaded):
    total = relay.var("x", shape=(2,)) + relay.const(numpy.array([1, 2], "float32"))
    module = relay.transform.InferType()(tvm.IRModule.from_expr(total))
    assert only(read(loaded(module.astext(show_meta_data=True))), kind="constant").value == (1, 2)
    constant = only(read(loaded(str(module))), kind="constant")
    assert (constant.shape, constant.value) == ((2,), None)


def test_each_function_numbers_its_own_values(loaded):
    other = "def @other(%v: float32) { %0 = exp(%v); tanh(%0) }"
    assert operators(read(loaded(TEXT + other))) == ["nn.relu", "add", "exp", "tanh"]


def test_a_sketch_in_text(loaded):
    assert operators(read(loaded("def @main(%x) { nn.relu(%x) }"))) == ["nn.relu"]


@pytest.mark.parametrize(
    ("content", "line", "message"),
    [
        (HEAD + "%0 = nn.relu(%x);\nadd(%0, %y)\n}", 3, "type error in add: Incompatible"),
        (HEAD + "%0 = add(%x, %y);\n\nnn.relu(%0)\n}", 2, "type error in add: Incompatible"),
        (HEAD + "\nnn.rleu(%x) }", 3, "`nn.rleu` not found"),
        (HEAD + "%0 = exp(%x);\nadd(%0, %z) }", 3, "%z is not defined"),
        (HEAD + "%0 = exp(%x);\nadd(%0, %7) }", 3, "%7 is not defined"),
        (HEAD + "%5 = add(%x, %y);\n\t%1 = exp(%5);\nexp(%1) }", 2, "type error in add"),
        (HEAD + "nn.relu(%x\n", 2, "expected a `\\)`"),
        ("def @f(%x) {\nadd(%x, meta[relay.Constant][0]) }", 2, "show_meta_data=True"),
        (HEAD + "%0 = exp(%x);\n%1 = nn.softmax(%0, axs=1);\n%1 }", 3, "have field 'axs'$"),
        (HEAD + "\nsplit(%x, indices_or_sections=meta[runtime.BoxInt][0]) }", 3, "show_meta_data"),
        (HEAD + "\nadd(%x, meta[relay.Call][0])\n}", 3, "relay.Call\\]\\[0\\] was left out"),
        (HEAD + "let %z: 5 = %x;\n%z }", 2, "failed to parse type found Integer"),
        (HEAD + "let %z: match = %x;\n%z }", 2, "failed to parse type found `match`"),
        ("fn (%a.b: float32) {\nadd(%a.b, %a.c) }", 2, "%a.c is not defined"),
        (HEAD + "%x }\n@k = primfn(p: handle) -> ()", 3, "lowered TIR.*save_json"),
        (TEXT.encode("latin-1"), 1, "not UTF-8"),
        ("// nothing", None, "no functions"),
        (" \n", None, "model.relay is empty"),
    ],
)
def test_faults_in_text(loaded, content, line, message):
    with pytest.raises(SourceError, match=message) as caught:
        loaded(content)
    assert caught.value.line == line
    assert "\n" not in str(caught.value) and len(str(caught.value)) < 200
    assert not re.search("0x|Token|Span", str(caught.value))


def test_relay_json(loaded):
    module = testing.mlp.get_workload(1)[0]
    assert read(loaded(tvm.ir.save_json(module), "model.JSON")) == read(module)


@pytest.mark.parametrize(
    ("content", "line", "message"),
    [
        ('{\n"root": }', 2, "not valid JSON"),
        ("[1]", None, "not written by tvm.ir.save_json"),
        ('{"root_index": 0, "metadata": {"tvm_version": "9.9"}}', None, "saved by TVM 9.9"),
        (tvm.ir.save_json(tvm.IRModule()).replace('"Map"', '""'), None, "is damaged"),
        (
            tvm.ir.save_json(tvm.IRModule()).replace('"root": 1', '"root": ""'),
            None,
            "json: Expect n",
        ),
        (tvm.ir.save_json(tvm.runtime.convert([1])), None, "holds Array"),
    ],
)
def test_faults_in_json(loaded, content, line, message):
    with pytest.raises(SourceError, match=message) as caught:
        loaded(content, "model.json")
    assert caught.value.line == line


@pytest.mark.parametrize("name", ["gone.relay", "gone.json", "gone.onnx", "gone.txt"])
def test_a_missing_file_is_named(tmp_path, name):
    with pytest.raises(SourceError, match=name):
        load(tmp_path / name)


# On later TVMs, save_json itself crashes with the current apache-tvm-ffi.
test_relax_json = cases.tests("readers.files.json_cases", ["relay", "tvm-0.25"])
