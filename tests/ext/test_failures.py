"""Each mistake gives one short warning at the author's line, on every build."""

import re

import pytest

from tests.environments import NO_TVM, RELAX
from tests.sites import PLAIN, directive

X = "from tvm import relay\nx = relay.var('x', shape=(1, 3))\n"
#: A block, the text of the line to blame, and words of the warning.
FAULTS = [
    (directive("a = 1\n1 / 0\nb = 2"), "1 / 0", "ZeroDivisionError"),
    (directive("a = 1\ndef f(:"), "def f(:", "SyntaxError"),
    (directive("import ctypes\nctypes.string_at(0)"), "ctypes.string_at(0)", "SIGSEGV"),
    (directive("a = 1\nexit(3)"), "exit(3)", "exit"),
    (directive("a = 1\nwhile True: pass", timeout=1), "while True: pass", ":timeout:"),
    (directive("print(a)"), "print(a)", "give both :context:"),
    (directive(X, var="[x + x, x * x]"), ":var: [x + x, x * x]", "of type list"),
    (directive(f"{X}relay.transform.FuseOps(x)"), "relay.transform.FuseOps(x)", ": expected int"),
    (directive("input()"), "input()", "input"),
    (directive("import tvm.ir", env="bare"), "import tvm.ir", "TVM"),
    (directive("from tvm import relay as r", env="relax"), "from tvm import relay as r", "0.19"),
    (directive(X, var="nothing"), ":var: nothing", "nothing"),
    (directive(f"{X}x", passes="FoldConstants"), ":passes: FoldConstants", "FoldConstants"),
    (directive("x", env="gpu"), ":env: gpu", "which has bare, default, relax"),
    (directive("x", detail="some"), ":detail: some", "is not one of"),
    (directive("x", higlight="x"), ":higlight: x", "is it 'highlight'?"),
    (directive("x", focus="a[b"), ":focus: a[b", "cannot read the selector"),
    (directive(f"{X}x", function="other"), ":function: other", "no function 'other'"),
    (directive(f"{X}x", view="schedule"), ":view: schedule", "needs TE or TIR"),
    (directive(argument="gone.py"), ".. relay-graph:: gone.py", "there is no file"),
    (directive(argument="model.pt"), ".. relay-graph:: model.pt", "is not a .py"),
]


def test_each_fault_warns_at_its_line_on_every_build_and_harms_no_other(site):
    site.configure(f"relayviz_environments = {{'relax': {RELAX!r}, 'bare': {NO_TVM!r}}}")
    path = site.page("index", *(block for block, _, _ in FAULTS), directive(f"{X}relay.exp(x)"))
    lines = [line.strip() for line in path.read_text().splitlines()]
    first, second = site.build(), site.build("html", "-W", "--keep-going")
    assert first.warnings == second.warnings
    assert (first.status, second.status) == (0, 1)
    places = [f"index.rst:{lines.index(text) + 1}" for _, text, _ in FAULTS]
    assert [where for where, _ in first.warnings] == places
    for (_, _, words), (_, message) in zip(FAULTS, first.warnings, strict=True):
        assert words in message
        assert len(message) < 500
        assert not re.search(r"\d\d:\d\d:\d\d|\.(h|cc):\d", message)
    assert second.ops() == [[]] * len(FAULTS) + [["exp"]]
    assert len(second.soup().select("figure .rv-placeholder")) == len(FAULTS)


def test_a_type_error_gives_its_cause_and_no_native_frames(site):
    site.page("index", directive(f"{X}x + relay.var('y', shape=(2, 5))"))
    [(where, message)] = site.build().warnings
    assert where.startswith("index.rst:")
    assert "broadcast" in message.lower()
    assert "tvm::" not in message


def test_an_input_is_not_drawn_in_place_of_what_a_block_ends_in(site):
    endings = "x + x, x * x", "{'sum': x + x}", "def net(): return x + x\nnet"
    site.page("index", *(directive(X + ending) for ending in endings))
    built = site.build()
    assert built.ops() == [[]] * 3
    for (_, message), kind in zip(built.warnings, ("tuple", "dict", "function"), strict=True):
        assert kind in message


def test_a_broken_block_leaves_no_old_picture_and_mends(plain):
    plain.page("index", directive("chain(open('name').read())"))
    name = plain.write("name", "old")
    plain.clean_build()
    name.unlink()
    broken = plain.build()
    assert (len(broken.warnings), broken.ops()) == (1, [[]])
    assert str(plain.folder) not in broken.read("index.html")
    plain.write("name", "new")
    assert plain.clean_build().ops() == [["new"]]


