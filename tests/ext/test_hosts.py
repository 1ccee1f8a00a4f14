"""Diagrams among Sphinx's other features: suffixes, translations, conditions, copies and links."""

import os

import pytest
from babel.messages.catalog import Catalog
from babel.messages.pofile import read_po, write_po

from sphinxcontrib_relayviz.ext.diagrams.oplinks import python_names
from tests.sites import PLAIN, directive


def under(heading, text):
    return f".. {heading}\n\n" + "".join(f"   {line}\n" for line in text.splitlines())


def test_a_cache_among_the_pages_is_not_built_as_pages(plain):
    plain.configure(f"""{PLAIN}
source_suffix = {{".rst": "restructuredtext", ".txt": "restructuredtext"}}
relayviz_cache_dir = "cache"
""")
    plain.write("graphs/notes.txt", ":orphan:\n\nNotes\n=====\n")
    plain.page("index", directive("chain('a')"))
    plain.clean_build("text")
    assert list(plain.source.glob("cache/*/*.txt"))
    folder = plain.clean_build("text").folder
    assert sorted(each.name for each in folder.rglob("*.txt")) == ["index.txt", "notes.txt"]


def test_alt_is_translated(plain):
    plain.page("index", directive("chain('a')", alt="One *step*", caption="A chain"))
    with (plain.clean_build("gettext").folder / "index.pot").open("rb") as file:
        assert {message.id for message in read_po(file)} >= {"One *step*", "A chain"}
    catalog = Catalog("fr")
    catalog.add("One *step*", "Une *étape*")
    catalog.fuzzy = False
    with plain.write("locales/fr/LC_MESSAGES/index.po", "").open("wb") as file:
        write_po(file, catalog)
    built = plain.clean_build("html", "-D", "language=fr", out="fr")
    assert built.soup().svg["aria-label"] == "Une *étape*"


def test_a_link_into_what_the_build_leaves_out_warns_and_is_no_link(plain):
    plain.configure(f"{PLAIN}extensions += ['sphinx.ext.ifconfig', 'sphinx.ext.todo']")
    conditions = {
        "shown": "only:: html",
        "tagged": "only:: draft",
        "configured": "ifconfig:: version == '2'",
        "noted": "todo::",
    }
    plain.page(
        "index",
        *(f":relay-node:`{name} <{name}:a>`\n\n" for name in conditions),
        under("only:: draft", ":relay-node:`alike <tagged:a>`\n\n"),
        *(under(each, directive("chain('a')", name=name)) for name, each in conditions.items()),
    )
    built = plain.build()
    assert [where for where, _ in built.warnings] == ["index.rst:6", "index.rst:8", "index.rst:10"]
    assert "'only:: draft', which this build leaves out" in built.warnings[0][1]
    assert [link.text for link in built.soup().select(".body p > a")] == ["shown"]
    built = plain.clean_build(
        "html", "-t", "draft", "-Dversion=2", "-Dtodo_include_todos=1", out="b"
    )
    page = built.soup()
    assert [bool(page.find(id=a["href"][1:])) for a in page.select(".body p > a")] == [True] * 5


def test_a_copy_in_a_todo_list_has_styles_links_and_ids_of_its_own_and_stays_fresh(plain):
    plain.configure(f"{PLAIN}extensions += ['sphinx.ext.todo']\ntodo_include_todos = True")
    plain.write("deep/ops", "nn.relu")
    plain.page("deep/notes", under("todo::", directive("chain(open('ops').read())")))
    plain.page("copies", ".. todolist::\n")
    plain.page(
        "index", ".. py:function:: tvm.relay.nn.relu(x)\n\n.. todolist::\n\n", directive("chain()")
    )
    built = plain.clean_build()
    page = built.soup("copies.html")
    assert page.select("link[href*='relayviz.css']") and page.select("script[src*='relayviz.js']")
    assert page.select_one("[data-op] a")["href"] == "index.html#tvm.relay.nn.relu"
    ids = [each["id"] for each in built.soup().select("figure [id]")]
    assert len(ids) == len(set(ids)) >= 2
    plain.write("deep/ops", "tanh")
    assert plain.clean_build().ops("copies.html") == [["tanh"]]


