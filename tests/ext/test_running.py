"""What runs, where, and when: an incremental build always equals a clean one."""

import shutil

import pytest

from tests.environments import NO_TVM, RELAX
from tests.sites import PLAIN, directive

RELU = "from tvm import relay\nrelay.nn.relu(relay.var('x', shape=(1, 3)))"
SCRIPT = """
from tvm.script import ir as I, relax as R

@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor(("n", 3), "float32")):
        y = R.add(x, x)
        return y
"""
COUNTED = "open('../runs', 'a').write('.')\n"


def runs(site):
    return len((site.folder / "runs").read_text())


def test_one_page_shows_relay_and_relax_and_sphinx_imports_no_tvm(site):
    site.configure(f"""
        import sys
        relayviz_environments = {{"relax": {RELAX!r}}}
        def setup(app):
            app.connect("build-finished", lambda *_: print("has tvm:", "tvm" in sys.modules))
    """)
    site.page("index", directive(RELU), directive(SCRIPT, env="relax"))
    built = site.clean_build()
    assert built.ops() == [["nn.relu"], ["relax.add"]]
    assert "has tvm: False" in built.output
    assert "running models... " in built.output
    labels = [svg["aria-label"] for svg in built.soup().select("figure svg")]
    assert labels == ["1 operator, 1×3 to 1×3", "1 operator, n×3 to n×3"]


def test_files_are_found_beside_the_page_or_from_the_root(site):
    from tvm import ir, relay

    x = relay.var("x", shape=(2,))
    site.write("sub/model.py", RELU)
    site.write("text.relay", "def @main(%x: Tensor[(2), float32]) { exp(%x) }")
    site.write("sub/tvm.json", ir.save_json(ir.IRModule.from_expr(relay.log(x))))
    site.save("sub/ours.json", relay.tanh(x))
    names = ("model.py", "/text.relay", "tvm.json", "ours.json")
    site.page("sub/page", *(directive(argument=name, include_source="") for name in names))
    site.page("index")
    built = site.clean_build()
    assert built.ops("sub/page.html") == [["nn.relu"], ["exp"], ["log"], ["tanh"]]
    shown = [block.text.split()[0] for block in built.soup("sub/page.html").select("pre")]
    assert shown == ["from", "def"]


def test_context_var_and_no_graph(plain):
    plain.page(
        "index",
        directive("name = 'first'", context="", no_graph="", include_source=""),
        directive("chain('name' in dir())"),
        directive(context="", var="chain(name)"),
        directive("chain('name' in dir())", context="reset"),
    )
    built = plain.clean_build()
    assert built.ops() == [["False"], ["first"], ["False"]]
    assert built.soup().pre.text == "name = 'first'\n"


@pytest.mark.parametrize("arguments", [(), ("-j", "2")])
def test_an_incremental_build_equals_a_clean_one(plain, arguments):
    plain.configure(f"{PLAIN}import sys, os\nsys.path.insert(0, os.path.abspath('../lib'))")

    def write(name):
        plain.write("../lib/helper.py", f"NAME = '{name}'")
        plain.write("data.txt", name)
        plain.write("model.py", f"mod = chain('{name}')")
        plain.write("part.txt", directive(f"chain('{name}')"))
        first = directive(f"name = '{name}'", context="", no_graph="")
        plain.page("context", first, directive("chain(name)", context=""))

    plain.page("helper", directive("import helper\nchain(helper.NAME)"))
    plain.page("opened", directive("chain(open('data.txt').read())"))
    plain.page("file", directive(argument="model.py"))
    plain.page("included", ".. include:: part.txt\n")
    plain.page("other", directive("chain('same')"))
    plain.page("index")
    write("old")
    plain.clean_build("html", *arguments)
    write("new")
    again, clean = (plain.clean_build("html", *arguments, out=out) for out in ("out", "clean"))
    for page in ("helper", "opened", "file", "included", "context"):
        assert again.ops(f"{page}.html") == [["new"]]
        assert again.read(f"{page}.html") == clean.read(f"{page}.html")


def test_prose_captions_and_view_options_run_nothing(plain):
    plain.page("index", directive(f"{COUNTED}chain('a', 'b')"))
    plain.clean_build()
    code = directive(f"{COUNTED}chain('a', 'b')", caption="New", highlight="b", direction="LR")
    plain.page("index", "More prose.\n\n", code)
    assert plain.clean_build().soup().select_one(".rv-highlight")["data-op"] == "b"
    plain.clean_build("latex")
    assert runs(plain) == 1
    plain.clean_build("html", "-D", "relayviz_execute=always")
    assert runs(plain) == 2


