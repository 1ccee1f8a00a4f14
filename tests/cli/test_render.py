"""What `relayviz render` reads, and how it fails."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from sphinxcontrib_relayviz import saved
from tests.cli.calls import command, relayviz, render
from tests.environments import EVERY_TVM, NO_TVM, RELAX, RELAY, ROOT, python
from tests.runner.project import RELAY_CODE, SCRIPT, SETUP, eventually, is_alive

SAVED = ROOT / "tests/fixtures/format1/partitioned.json"
TE = """\
from tvm import te
A = te.placeholder((64, 32), name="A")
B = te.compute((64, 32), lambda i, j: A[i, j] * 2, name="B")
"""


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode())
    return name


def operators(file, *arguments, **options):
    render(file, "-o", "out.json", *arguments, **options)
    series = saved.loads(Path("out.json").read_text())
    return [[node.op for node in step.graph.nodes if node.kind == "op"] for step in series]


def test_a_script_runs_here_and_imports_its_neighbours():
    write("op.txt", "tanh")
    write("my modèls/layers.py", f"{RELAY_CODE}y = getattr(relay, open('op.txt').read())(x)")
    model = write("my modèls/a net.py", "\ufeffimport layers\r\nprint('noise')\r\nlayers.y\r\n")
    listing = render(model)
    assert "tanh(%0)" in listing and "1×3" in listing and "noise" not in listing
    assert sorted(os.listdir()) == ["my modèls", "op.txt"]


@pytest.mark.parametrize("name", ["out.txt", "out.json"])
def test_a_target_that_this_tvm_lacks_is_a_warning(name):
    model = write("m.py", f"{RELAY_CODE}relay.exp(x)")
    called = relayviz("render", model, "--codegen", "vulkan", "-o", name)
    assert "without code generation for vulkan" in called.errors and "--python" in called.errors
    assert "exp" in Path(name).read_text("utf-8")


def test_relay_text_and_tvms_json():
    text = write("m.relay", "def @main(%x: Tensor[(2), float32]) { exp(%x) }")
    assert operators(text) == [["exp"]]
    code = f"{RELAY_CODE}import tvm; print(tvm.ir.save_json(tvm.IRModule.from_expr(relay.log(x))))"
    assert operators(write("m.json", subprocess.check_output([RELAY, "-c", code], text=True))) == [
        ["log"]
    ]


def test_onnx():
    import onnx.parser

    text = '<ir_version: 8, opset_import: ["": 13]> m (float[2] x) => (float[2] y) { y = Relu(x) }'
    onnx.save(onnx.parser.parse_model(text), "m.onnx")
    assert operators("m.onnx") == [["nn.relu"]]
    assert operators("m.onnx", "--python", RELAX) == [["relax.nn.relu"]]


def test_var_compare_and_passes():
    model = write("m.py", f"{RELAY_CODE}a = relay.exp(x)\nb = a + relay.sqrt(relay.const(4.0))")
    assert operators(model, "--var", "b", "--compare", "a") == [["exp"], ["exp", "sqrt", "add"]]
    assert operators(model, "--var", "b", "--passes", "FoldConstant")[1] == ["exp", "add"]


def test_python_picks_the_interpreter():
    os.symlink(Path(python("tvm-0.26")).parent.parent, "env")
    found = operators(write("m.py", SCRIPT), "--python", "env/bin/python", python=NO_TVM)
    assert found == [["relax.add"]]


def test_a_te_schedule():
    model = write("m.py", f"{TE}s = te.create_schedule(B.op)\ns[B].split(B.op.axis[0], 4)\ns")
    render(model, "-o", "s.json")
    assert "B[i, j] = A[i, j]" in render("s.json")
    assert "range(16)" in render("s.json", "--view", "schedule")
    assert "i.outer" in render("s.json", "--view", "itervars")


@pytest.mark.parametrize("name", EVERY_TVM)
def test_a_tir_function(name):
    model = write("m.py", f"{TE}te.create_prim_func([A, B])")
    listing = render(model, "--python", python(name), "--view", "schedule")
    assert listing.index("range(64)") < listing.index("range(32)") < listing.index("B[")


def test_view_options_reach_the_picture():
    listing = render(SAVED, "--focus", "nn.relu", "--radius", "0", "--detail", "OPS")
    assert "relu" in listing and "split" not in listing


def test_a_selector_that_matches_nothing_warns():
    called = relayviz("render", SAVED, "--highlight", "nn.rlu", "-o", "out.svg")
    assert called.status == 0 and Path("out.svg").is_file()
    assert "warning: --highlight 'nn.rlu' matches nothing" in called.errors


def test_a_saved_graph_from_another_program_keeps_all_its_data():
    text = (ROOT / "docs/models/scale.json").read_text().replace("0.5", "NaN")
    render(write("m.json", text), "-o", "out.json")
    copy, original = (
        json.loads(e, parse_constant=str) for e in (Path("out.json").read_text(), text)
    )
    assert copy == original


def test_a_saved_graph_says_that_it_ignores_view_options():
    called = relayviz("render", SAVED, "-o", "out.json", "--detail", "full")
    assert called.status == 0 and "Give --detail when you draw it" in called.errors


@pytest.mark.parametrize("name", ["looks/mine.py:style", "looks.mine:style", "looks.mine.style"])
def test_a_style_callback(name):
    code = (
        "def style(node):\n print('noise')\n return {'class': 'mine'} if node.op == 'add' else {}"
    )
    write("looks/mine.py", code)
    called = relayviz("render", SAVED, "--node-style", name, "-o", "out.svg")
    assert (called.status, called.out) == (0, "")
    assert 'mine" data-op="add"' in Path("out.svg").read_text("utf-8")


def test_idioms_of_ones_own():
    model, idioms = (ROOT / "docs/models" / name for name in ("lora_model.py", "lora.py"))
    options = "--detail", "overview", "--idioms", idioms, "--explain", "MLP"
    called = relayviz("render", model, *options)
    assert called.out.count("LoRA linear") >= 2 and "rank 8" in called.out
    assert "no MLP ends at dense" in called.errors and "it has no activation" in called.errors


BARE = ("--python", NO_TVM)


@pytest.mark.parametrize(
    ("name", "text", "arguments", "message"),
    [
        ("m.py", "x = 1\nx / 0", BARE, "m.py:2: ZeroDivisionError: division by zero"),
        ("m.py", "\n\nif", BARE, "m.py:3: SyntaxError"),
        ("m.py", "import tvm", BARE, "name an interpreter that has it with --python.\n"),
        ("m.py", "import absent", BARE, "add its folder to PYTHONPATH."),
        ("m.py", "", BARE, "m.py: the code defines nothing that can be drawn"),
        ("m.py", "raise MemoryError", BARE, "Make the model smaller.\n"),
        ("m.py", f"{SETUP}a, b = card(1), card(2)", BARE, "a, b. Name one with --var"),
        ("m.py", f"{SETUP}a = card(1)", (*BARE, "--var", "b"), "m.py: --var: name 'b' is not"),
        ("m.py", "while 1: pass", (*BARE, "--timeout", "1"), "m.py:1: the code was stopped"),
        ("m.py", "from tvm import relay", ("--python", RELAX), "[relay]) with --python."),
        ("m.py", "", ("--python", "false"), "Check that --python names a Python"),
        ("m.py", f"{RELAY_CODE}x", ("--passes", "Nope"), "m.py: --passes: "),
        ("m.relay", "def @main() {\n nope(1)\n}", (), "m.relay:2: "),
        ("m.onnx", "text", (), "ONNX"),
        ("m.json", '{"relayviz_graph": 1,\n"steps": [', (), "m.json:2: not valid JSON"),
        ("m.json", SAVED.read_text(), ("--var", "x"), "--var: a saved graph has no code for"),
        ("m.json", SAVED.read_text(), ("--function", "f"), "m.json: there is no function 'f'"),
        ("m.json", SAVED.read_text(), ("--dot", "false"), "false failed"),
        ("m.json", SAVED.read_text(), ("--layout-timeout", "1e-6"), "raise --layout-timeout"),
        ("m.json", SAVED.read_text(), ("--node-style", "math.sqrt"), "callback failed on x"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_failure_names_its_cause_and_keeps_the_old_file(name, text, arguments, message):
    write("out.svg", "old")
    called = relayviz("render", write(name, text), "-o", "out.svg", *arguments)
    assert called.status == 1 and called.errors.startswith(f"relayviz: {name}")
    assert message in called.errors
    assert "relayviz_" not in called.errors and "conf.py" not in called.errors
    assert Path("out.svg").read_text() == "old" and sorted(os.listdir()) == [name, "out.svg"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("absent.py", "there is no file absent.py"),
        ("notes.txt", "notes.txt is not a .py, .relay, .onnx, .pt2 or .json file"),
        ("m.json -o out.gif", "out.gif is not a .html, .svg, .pdf"),
        ("m.json -o folder.svg", "folder.svg is not a plain file"),
        ("m.json -o ./m.json", "m.json is the file to draw"),
        ("m.json --detail most", "--detail: 'most' is not one of auto"),
        ("m.json --radius -1", "--radius: '-1' is not a whole number"),
        ("m.json --timeout nan", "'nan' is not a positive number"),
        ("m.json --python notes.txt", "notes.txt is not a program"),
        ("m.json --passes A --compare b", "cannot go together"),
        ("m.json --idioms bad.py", "NameError at line 2"),
        ("m.json --idioms math", "math does not call register_idiom"),
        ("m.json --explain nope", "'nope' is not one of sum, rotary embedding"),
        ("m.json --node-style bad.py", "name a function too"),
        ("m.json --node-style bad.py:f", "NameError at line 2"),
        ("m.json --node-style math.pi", "math.pi is not a function"),
    ],
)
def test_a_wrong_call(words, message):
    for name in ("m.json", "notes.txt", "bad.py", "folder.svg/file"):
        write(name, "\noops")
    called = relayviz("render", *words.split())
    assert called.status == 2 and message in called.errors


def test_the_output_may_be_in_a_new_folder_or_a_link():
    render(SAVED, "-o", "new/folder/OUT.TXT")
    os.symlink("new/folder/OUT.TXT", "link.txt")
    render(SAVED, "-o", "link.txt", "--detail", "full")
    assert Path("new/folder/OUT.TXT").read_text("utf-8") == render(SAVED, "--detail", "full")


def test_a_write_that_fails_half_way_keeps_the_old_file():
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    write("out.txt", "old")
    environment = {"PYTHONDONTWRITEBYTECODE": "1"}
    called = relayviz("render", SAVED, "-o", "out.txt", preexec_fn=limit, env=environment)
    assert called.status == 1 and "cannot write out.txt: File too large" in called.errors
    assert os.listdir() == ["out.txt"] and Path("out.txt").read_text() == "old"


def test_a_terminal_without_unicode():
    assert r"?\xd78 float32" in render(SAVED, env={"PYTHONIOENCODING": "ascii"})


def test_a_closed_pipe_is_quiet():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(command("render", SAVED), stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_an_interrupt_is_quiet_and_ends_the_model():
    write("m.py", "import os, time\nos.mkdir(f'{os.getpid()}.pid')\ntime.sleep(600)")
    with subprocess.Popen(
        command("render", "m.py", *BARE, python=sys.executable),
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        eventually(lambda: any(Path().glob("*.pid")))
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)
    eventually(lambda: not is_alive(int(next(Path().glob("*.pid")).stem)))
