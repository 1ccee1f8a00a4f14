"""What the option `output` keeps of what a block prints."""

import re

import pytest

from sphinxcontrib_relayviz.runner.jobs import Snippet
from tests.environments import RELAY
from tests.runner.project import RELAY_CODE


def printing(code):
    return Snippet(f"import ctypes, os, sys, tempfile\n{code}", output=True, draw=False)


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("print('  é <b>')\nos.write(1, b'raw\\n')\nprint('end')", "  é <b>\nraw\nend"),
        ("ctypes.CDLL(None).puts(b'native')", "native"),
        ("os.system('echo child')", "child"),
        ("print('log', file=sys.stderr)", ""),
        ("print('\\x1b[31mred\\x1b[0m\\r\\n10%\\r100%')", "red\n100%"),
        ("print(object(), hex(id([])), id([]))", "<object object at 0x…> 0x… 0x…"),
        ("print('0xffffffff 0x3FF0000000000000', 10**14)", f"0xffffffff 0x3FF{'0' * 13} {10**14}"),
        ("print(__file__, os.getcwd(), os.path.abspath('a/b.onnx'))", "<block> . a/b.onnx"),
        ("print(os.path.abspath('../other/m.onnx'), os.__file__)", "…/m.onnx …/os.py"),
        ("print(tempfile.TemporaryDirectory().name, repr('/usr/share/x'))", "… '…/x'"),
        ("print('/encoder/Conv a/usr/b n /2 </p>')", "/encoder/Conv a/usr/b n /2 </p>"),
    ],
)
def test_what_is_shown(run, code, shown):
    assert run(printing(code)).output == shown


def test_each_block_of_a_chain_has_its_own_and_the_setup_has_none(run):
    outcomes = run(printing("print(1)"), Snippet("print(2)", draw=False), printing("print(3)"))
    assert [each.output for each in outcomes] == ["1", "", "3"]
    assert run(printing("print(1)"), setup="print(0)").output == "1"


@pytest.mark.parametrize("line", ["'x'", "'x' * 2**20"])
def test_it_is_bounded(run, line):
    output = run(
        printing(f"print('first')\nfor _ in range(2100 // len({line}) + 9): print({line})")
    )
    lines = output.output.split("\n")
    assert (lines[0], lines[-1]) == ("first", "[the rest is left out]")
    assert len(lines) <= 2001 and len(output.output) < 200_000


def test_it_is_cached_without_the_values_of_variables(project, monkeypatch):
    for variable, value in {"HUB_TOKEN": "a1b2", "MIRROR": "me:pw@host", "TARGET": "llvm"}.items():
        monkeypatch.setenv(variable, value)
    snippet = printing("print(os.environ['MIRROR'], os.environ['TARGET'], 'Bearer a1b2')")
    for mode in ("auto", "cached"):
        assert project.build(snippet, mode=mode).output == "$MIRROR llvm Bearer $HUB_TOKEN"


def test_relays_bytecode_is_the_same_on_every_run(run):
    code = f"{RELAY_CODE}import tvm\nvm = relay.vm.compile(tvm.IRModule.from_expr(x + x), 'llvm')\n"
    output = run(printing(f"{code}print(vm.bytecode, vm.mod)"), python=RELAY).output
    assert re.search(r"^ *\d: 16 0x… 64 .*# alloc_storage", output, re.MULTILINE)
    assert output.endswith("Module(VMExecutable, 0x…)")
    assert not re.search("[0-9a-f]{7}", output)
