"""Which URLs mean a page of the project."""

import pytest

from tests.links.projects import findings, project

OLD = "https://old.example.net/project/docs"
VERSIONED = "https://kit.example.io/en/latest"

MEANINGS = {
    "http://docs.example.org/guide.html": "guide",
    "HTTPS://Docs.Example.org:443/guide.html": "guide",
    f"{OLD}/guide.html#setup": "setup",
    f"{VERSIONED}/guide.html": "guide",
    "https://kit.example.io/en/stable/guide.html": "guide",
    "https://kit.example.io": "index-page",
    "https://kit.example.io/index.html": "index-page",
    "@/latest/guide.html": "guide",
    "@/en/stable/guide.html": "guide",
    "https://docs.example.org": "index-page",
    "@/index.html": "index-page",
    f"{OLD}/": "index-page",
    "@/dev/": "dev",
    "@/dev": "dev",
    "@/dev/index.html": "dev",
    "@/guide/": "guide",
    "@/guide/#setting-up": "setup",
    "@/guide/index.html": "guide",
    "@/guide.html?highlight=set%20up#setting-up": "setup",
    "@/guide.html#": "guide",
    "@/guide.html#user-guide": "guide",
    "@/guide.html#setting%2Dup": "setup",
    "@/dev/d%C3%A9j%C3%A0%20vu.html": "seen",
    "../guide.html#cafe": "cafe",
    "index.html": "dev",
    "./index.html": "dev",
}
OTHERS = [
    "https://kit.example.io/en/v1.0/guide.html",
    "https://kit.example.io/de/latest/guide.html",
    "https://kit.example.io/guide.html",
    "https://old.example.net/",
    "@/0.7/guide.html",
    "https://old.example.net/project/guide.html",
    f"{OLD}-next/guide.html",
    "https://docs.example.org:8000/guide.html",
    "ftp://docs.example.org/guide.html",
    "@/guide.html?print=1",
    "@/_downloads/model.zip",
    "@/extra.html",
    "../../outside.html",
    "../doxygen/index.html",
    "https://[broken/guide.html",
]


@pytest.fixture(scope="module")
def replacements(tmp_path_factory):
    urls = [*MEANINGS, *OTHERS]
    files = {
        "dev/index.rst": ".. _dev:\n\nDevelopers\n==========\n",
        "dev/déjà vu.rst": ".. _seen:\n\nAgain\n=====\n",
        "dev/links.rst": "Links\n=====\n\n" + "".join(f"`a <{url}>`__\n" for url in urls),
        "more/extra.html": "",
    }
    docs = project(tmp_path_factory.mktemp("urls"), files, "html_extra_path = ['more']")
    bases = ("https://docs.example.org", OLD, VERSIONED)
    found = findings(docs, *(f"--base-url={base}" for base in bases))
    return {urls[each["line"] - 4]: each["replacement"] for each in found}


@pytest.mark.parametrize("url", MEANINGS)
def test_own(replacements, url):
    assert replacements[url] == f":ref:`a <{MEANINGS[url]}>`"


@pytest.mark.parametrize("url", OTHERS)
def test_not_own(replacements, url):
    assert url not in replacements


def test_the_setting_comes_before_html_baseurl_with_or_without_the_extension(tmp_path):
    files = {"p.rst": f"P\n=\n\n`a <{OLD}/guide.html>`_ `b <@/guide.html>`_\n"}
    (finding,) = findings(project(tmp_path, files, f"relayviz_base_urls = ['{OLD}']"))
    assert finding["url"] == f"{OLD}/guide.html"


REDIRECTED = {
    "first.html": ":ref:`a <guide>`",
    "old/first.html#setting-up": ":ref:`a <setup>`",
    "older.html": ":ref:`a <guide>`",
    "moved.html#setting-up": ":ref:`a <setup>`",
    "deep/part.html": ":ref:`a <setup>`",
    "deep/rooted.html": ":ref:`a <guide>`",
    "folder/": ":ref:`a <guide>`",
    "absolute.html": ":ref:`a <cafe>`",
    "both.html": ":ref:`a <guide>`",
    "draft-one.html": ":ref:`a <final>`",
    "first.html#lost": "guide has no anchor #lost",
    "broken.html": "there is no page nowhere",
    "loop.html": "there is no page loop",
    "away.html": None,
}


@pytest.mark.parametrize("moves", ["'moves.txt'", "dict(map(str.split, open('moves.txt')))"])
def test_redirects_are_followed(tmp_path, moves):
    conf = f"""
        rediraffe_redirects = {moves}
        redirects = {{
            "moved": "guide.html", "deep/part": "../guide.html#setup", "deep/rooted": "/guide.html",
            "folder": "../guide/", "absolute": "@/guide.html#cafe", "both": "first.html",
            "draft-*": "final/$source.html", "broken": "nowhere.html", "loop": "loop.html",
            "away": "https://example.com/",
        }}
        """
    files = {
        "moves.txt": "first.rst guide.rst\nold/first.rst guide.rst\nolder.rst first.rst\n",
        "draft-one.rst": "Draft\n=====\n",
        "final/draft-one.rst": ".. _final:\n\nFinal\n=====\n",
        "p.rst": "P\n=\n\n" + "".join(f"`a <@/{url}>`__\n" for url in REDIRECTED),
    }
    docs = project(tmp_path, files, conf, ["sphinxext.rediraffe", "sphinx_reredirects"])
    assert {
        each["url"].split("/", 3)[3]: each["replacement"] or each["message"].partition("dead: ")[2]
        for each in findings(docs)
    } == {url: outcome for url, outcome in REDIRECTED.items() if outcome}
