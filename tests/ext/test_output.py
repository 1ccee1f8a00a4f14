"""The option `output`, and figures that share a run."""

import subprocess

from tests.environments import NO_TVM
from tests.runner.project import SETUP
from tests.sites import PLAIN, directive

LISTING = "print('@main:')\nprint('  call <add> θ')\nprint('  ret', open('n').read())\n"


def outputs(built):
    return [each.text.strip("\n") for each in built.soup().select(".relay-output")]


def test_it_is_shown_by_every_builder_and_follows_its_inputs(plain):
    plain.configure(f"{PLAIN}numfig = True")
    alone = {"no_graph": "", "output": "", "start_at": "ret", "caption": "End", "name": "end"}
    figure = directive(f"{LISTING}chain('a')", output="", include_source="")
    plain.page("index", figure, directive(LISTING, **alone), "See :numref:`end`.\n")
    for number in "12":
        plain.write("n", number)
        built = plain.clean_build()
        assert outputs(built) == [f"@main:\n  call <add> θ\n  ret {number}", f"ret {number}"]
    assert built.ops() == [["a"]]
    assert "See Listing 1." in built.soup().text
    cached = "-D", "relayviz_execute=cached"
    assert "     call <add> θ" in plain.clean_build("text", *cached).read("index.txt")
    assert "ret 2" in plain.clean_build("latex", *cached).read("test.tex")


def test_output_that_is_not_there_is_a_warning(plain):
    options = {"no_graph": "", "output": ""}
    blocks = [directive(code, **options) for code in ("a = 1", "print('secret')\n1 / 0")]
    plain.page("index", *blocks, directive("print('a')", end_at="b", **options))
    built = plain.build()
    causes = ("printed nothing", "ZeroDivisionError", "'b' matches no line")
    assert all(a in b for a, (_, b) in zip(causes, built.warnings, strict=True))
    failed, whole = outputs(built)
    assert ("ZeroDivisionError" in failed, "secret" in failed, whole) == (True, False, "a")
    plain.page("index", directive("print('new')", **options))
    [(_, message)] = plain.build("html", "-D", "relayviz_execute=cached").warnings
    assert "is not in the cache" in message


def test_figures_on_several_pages_run_their_pipeline_once(site):
    code = """
        from tvm import relay
        def counted(module):
            with open("runs", "a") as file:
                file.write("x")
            return module
        relay.exp(relay.var("x", shape=(2,)))
    """
    passes = "counted, FuseOps"
    site.page("a", directive(code, passes=passes, step="0"))
    site.page("b", directive(code, passes=passes, view="text", step="last"))
    site.page("index", directive(code, passes=passes, codegen="c", view="text", step="last"))
    built = site.clean_build()
    assert (site.source / "runs").read_text() == "x"
    assert built.ops("a.html") == [["exp"]]
    assert "Primitive=1" in built.soup("b.html").text
    assert "expf(" in built.soup().text


def test_the_log_says_why_a_block_runs_on_each_build(plain):
    plain.page("index", directive("import os\nchain(os.system('true'))"), directive("chain('a')"))
    said = [line for line in plain.clean_build().output.split("\n") if "on each build" in line]
    (line,) = said
    assert "index.rst:4 runs again on each build: it starts a child process" in line


def test_the_command_prints_it_first_and_still_takes_a_file_for_that_flag(tmp_path):
    model = tmp_path / "model.py"
    model.write_text(f"{SETUP}print('made', object())\ncard('first')")
    command = [NO_TVM, "-m", "sphinxcontrib_relayviz", "render", model, "--output"]
    printed, _, listing = subprocess.check_output(command, text=True).partition("\n\n")
    assert (printed, "first" in listing) == ("made <object object at 0x…>", True)
    assert subprocess.check_output([*command, tmp_path / "out.txt"]) == b""
    assert (tmp_path / "out.txt").read_text() == listing
