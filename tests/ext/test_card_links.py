"""Links from cards to API documentation, and from prose to cards."""

import zlib
from urllib.parse import urljoin, urlsplit

import pytest

from tests.sites import PLAIN, directive

CHAIN = "chain('nn.conv2d', 'relax.matmul', 'nn.relu', 'qnn.add', 'unlisted')"
API = "".join(f".. py:function:: tvm.relay.{name}(x)\n\n" for name in ("nn.conv2d", "qnn.op.add"))


def destination(built, page, link):
    """The element that a link on this page leads to."""
    url = urlsplit(urljoin(page, link["href"]))
    name = url.path + "index.html" * url.path.endswith("/")
    return built.soup(name).find(id=url.fragment)


@pytest.mark.parametrize(
    ("builder", "pattern"),
    [("html", "{}.html"), ("dirhtml", "{}/index.html"), ("singlehtml", "index.html")],
)
def test_links_hold_on_nested_pages(plain, builder, pattern):
    header = b"# Sphinx inventory version 2\n# Project: T\n# Version: 1\n# The rest is zlib.\n"
    entry = b"tvm.relax.op.matmul py:function 1 op.html#$ -\n"
    plain.write("objects.inv", header + zlib.compress(entry))
    plain.configure(f"""{PLAIN}
extensions += ["sphinx.ext.intersphinx"]
intersphinx_mapping = {{"tvm": ("https://tvm.example/docs/", "objects.inv")}}
""")
    plain.page("ref/api", API)
    plain.page("a/b/model", directive(CHAIN, name="Net"))
    plain.page("c/prose", ":relay-node:`the activation <net:nn.relu[0]>`\n")
    plain.page("index")
    built = plain.clean_build(builder, "-n")
    model, prose = pattern.format("a/b/model"), pattern.format("c/prose")
    links = {card["data-op"]: card.a for card in built.soup(model).select("[data-op]")}
    assert destination(built, model, links["nn.conv2d"])["id"] == "tvm.relay.nn.conv2d"
    assert destination(built, model, links["qnn.add"])["id"] == "tvm.relay.qnn.op.add"
    assert links["relax.matmul"]["href"] == "https://tvm.example/docs/op.html#tvm.relax.op.matmul"
    assert links["unlisted"] is None
    link = built.soup(prose).find("a", string="the activation")
    assert destination(built, prose, link).find_parent("g")["data-op"] == "nn.relu"


def test_links_follow_edits_to_other_pages(plain):
    plain.page("model", directive("chain(*open('ops').read().split())", name="net"))
    plain.write("ops", "nn.conv2d nn.relu")
    plain.page("api")
    plain.page("index")
    assert not plain.clean_build().soup("model.html").select("svg a")
    plain.page("api", API)
    plain.page("index", "Prose.\n\n:relay-node:`net:nn.relu`\n")
    built = plain.clean_build()
    assert built.soup("model.html").select_one("svg a")["href"] == "api.html#tvm.relay.nn.conv2d"
    assert destination(built, "index.html", built.soup().find("a", string="nn.relu"))

    plain.write("ops", "nn.conv2d tanh")
    for _ in range(2):
        [(where, message)] = plain.build().warnings
        assert where == "index.rst:6"
        assert "'nn.relu' matches nothing" in message


@pytest.mark.parametrize(
    ("target", "words"),
    [("other:a", "no diagram has the name 'other'"), ("net", "a colon"), ("net:a[", "cannot read")],
)
def test_a_wrong_target_warns_and_keeps_its_text(plain, target, words):
    plain.page("index", f":relay-node:`the text <{target}>`\n\n", directive(CHAIN, name="net"))
    built = plain.build("html", "-n")
    [(where, message)] = built.warnings
    assert (where, words in message) == ("index.rst:4", True)
    assert "the text" in built.soup().text
