"""The mistakes of manual conversion, each at its real line."""

import pytest

from tests.links.projects import findings, project, text, write

# Each line, and the kind and replacement of its finding.
MISTAKES = {
    "A py:class:`kit.Pass`.": ("missing-colon", ":py:class:`kit.Pass`"),
    "See ref:`it <guide>`.": ("missing-colon", ":ref:`it <guide>`"),
    "Call :py:method:`kit.Pass.run`.": ("unknown-role", ":py:meth:`kit.Pass.run`"),
    "See :rfe:`guide`.": ("unknown-role", ":ref:`guide`"),
    ".. _lost": ("label-colon", ".. _lost:"),
    "See :ref:`it <gide>`.": ("undefined-label", None),
    "A :py:class:`Pass`.": ("short-name", ":py:class:`kit.Pass`"),
    "Do :meth:`~Pass.run`.": ("short-name", ":meth:`~kit.Pass.run`"),
}
SOUND = """
    :ref:`guide`, :ref:`It <Setup>`, :py:class:`.Pass`, :py:class:`!Pass`, :py:class:`dict`,
    :py:func:`numpy.build`, ``ref:`x```, a ratio:`x`, :kbd:`q`, :math:`a`, :ref:`genindex`.

    .. role:: mine

    :mine:`x`, :relay-node:`the sum <net:add>`, :ref:`the net <net>` and :numref:`net`.

    .. relay-graph::
       :name: net
       :caption: A net

       raise SystemExit(":nope:`x`")

    ::

       py:class:`X` :nope:`x` :ref:`nowhere`
       .. _lost
       .. _guide:

    .. relayviz: ignore

    :nope:`x`

    .. currentmodule:: kit

    :py:func:`build`
    """


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    root = tmp_path_factory.mktemp("slips")
    script = '"""\nT\n=\n"""\nx = 1  # see :py:meth:`kit.Pass.run`\n\n# %%\n'
    script += "".join(f"# {line}\n#\n" for line in MISTAKES)
    write(root / "examples", {"README.txt": "G\n=\n", "slips.py": script})
    files = {
        "slips.rst": "Slips\n=====\n\n" + "".join(f"{line}\n\n" for line in MISTAKES),
        "sound.rst": f"Sound\n=====\n\n{text(SOUND)}",
        "myst.md": "(setup)=\n# M\n\n{py:method}`kit.Pass.run`\n{ref}`gide`\n{py:class}`Pass`\n",
    }
    conf = "sphinx_gallery_conf = {'examples_dirs': '../examples', 'gallery_dirs': 'auto'}"
    docs = project(root, files, conf, ["myst_parser", "sphinx_gallery.gen_gallery"])
    by_file = {}
    for each in findings(docs):
        by_file.setdefault(each["path"].rpartition("/")[2], {})[each["line"]] = each
    return by_file


@pytest.mark.parametrize(("name", "first_line"), [("slips.rst", 4), ("slips.py", 8)])
@pytest.mark.parametrize("line", MISTAKES)
def test_mistake(found, name, first_line, line):
    finding = found[name][first_line + 2 * list(MISTAKES).index(line)]
    assert (finding["kind"], finding["replacement"]) == MISTAKES[line]


def test_a_role_in_a_code_comment(found):
    assert found["slips.py"][5]["kind"] == "role-in-comment"


def test_markdown(found):
    assert [(line, each["kind"]) for line, each in found["myst.md"].items()] == [
        (1, "duplicate-label"),
        (4, "unknown-role"),
        (5, "undefined-label"),
        (6, "short-name"),
    ]
    assert found["myst.md"][5]["suggestions"] == ["guide"]


def test_both_places_of_a_duplicate_label(found):
    assert found["guide.rst"][8]["message"] == "the label setup is also defined at myst.md:1"


def test_no_false_alarm(found):
    assert found.get("sound.rst") is None


# Each role, and the level, replacement and suggestions of its finding.
DOUBTS = {
    ":mod:`grids`": None,  # an intersphinx project
    ":func:`grids.zeros`": None,
    ":mod:`yaml`": None,  # it can be imported
    ":mod:`meshes`": ("notice", None, ["kit.meshes"]),
    ":func:`meshes.join`": ("notice", None, ["kit.meshes.join"]),
    ":func:`join`": ("warning", ":func:`kit.meshes.join`", []),
    ":func:`meshes`": None,  # no function has that name
    ":paper:`1234`": ("warning", None, []),
    ":docs:`elsewhere`": ("warning", None, [":doc:"]),
    ":docs:`guide`": ("warning", ":doc:`guide`", []),
    ":function:`kit.build`": ("warning", ":func:`kit.build`", []),
}


@pytest.fixture(scope="module")
def doubts(tmp_path_factory):
    names = {"grids": "zeros", "meshes": "join", "yaml": "dump"}
    entries = (f".. module:: kit.{key}\n.. function:: {name}()\n" for key, name in names.items())
    files = {
        "more.rst": "More\n====\n\n" + "".join(entries),
        "p.rst": "P\n=\n\n" + "".join(f"{role}\n" for role in DOUBTS),
        "prose.md": "# Prose\n\nOf class:`Pass`, and :nope:`x`.\n",
    }
    conf = "intersphinx_mapping = {'grids': ('https://grids.example.org/', None)}"
    root = tmp_path_factory.mktemp("doubts")
    found = findings(project(root, files, conf, ["sphinx.ext.intersphinx", "myst_nb"]))
    assert {each["path"] for each in found} == {"p.rst"}
    return {each["original"]: each for each in found}


@pytest.mark.parametrize("role", DOUBTS)
def test_a_replacement_is_only_given_where_it_keeps_the_meaning(doubts, role):
    found = doubts.get(role)
    assert (found and (found["level"], found["replacement"], found["suggestions"])) == DOUBTS[role]
