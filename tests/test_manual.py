"""The manual agrees with the code, and keeps the addresses that it has published."""

import inspect
import re

import pytest

from sphinxcontrib_relayviz import show
from sphinxcontrib_relayviz.options import OPTIONS
from tests.environments import ROOT

DOCS = ROOT / "docs"
#: The pages of 0.1.0, each with its labels, and those that keep the anchors of former headings.
#: Other sites link to these, so none may move.
PUBLISHED = {
    "ci.rst": "ci cache without-tvm",
    "cli.rst": "cli cli-render cli-prune",
    "configuration.rst": "configuration linked-sources",
    "costs.rst": "costs",
    "development.rst": "development",
    "directive.rst": "directive",
    "extending.rst": "extending node-style readers saved-graph graph-node scopes",
    "importing.rst": "importing shapes printed",
    "index.rst": "resnet8 first-relax",
    "install.rst": "install environments graphviz",
    "ir.rst": "ir",
    "links.rst": "links links-findings links-pre-commit",
    "lowered.rst": "lowered",
    "lowering.rst": "lowering the-model operators-become-kernels loops-get-a-schedule "
    "kernels-become-source",
    "overview.rst": "overview",
    "passes.rst": "passes text-diff",
    "performance.rst": "performance links-speed",
    "printing.rst": "printing",
    "reading.rst": "reading small detail selectors",
    "review.rst": "review",
    "schedules.rst": "schedules",
    "show.rst": "show capture-show",
    "viewer.rst": "viewer",
    "zoo.rst": "zoo resnet50",
    "tutorials/GALLERY_HEADER.rst": "tutorials",
    "tutorials/first_model.py": "first-layer",
    "tutorials/memory_bandwidth.py": "",
    "tutorials/optimisation_passes.py": "",
    "tutorials/partitioning.py": "partitioned",
    "tutorials/scheduling_a_mean.py": "",
}


def read(name):
    return (DOCS / name).read_text("utf-8")


def option_rows():
    """Each row of the table of options: its name, its kind of value, its meaning, who lacks it."""
    row = r"^   \* - ``([a-z-]+)``(.*)\n     - ((?:.*\n)+?)     -(.*)$"
    return re.findall(row, read("options.rst"), re.M)


def test_the_table_has_each_option_once():
    assert sorted(name for name, *_ in option_rows()) == sorted(OPTIONS)


def test_the_table_says_who_takes_each_option():
    for name, _, _, lacking in option_rows():
        takers = OPTIONS[name].takers
        takes = {
            "show": "show" in takers or name in inspect.signature(show).parameters,
            "render": "command" in takers,
        }
        assert re.findall(r"\w+", lacking) == [who for who in takes if not takes[who]], name


def test_the_table_tells_flags_from_options_with_a_value():
    flags = {name for name, value, *_ in option_rows() if not value}
    assert flags == {name for name, option in OPTIONS.items() if option.is_flag} | {"context"}


@pytest.mark.parametrize("name", ["view", "detail", "direction", "blocks", "align"])
def test_the_table_has_every_choice(name):
    with pytest.raises(ValueError, match="is not one of ") as refusal:
        OPTIONS[name].check("?")
    choices = str(refusal.value).partition("is not one of ")[2].split(", ")
    (meaning,) = (row[2] for row in option_rows() if row[0] == name)
    assert set(re.findall(r"``(\w+)``", meaning)) - {"figure"} == set(choices)


def test_the_readme_lists_every_page():
    listed = re.findall(r"\(docs/(\w+)\.rst\)", (ROOT / "README.md").read_text("utf-8"))
    generated = {"sg_execution_times"}
    assert {"index", *listed} == {page.stem for page in DOCS.glob("*.rst")} - generated


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_labels_stay_on_their_pages(name):
    labels = re.findall(r'(?:^\.\. _|:name: |show\(.*name=")([\w-]+)', read(name), re.M)
    assert set(PUBLISHED[name].split()) <= set(labels)