def test_htmlhelp_gets_png(plain):
    plain.page("index", directive("chain('a')", alt="A chain", name="it"), ":relay-node:`it:a`\n")
    built = plain.clean_build("htmlhelp")
    page = (built.folder / "index.html").read_text("cp1252")
    assert "<svg" not in page and "relayviz.js" not in page
    (image,) = built.folder.glob("_images/*")
    assert f'alt="A chain" src="_images/{image.name}"' in page
    assert image.read_bytes().startswith(b"\x89PNG")


@pytest.mark.skipif(os.name == "nt", reason="links need rights there")
def test_a_folder_of_links_finds_the_files_beside_the_real_pages(plain):
    plain.write("part/model.py", "chain('beside')")
    plain.write("part/other.py", "chain('other')")
    plain.write("part/ops", "read")
    plain.write("top.py", "chain('top')")
    (plain.source / "part/chosen.py").symlink_to("model.py")
    plain.page(
        "part/page",
        directive(argument="chosen.py", include_source=""),
        directive(argument="/top.py"),
        directive("chain(open('ops').read())"),
    )
    plain.page("index")
    real, plain.source = plain.source, plain.folder / "staging"
    (plain.source / "part").mkdir(parents=True)
    for name in ("conf.py", "index.rst", "part/page.rst"):
        (plain.source / name).symlink_to(real / name)
    assert plain.clean_build().ops("part/page.html") == [["beside"], ["top"], ["read"]]

    (real / "part/chosen.py").unlink()
    (real / "part/chosen.py").symlink_to("other.py")
    built = plain.clean_build()
    assert built.ops("part/page.html")[0] == ["other"]
    assert "other" in built.soup("part/page.html").select_one(".highlight-python").text


def test_a_warning_cannot_reorder_or_recolour_the_terminal(plain):
    plain.page("index", directive(r"raise ValueError('a\u202eb\x1b[8mc')"))
    built = plain.build("text")
    assert r"a\u202eb" in built.warnings[0][1]
    assert not {"\u202e", "\x1b"} & set(built.output + built.read("index.txt"))


def test_dynamic_and_distributed_operators_lead_to_functions_that_tvm_has():
    import tvm.relax.op.distributed
    import tvm.relay

    def exists(name):
        found = tvm
        for part in name.split(".")[1:]:
            found = getattr(found, part, None)
        return callable(found)

    names = map(str, tvm.ir.Op.list_op_names())
    ops = [op for op in names if op.startswith(("dyn.", "relax.dist."))]
    assert len(ops) >= 20
    assert [op for op in ops if not any(map(exists, python_names(op)))] == []


def test_a_large_diagrams_files_go_when_no_page_needs_them(plain):
    def files():
        folder = plain.clean_build().folder / "_static/relayviz"
        return {each.name for each in folder.iterdir()}

    def large(word):
        return directive(f"chain(*(f'{word}{{n}}' for n in range(400)))", detail="overview")

    plain.page("kept", large("kept"))
    plain.page("index")
    kept = files()
    plain.write("../out/html/_static/relayviz/mine.js", "")
    plain.page("index", large("early"))
    early = files() - kept - {"mine.js"}
    plain.page("index", large("late"))
    assert kept and early
    assert (now := files()) > kept | {"mine.js"} and now.isdisjoint(early)
    plain.page("index")
    assert files() == kept | {"mine.js"}


def test_a_target_that_this_tvm_lacks_costs_its_step_alone(site):
    code = "from tvm import relay\nrelay.exp(relay.var('x', shape=(2,)))"
    site.page("index", directive(code, codegen="vulkan"))
    for _ in "cold", "cached":
        built = site.build("html", "-E")
        [(place, message)] = built.warnings
        assert place == "index.rst:5" and "without code generation for vulkan" in message
        assert built.ops() == [["exp"]]
