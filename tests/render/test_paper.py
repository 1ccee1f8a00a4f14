"""Which of a drawing's pictures are printed, and what is said of the others."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sphinxcontrib_relayviz.render.drawing import Drawing, StepDrawing, Tab
from sphinxcontrib_relayviz.render.paper.choice import MOST_PAGES, MOST_PAGES_OF_BLOCKS
from sphinxcontrib_relayviz.render.paper.sections import MOST_LINES_OF_CODE, sections
from sphinxcontrib_relayviz.render.parts import Code, GraphPictures, Picture, Program, ProgramText
from sphinxcontrib_relayviz.render.text.whole import listing

#: One of these fills a page, as a first picture or as a block.
PAGE = 700, 1000


def picture(body, **fields):
    return Picture(body.upper(), body, **fields)


def step(label, *pictures, text=None):
    parts = [GraphPictures(list(pictures)), *([Program(text)] if text else [])]
    return StepDrawing(label, "", {}, [Tab("", "", {}, parts)])


def drawing(*steps):
    return Drawing("What it is", list(steps), [])


def program(text, signs=""):
    return ProgramText("python", text, signs or " " * len(text.split("\n")), [])


def shown(found):
    return [[each.picture, *(title for title, _ in each.blocks)] for each in found]


PASSES = drawing(
    step("Input", picture("top"), picture("a"), picture("b"), picture("a", same_as=(0, 0, 1))),
    StepDrawing("", "Fold changed nothing", {}, [], unchanged=["Fold"]),
    step(
        "Fuse",
        picture("fused", changed=True),
        picture("a", same_as=(0, 0, 1)),
        picture("c", changed=True),
        picture("k", loops=4, loops_first=True),
        picture("nest", changed=True),
    ),
)


def test_auto_gives_each_block_once_and_later_only_what_changed():
    found = sections(PASSES, "auto")
    assert shown(found) == [["top", "[1, 3] A", "[2] B"], [""], ["fused", "[2] C", "[3] K: loops"]]
    assert found[2].blocks[1].body == "nest"
    assert [each.note for each in found] == ["", "", "No marks: [1]."]


def test_all_gives_every_block_and_none_gives_the_steps_alone():
    assert [len(each.blocks) for each in sections(PASSES, "all")] == [3, 0, 4]
    assert shown(sections(PASSES, "none")) == [["top"], [""], ["fused"]]
    assert listing(PASSES, "none") == "Input\ntop\n\nFold changed nothing\n\nFuse\nfused"


def test_a_tab_that_repeats_another_or_did_not_change_takes_a_line():
    def tabs(*pictures):
        labels = "prefill", "decode", "verify"
        return [
            Tab(label, "", {}, [GraphPictures(each)])
            for label, each in zip(labels, pictures, strict=True)
        ]

    first = tabs(
        [picture("p"), picture("layer")],
        [picture("d"), picture("layer", same_as=(0, 0, 1))],
        [picture("p", same_as=(0, 0, 0))],
    )
    later = tabs(
        [picture("q", changed=True)],
        [picture("d", same_as=(0, 1, 0))],
        [picture("p", same_as=(0, 0, 0))],
    )
    found = sections(drawing(*map(StepDrawing, "AB", ["", ""], [{}, {}], [first, later])), "auto")
    assert [(each.headings, each.picture, each.note) for each in found] == [
        (["A", "prefill"], "p", ""),
        (["decode"], "d", "Shown above: [1]."),
        (["verify"], "", "The picture is as for prefill."),
        (["B", "prefill"], "q", ""),
        ([], "", "As before: decode, verify."),
    ]


@given(st.integers(1, 30), st.integers(0, 30))
def test_a_book_has_a_limit_keeps_both_ends_and_accounts_for_every_picture(steps, blocks):
    def pictures(at):
        return (picture(f"{at}.{each}", changed=True, size=PAGE) for each in range(blocks + 1))

    whole = drawing(*(step(f"Step {at}", *pictures(at)) for at in range(steps)))
    found = sections(whole, "auto", in_book=True)
    printed = sum(len(each.blocks) for each in found)
    assert printed == min(steps * blocks, MOST_PAGES_OF_BLOCKS, max(MOST_PAGES - steps + 1, 0))
    assert sum(bool(each.picture) for each in found) == min(steps, MOST_PAGES + 1)
    assert found[0].picture and found[-1].picture
    for each in found:
        named = {int(title[1:].partition("]")[0]) for title, _ in each.blocks}
        for first, last in re.findall(r"Left out: \[(\d+)–?(\d*)\]", each.note):
            named |= set(range(int(first), int(last or first) + 1))
        assert named == set(range(1, blocks + 1)) or each.note.startswith("Its pictures are left")
    is_whole = steps <= MOST_PAGES + 1 and printed == steps * blocks
    assert sum(":blocks: all" in each.note for each in found) == (not is_whole)
    assert shown(sections(whole, "auto")) == shown(sections(whole, "all", in_book=True))


def test_small_blocks_share_a_page():
    small = (picture(str(number), size=(200, 200)) for number in range(41))
    (section,) = sections(drawing(step("", *small)), "auto", in_book=True)
    assert (len(section.blocks), section.note) == (40, "")


def test_text_is_whole_then_a_diff_then_the_generated_code():
    generated = [Code("cuda", "void add();\n", "add_kernel")]
    whole = drawing(
        step("Input", picture("a"), text=program("x = 1\ny = 2")),
        step("Fold", picture("b"), text=program("x = 1\ny = 2\ny = 3", " -+")),
        StepDrawing("CUDA", "", {}, [Tab("", "", {}, generated)]),
    )
    code = [block for each in sections(whole, "none") for block in each.code]
    assert [each.language for each in code] == ["python", "diff", "cuda"]
    assert code[0].text == "x = 1\ny = 2"
    assert [line[0] for line in code[1].text.split("\n") if "y" in line] == ["-", "+"]
    assert listing(whole).endswith("CUDA\n\nadd_kernel:\nvoid add();")


@pytest.mark.parametrize("kernels", [1, 7, 400])
def test_a_book_cuts_long_code_and_counts_what_it_cut(kernels):
    generated = [Code("c", "line\n" * (2800 // kernels), f"k{n}") for n in range(kernels)]
    whole = drawing(
        step("Input", picture("a"), text=program("\n".join("x" * 10))),
        StepDrawing("C", "", {}, [Tab("", "", {}, generated)]),
    )
    short, long = (each.code for each in sections(whole, "auto", in_book=True))
    kept = sum(len(each.text.split("\n")) for each in long)
    assert (short[0].note, kept) == ("", MOST_LINES_OF_CODE - 10)
    assert long[-1].note == f"{2800 - kept:,} more lines are left out in print."
    assert len(sections(whole, "all", in_book=True)[1].code) == kernels
