"""Which links stay URLs because of their words or their file, and the near misses of each."""

import pytest

from tests.links.projects import findings, notebook, project, text, write

GUIDE = "@/guide.html"
BADGE = "[Open](https://colab.research.google.com/github/kit/book.ipynb)"
PAIRED = "---\njupytext:\n  text_representation: {format_name: myst}\n---\n"

STAY = {
    "available.rst": f"The guide is available at {GUIDE}.",
    "wrapped.rst": f"It can be found online\r\nat\r\n{GUIDE} or in print.",
    "served.md": f"> The café's menu is hosted for now at: <{GUIDE}>",
    "named.rst": f"The URL for the guide is {GUIDE}",
    "spelled.md": f"- Published under [{GUIDE}]({GUIDE})",
    "displayed.rst": f"For the steps, visit:\r\n\r\n\t{GUIDE}",
    "displayed_too.md": f"And our guide\n\n<{GUIDE}>",
    "announce/1.0.rst": f"See {GUIDE}.",
    "announcement-2.rst": f"See {GUIDE}.",
    "viewed.md": "This page is best viewed [here](@/viewed.html).",
    "tools/readme.md": f"[a]({GUIDE})",
    "../UPGRADING.rst": f"`a <{GUIDE}>`__",
    "paired.md": f"{BADGE} [a]({GUIDE})",
}
CONVERT = {
    "see.rst": f"See {GUIDE} for what is available.",
    "look.rst": f"Have a look at {GUIDE}.",
    "two_sentences.rst": f"It is available. Start at {GUIDE}.",
    "titled.rst": f"It is available at `the guide <{GUIDE}>`__.",
    "after_a_sentence.rst": f"That is all.\n\n{GUIDE}",
    "item.rst": f"Read these:\r\n\r\n- {GUIDE}",
    "item_too.md": f"Read these:\n\n- <{GUIDE}>",
    "see_also.rst": f"Some text\n\n.. seealso::\n\n   {GUIDE}",
    "announce/1.1.rst": f"See `the guide <{GUIDE}>`__.",
    "announcer.rst": f"See {GUIDE}.",
    "top.md": "Back to [the top](@/top.html).",
    "other.md": f"It is best viewed in [the guide]({GUIDE}).",
    "FAQ.rst": f"`a <{GUIDE}>`__",
    "../snippet.rst": f"`a <{GUIDE}>`__",
    "no_notebook.md": f"{BADGE} [a]({GUIDE})",
}


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    root = tmp_path_factory.mktemp("spared")
    includes = "Page\n====\n\n.. include:: ../UPGRADING.rst\n\n.. include:: ../snippet.rst\n"
    badge = '<a href="https://githubtocolab.com/kit/book.ipynb">Open</a>'
    files = {"includes.rst": includes, "book.ipynb": notebook(f"# B\n\n{badge} [a]({GUIDE})")}
    docs = project(root, files, "", ["myst_nb"])
    for name, body in (STAY | CONVERT).items():
        title = "" if name.startswith("..") else "Page\n====\n\n"
        start = PAIRED if name == "paired.md" else "\ufeff"
        write(docs, {name: text(f"{start}{title}{body}\n").encode()})
    return {each["path"].rpartition("/")[2] for each in findings(docs) if each["replacement"]}


@pytest.mark.parametrize("name", [*STAY, "book.ipynb"])
def test_stays_a_url(converted, name):
    assert name.rpartition("/")[2] not in converted


@pytest.mark.parametrize("name", CONVERT)
def test_a_near_miss_is_converted(converted, name):
    assert name.rpartition("/")[2] in converted
