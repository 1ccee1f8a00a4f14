"""A paragraph that was wrapped is wrapped again, and no other."""

import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sphinxcontrib_relayviz.links.scan.markup import Syntax
from sphinxcontrib_relayviz.links.scan.source import FileKind, SourceFile

ROLE = ":ref:`the rule <guide-measuring-flour>`"
LONG = "Once the dough has rested for an hour under a cloth, see rule_ and add some"
NEXT = "more flour to it, a spoon at a time, until it no longer sticks to the bowl or"
LAST = "to your hands."


def converted(folder, text, kind=FileKind.REST, role=ROLE):
    path = folder / "source"
    path.write_bytes(text.encode())
    source = SourceFile(
        path, kind, "utf-8", Syntax.MYST if kind is FileKind.MARKDOWN else Syntax.REST
    )
    links = [link for markup in source.markups for link in markup.links]
    return source.rewritten(edit for link in links for edit in link.span.replace(role))


def test_what_runs_over_joins_the_next_line_if_it_fits(tmp_path):
    first, second = converted(tmp_path, f"{LONG}\n{LAST}\n").splitlines()
    assert (first, second) == (LONG.partition(" rule_")[0], f"{ROLE} and add some {LAST}")


def test_later_lines_are_not_touched_to_make_room(tmp_path):
    lines = converted(tmp_path, f"{LONG}\n{NEXT}\n{LAST}\n").splitlines()
    assert lines[1:] == [f"{ROLE} and add some", NEXT, LAST]


@pytest.mark.parametrize(
    "text",
    [
        f"{LONG}.\n",
        f"{LONG} {NEXT} {LONG}\n",
        f"{LONG}.\nThen wait.\nThen bake it.\n",
        f"{NEXT}\n{LAST}\n\n{NEXT} {NEXT}.\n{LONG}.\n",
        f".. csv-table::\n\n   {LONG}\n   {LAST}\n",
    ],
    ids=["alone", "one line", "a sentence to a line", "beside a wrapped one", "csv"],
)
def test_what_was_not_wrapped_stays_so(tmp_path, text):
    assert converted(tmp_path, text) == text.replace("rule_", ROLE)


@pytest.mark.parametrize(
    ("kind", "before", "first", "margin", "after"),
    [
        (FileKind.REST, "", "- ", "  ", ""),
        (FileKind.REST, "", ".. note:: ", "   ", ""),
        (FileKind.GALLERY_SCRIPT, '"""\r\nT\r\n=\r\n"""\r\n# %%\r\n', "# ", "# ", ""),
        (FileKind.MODULE, "def f():\r\n", '    """', "    ", '"""'),
    ],
)
def test_new_lines_keep_the_margin_and_the_line_ends(tmp_path, kind, before, first, margin, after):
    text = f"{before}{first}{LONG}\r\n{margin}{NEXT}{after}\r\n"
    lines = converted(tmp_path, text, kind).removeprefix(before).split("\r\n")
    assert lines[1:] == [f"{margin}{ROLE} and add some", f"{margin}{NEXT}{after}", ""]


@pytest.mark.parametrize(
    ("kind", "marker", "margin"),
    [
        (FileKind.REST, "* ", "  "),
        (FileKind.REST, "#. ", "   "),
        (FileKind.REST, "(a) ", "    "),
        (FileKind.MARKDOWN, "- ", "  "),
        (FileKind.MARKDOWN, "> 1. ", ">    "),
    ],
)
def test_an_item_that_fitted_a_wrapped_file_goes_on_fitting(tmp_path, kind, marker, margin):
    wrapped, end = f"{NEXT} so\n{LAST}\n\n", ""
    item = LONG
    if kind is FileKind.MARKDOWN:
        item, end = LONG.replace("rule_", "[rul]"), "\n[rul]: rule.html\n"
    result = converted(tmp_path, f"{wrapped}{marker}{item}\n{end}", kind)
    lines = result.removeprefix(wrapped).removesuffix(end).splitlines()
    assert lines == [f"{marker}{LONG.partition(' rule_')[0]}", f"{margin}{ROLE} and add some"]


WORDS = st.sampled_from(["knead", "the", "dough,", "rule_", "-", "1.", "``a b``", "slowly"])


@given(st.lists(WORDS, min_size=30, max_size=60), st.integers(60, 90))
@settings(max_examples=60)
def test_the_words_stay_and_no_line_begins_a_list(tmp_path_factory, words, width):
    lines = textwrap.wrap(" ".join(words).replace("a b", "a\0b"), width - 8)
    text = "".join(f"then {line} so\n" for line in lines).replace("\0", " ")
    result = converted(tmp_path_factory.mktemp("wrap"), text)
    assert result.split() == text.replace("rule_", ROLE).split()
    assert not any(line.startswith(("- ", "1. ")) for line in result.splitlines())
    assert max(map(len, result.splitlines())) <= width
