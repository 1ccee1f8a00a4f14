"""Runs the examples of docs/cli.rst and docs/extending.rst."""

import doctest
import re
import shlex
import shutil
from dataclasses import fields
from pathlib import Path
from textwrap import dedent

import pytest

from sphinxcontrib_relayviz.graph import Function, Graph, Node, Step, Type
from sphinxcontrib_relayviz.options import OPTIONS
from tests.cli.calls import relayviz, render
from tests.environments import ROOT, python
from tests.sites import Site, directive

DOCS = ROOT / "docs"


def page(name):
    return (DOCS / f"{name}.rst").read_text("utf-8")


def blocks(name, language):
    found = re.findall(rf"code-block:: {language}\n\n((?:   .*\n|\n)+)", page(name))
    assert found
    return [dedent(block).strip() + "\n" for block in found]


@pytest.fixture(autouse=True)
def models(tmp_path):
    shutil.copytree(DOCS / "models", tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("name", ["cli", "extending"])
def test_the_commands_print_what_the_page_shows(name):
    calls = re.findall(r"\$ relayviz render (.*)\n([^$]*)", "".join(blocks(name, "console")))
    assert calls
    for words, shown in calls:
        assert render(*shlex.split(words)) == shown


@pytest.mark.parametrize("words", ["render", "cache prune"])
def test_every_flag_is_documented(words):
    flags = set(re.findall(r"--[a-z-]+", relayviz(*words.split(), "--help").out))
    flags -= {"--help", *(f"--{name}" for name in OPTIONS)}  # Those are in the table of options.
    assert not {flag for flag in flags if f"``{flag}" not in page("cli")}


def test_the_python_session():
    (session,) = blocks("extending", "pycon")
    test = doctest.DocTestParser().get_doctest(session, {}, "extending", None, 0)
    assert doctest.DocTestRunner().run(test) == (0, 4)


def test_the_style_callback_in_conf_py(tmp_path):
    site = Site(tmp_path, *blocks("extending", "python"))
    for name in ("styles.py", "dense.py"):
        site.write(name, Path(name).read_text())
    site.page("index", directive(argument="dense.py"))
    soup = site.clean_build().soup()
    assert soup.select_one('[data-op="nn.dense"] title').text == "On the NPU"
    assert soup.select('[data-op="nn.dense"] [fill="#ffd700"]')
    assert not soup.select('[data-op="nn.softmax"] [fill]')


def test_the_reader_works_where_only_tvm_is_installed():
    listing = render("npu_program.py", "--python", python("tvm-0.26"))
    assert re.findall(r"npu\.(\w+).*int8; (.*)", listing) == [
        ("load", "bank 0"),
        ("matmul", "shift 7"),
        ("store", "bank 1"),
    ]


@pytest.mark.parametrize("record", [Step, Graph, Node, Type, Function])
def test_the_tables_have_every_field(record):
    heading = r"\n[~-]{3,}\n"
    section = re.search(rf"\n{record.__name__}{heading}(.*?){heading}", page("extending"), re.S)
    assert set(re.findall(r"^``(\w+)`` +[A-Z`]", section[1], re.M)) == {
        f.name for f in fields(record)
    }