def test_nothing_changed_writes_no_page(plain):
    plain.page("index", directive("chain('a')"))
    page = plain.clean_build().folder / "index.html"
    written = page.stat().st_mtime_ns
    plain.clean_build()
    assert page.stat().st_mtime_ns == written


def test_a_changed_setting_redraws(plain):
    plain.page("index", directive("chain(NAME)"))
    for name in ("old", "new"):
        plain.configure(f"{PLAIN}relayviz_setup += 'NAME = \"{name}\"'")
        assert plain.clean_build().ops() == [[name]]
    plain.configure(f"{PLAIN}relayviz_setup += 'NAME = 1'\nrelayviz_options = {{'highlight': '1'}}")
    assert plain.clean_build().soup().select(".rv-highlight")


def test_a_cache_builds_the_same_pages_elsewhere_with_no_tvm(site, tmp_path):
    site.configure("relayviz_cache_dir = 'cache'")
    weights = "import numpy\nw = numpy.full((300, 300), 0.123456, 'float32')\n"
    site.page("index", directive(f"{weights}{RELU}\nmod = relay.exp(relay.const(w))"))
    expected = site.clean_build().soup().figure
    cached = b"".join(path.read_bytes() for path in site.source.glob("cache/*/*"))
    assert len(cached) < 10_000
    assert b"0.1234" not in cached

    moved = type(site)(tmp_path / "elsewhere")
    shutil.copytree(site.source, moved.source, dirs_exist_ok=True)
    cached_only = ("html", "-W", "-D", "relayviz_execute=cached")
    assert moved.clean_build(*cached_only, python=NO_TVM).soup().figure == expected
    moved.clean_build("latex", *cached_only[1:], python=NO_TVM)

    moved.page("index", directive(RELU))
    built = moved.build(*cached_only, "--keep-going", python=NO_TVM)
    [(where, message)] = built.warnings
    assert (built.status, where, built.ops()) == (1, "index.rst:4", [[]])
    assert "is not in the cache" in message
    assert "-D relayviz_execute=auto" in message


def test_skip_is_silent_and_the_next_build_draws(plain):
    plain.page("index", directive("chain('a')", name="one"), ":relay-node:`one:a`\n")
    skipped = plain.clean_build("html", "-W", "-n", "-D", "relayviz_execute=skip")
    assert "left out" in skipped.soup().select_one("figure .rv-placeholder").text
    assert plain.clean_build().ops() == [["a"]]


def test_builders_that_show_no_picture_run_nothing(plain):
    plain.page("index", directive("raise SystemExit", caption="A caption"))
    assert "A caption" in plain.clean_build("gettext").read("index.pot")


def test_clean_builds_are_the_same_whatever_the_surroundings(tmp_path, site):
    random = """
        import random, numpy
        from tvm import relay
        names = {"a", "b", "c", "é"}
        total = relay.const(random.random()) + relay.const(numpy.random.rand())
        for name in names:
            total = total - relay.var(name, shape=(2,))
        total
    """
    results = []
    for each, arguments, env in (
        (site, (), {"PYTHONHASHSEED": "1", "LC_ALL": "C.UTF-8", "TZ": "UTC"}),
        (type(site)(tmp_path / "b"), ("-j", "2"), {"PYTHONHASHSEED": "2", "LC_ALL": "POSIX"}),
    ):
        each.configure("relayviz_cache_dir = 'cache'")
        resnet = "from tvm.relay import testing\ntesting.resnet.get_net(1, 10, 18)"
        each.page("resnet", directive(resnet, passes="SimplifyInference"))
        for number in range(5):
            each.page(f"page{number}", directive(random))
        each.page("index")
        html, latex = (each.clean_build(b, *arguments, env=env).folder for b in ("html", "latex"))
        files = [*each.source.glob("cache/*/*"), *html.glob("*.html"), *latex.glob("*.pdf")]
        results.append({path.name: path.read_bytes() for path in files})
    assert any(name.endswith(".pdf") for name in results[0])
    assert results[0].keys() == results[1].keys()
    assert [name for name in results[0] if results[0][name] != results[1][name]] == []
