"""A drawing as a run of sections, one for each tab of each step, to be read from top to bottom."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple, TypeAlias

from ...views.wording import printable
from ..drawing import Drawing, StepDrawing, Tab
from ..parts import Chart, Code, GraphPictures, Legend, Note, Picture, Program, Table
from .choice import MOST_PAGES, MOST_PAGES_OF_BLOCKS, Position, ShownPictures, choose, pictures_of
from .headings import heading

#: In a book, for all of a diagram's programs, diffs and generated code. It is about ten pages.
MOST_LINES_OF_CODE = 600
_MOST_RUNS_NAMED = 6


class PrintedBlock(NamedTuple):
    """The picture of a closed block. Its title has the number on its card."""

    title: str
    body: str


#: A part that stands above a section's blocks. Of a graph, that is its first picture.
TopPart: TypeAlias = Picture | Chart | Table | Note | Legend


class Section(NamedTuple):
    """One tab of one step, as it is printed. The fields are in reading order, and may be empty."""

    #: The step's, in its first section, and the tab's.
    headings: list[str]
    top: tuple[TopPart, ...] = ()
    blocks: tuple[PrintedBlock, ...] = ()
    #: Says which pictures are left out, and why.
    note: str = ""
    code: tuple[Code, ...] = ()

    @property
    def picture(self) -> str:
        """The body of its graph's first picture. Empty if that is not shown."""
        return next((part.body for part in self.top if isinstance(part, Picture)), "")


def sections(drawing: Drawing, blocks: str, in_book: bool = False) -> list[Section]:
    """The sections to print, with the pictures that the option ``blocks`` asks for.

    A book has pages, and so a limit; a listing or a file has none.
    """
    choice = choose(drawing, blocks, in_book)
    found = [
        section
        for index, step in enumerate(drawing.steps)
        for section in _of_step(drawing, index, step, choice, blocks)
    ]
    if choice.cut:
        limits = (
            f"At most {MOST_PAGES} pages of pictures follow the first, {MOST_PAGES_OF_BLOCKS} of "
            "them blocks, unless the diagram has :blocks: all."
        )
        last = max(index for index, section in enumerate(found) if section.note)
        found[last] = found[last]._replace(note=f"{found[last].note} {limits}")
    return _with_less_code(found) if in_book and blocks != "all" else found


def _of_step(
    drawing: Drawing, index: int, step: StepDrawing, choice: ShownPictures, blocks: str
) -> Iterator[Section]:
    if not step.tabs:
        yield Section([printable(heading(step))])
    # Tabs may share one text, as a schedule's dataflow and its loops do.
    codes = [tuple(_code_blocks(tab, is_first=not index)) for tab in step.tabs]
    quiet = []
    for number, tab in enumerate(step.tabs):
        positions = [Position(index, number, each) for each in range(len(pictures_of(tab)))]
        shown = not positions or positions[0] in choice.shown
        lines = ["" if number else heading(step), heading(tab) if len(step.tabs) > 1 else ""]
        section = Section(
            [printable(line) for line in lines if line],
            tuple(_top(tab, shown)),
            tuple(_blocks(tab, positions, choice)),
            " ".join(_left_out(drawing, tab, positions, choice, blocks)),
            () if codes[number] in codes[number + 1 :] else codes[number],
        )
        is_wanted = shown or positions[0] in choice.cut or positions[0] in choice.repeats
        if number and not (is_wanted or section.blocks or section.code):
            quiet.append(printable(tab.label))
        else:
            yield section
    if quiet:
        yield Section([], note=f"As before: {', '.join(quiet)}.")


def _top(tab: Tab, shown: bool) -> Iterator[TopPart]:
    """Where a tab's pictures are not ``shown``, only what sums up its step is."""
    for part in tab.parts:
        if isinstance(part, Note):
            if part.role == "item":
                yield replace(part, text=f"• {printable(part.text)}")
            elif shown or part.role == "summary":
                yield replace(part, text=printable(part.text))
        elif shown and isinstance(part, GraphPictures):
            yield part.pictures[0]
        elif shown and isinstance(part, Chart | Table | Legend):
            yield part