@pytest.mark.parametrize("arguments", [(), ("-j", "2")])
def test_lines_are_those_of_the_authors_own_file(plain, arguments):
    plain.configure(f"""{PLAIN}
import os, sys
sys.path.insert(0, os.path.abspath("."))
extensions += ["myst_parser", "sphinx.ext.autodoc"]
""")
    plain.write("part.txt", f"Prose.\n\n{directive('1 / 0')}")
    plain.page("a", ".. include:: part.txt\n")
    plain.write("b.md", "# Title\n\n```{relay-graph}\n:caption: B\n\na = 1\n1 / 0\n```\n")
    plain.write("model.py", "a = 1\n\n1 / 0\n")
    plain.page("c", directive(argument="model.py"))
    docstring = '"""Does.\n\n    .. relay-graph::\n\n       a = 1\n       1 / 0\n    """'
    plain.write("kit.py", f"import os\n\n\ndef f():\n    {docstring}\n")
    plain.page("d", ".. autofunction:: kit.f\n")
    plain.page("e", "- An item.\n\n  .. note::\n\n     .. relay-graph::\n\n        1 / 0\n")
    plain.page("index")
    places = [where for where, _ in plain.build("html", *arguments).warnings]
    assert places == ["part.txt:5", "b.md:7", "model.py:3", "kit.py:10", "e.rst:10"]


def test_a_selector_that_matches_nothing_warns_and_the_picture_stands(plain):
    plain.page("index", directive("chain('conv2d')", caption="C", highlight="conv2"))
    for _ in range(2):
        built = plain.build()
        [(where, message)] = built.warnings
        assert (where, built.ops()) == ("index.rst:6", [["conv2d"]])
        assert "Did you mean 'conv2d'?" in message


def test_warnings_can_be_suppressed_by_subtype(plain):
    plain.configure(f"{PLAIN}suppress_warnings = ['relayviz.exec', 'relayviz.ref']")
    blocks = directive("1 / 0"), directive("chain('a')", highlight="b"), ":relay-node:`no:a`\n"
    plain.page("index", *blocks)
    [(_, message)] = plain.build().warnings
    assert "'b' matches nothing" in message


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("relayviz_execute = 'never'", "is not one of auto, always, cached, skip"),
        ("relayviz_jobs = 0", "positive number of workers"),
        ("relayviz_options = {'detial': 'ops'}", "is it 'detail'?"),
        ("relayviz_node_style = 'no.such'", "cannot import 'no.such'"),
        ("relayviz_environments = ['python']", "a dict of names and paths"),
    ],
)
def test_a_wrong_setting_stops_the_build_and_is_named(site, setting, words):
    site.configure(setting)
    site.page("index")
    built = site.build()
    assert built.status == 2
    assert f"{setting.split()[0]} in conf.py: " in built.output
    assert words in built.output


def test_a_missing_dot_program_is_a_warning(plain):
    plain.configure(f"{PLAIN}relayviz_dot = 'no/dot'")
    plain.page("index", directive("chain('a')"))
    [(where, message)] = plain.build().warnings
    assert where == "index.rst:4"
    assert "cannot run Graphviz" in message


def test_a_huge_graph_is_refused_before_it_is_read(site):
    # Reading would end in the type error.
    code = f"{X}for _ in range(50_000):\n    x = relay.exp(x)\nx + relay.var('y', shape=(2, 5))"
    site.page("index", directive(code))
    [(where, message)] = site.build().warnings
    assert where == "index.rst:4"
    assert "50,001 operators" in message
    assert "focus or function" in message


def test_what_went_wrong_is_in_the_log_and_in_no_file_of_the_site(plain):
    plain.configure(f"""{PLAIN}
import os
relayviz_manifest = True
def relayviz_node_style(node):
    if node.op == "styled":
        raise KeyError(os.environ["TOKEN"])
""")
    secret, start = "made_up_123", "import os, subprocess, sys\ntoken = os.environ['TOKEN']\n"
    blocks = {
        "subprocess.run(['false', token], check=True)": "its code raised CalledProcessError",
        "open(f'/srv/{token}/m.onnx')": "its code raised FileNotFoundError",
        "sys.exit(token)": "its code raised SystemExit",
        "os.write(2, token.encode())\nos.abort()": "the code crashed Python (SIGABRT)",
        "globals()[token] = chain('a')\nb = chain('b')": "its code or its file gave no graph",
        "chain('styled')": "drawing it raised KeyError",
    }
    option = directive(start, var="int(token)")
    plain.page("index", *(directive(start + code) for code in blocks), option)
    for builder in ("text", "html"):
        built = plain.build(builder, env={"TOKEN": secret})
    assert [secret in message for _, message in built.warnings] == [True] * (len(blocks) + 1)
    assert [each.text for each in built.soup().select(".rv-placeholder")] == [
        f"This diagram could not be drawn: {cause}. The build's log says more."
        for cause in (*blocks.values(), "its option var raised ValueError")
    ]
    files = [path for path in (plain.folder / "out").rglob("*") if path.is_file()]
    assert [path for path in files if b"made_up" in path.read_bytes()] == []