def _code_blocks(tab: Tab, is_first: bool) -> Iterator[Code]:
    """The program's text is whole in the first step, and a diff in the others."""
    for part in tab.parts:
        if isinstance(part, Code):
            yield _printable(part)
        elif isinstance(part, Program) and is_first:
            yield _printable(Code(part.text.language, part.text.plain(), note=part.text.note))
        elif isinstance(part, Program) and (diff := part.text.diff()):
            yield _printable(Code("diff", diff, note=part.text.note))


def _printable(code: Code) -> Code:
    lines = code.text.strip("\n").expandtabs(4).split("\n")
    return replace(code, title=printable(code.title), text="\n".join(map(printable, lines)))


def _blocks(tab: Tab, positions: list[Position], choice: ShownPictures) -> Iterator[PrintedBlock]:
    on_card = _numbers_on_cards(tab)
    alike: dict[Position, list[int]] = {at: [] for at in positions[1:] if at in choice.shown}
    for position in positions[1:]:
        if (original := choice.repeats.get(position, position)) in alike:
            alike[original].append(on_card[position.number])
    for position in sorted(alike, key=lambda at: on_card[at.number]):
        number = on_card[position.number]
        title = tab.pictures[number].title + ": loops" * (number != position.number)
        yield PrintedBlock(
            f"{_numbered(alike[position])} {title}", tab.pictures[position.number].body
        )


def _numbers_on_cards(tab: Tab) -> list[int]:
    """No card names a kernel's loops, so they go by the number of its dataflow."""
    kernels = {picture.loops: number for number, picture in enumerate(tab.pictures)}
    return [kernels.get(number, number) for number in range(len(tab.pictures))]


def _left_out(
    drawing: Drawing, tab: Tab, positions: list[Position], choice: ShownPictures, blocks: str
) -> Iterator[str]:
    if not positions:
        return
    top, *others = positions
    if top in choice.cut:
        yield "Its pictures are left out."
        return
    if first := choice.repeats.get(top):
        step = drawing.steps[first.step]
        names = (step.label * (first.step != top.step), step.tabs[first.tab].label)
        yield printable(f"The picture is as for {', '.join(filter(None, names)) or 'the first'}.")
    on_card = _numbers_on_cards(tab)
    above = {on_card[at.number] for at in others if choice.repeats.get(at, at)[:2] != top[:2]}
    cut = {on_card[at.number] for at in others if at in choice.cut}
    seen = {on_card[at.number] for at in others if at in choice.shown or at in choice.repeats}
    unmarked = set(on_card[1:]) - seen - cut if blocks == "auto" and top in choice.shown else ()
    for words, numbers in (("Shown above", above), ("No marks", unmarked), ("Left out", cut)):
        if numbers:
            yield f"{words}: {_numbered(numbers)}."


def _numbered(numbers: Iterable[int]) -> str:
    """Such as ``[1, 4–7]``."""
    counted = enumerate(sorted(set(numbers)))
    runs = [[n for _, n in run] for _, run in groupby(counted, lambda each: each[1] - each[0])]
    named = (f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs[:_MOST_RUNS_NAMED])
    more = sum(map(len, runs[_MOST_RUNS_NAMED:]))
    return f"[{', '.join(named)}{f' and {more:,} more' * bool(more)}]"


def _with_less_code(found: list[Section]) -> list[Section]:
    """The sections with their code cut to what a book allows.

    They share the lines evenly, and a short one leaves its share to the others.
    """
    lengths = [sum(code.text.count("\n") + 1 for code in each.code) for each in found]
    left = MOST_LINES_OF_CODE
    for done, length in enumerate(sorted(lengths)):
        if length > (share := left // (len(lengths) - done)):
            return [each._replace(code=tuple(_cut(each.code, max(share, 1)))) for each in found]
        left -= length
    return found


def _cut(blocks: tuple[Code, ...], room: int) -> Iterator[Code]:
    lines = [block.text.split("\n") for block in blocks]
    for index, block in enumerate(blocks):
        more = sum(map(len, lines[index:])) - room
        if more > 0 and len(lines[index]) >= room:
            note = f"{more:,} more {'lines are' if more > 1 else 'line is'} left out in print."
            text = "\n".join(lines[index][:room])
            yield replace(block, text=text, note=f"{note} {block.note}".strip())
            return
        room -= len(lines[index])
        yield block
