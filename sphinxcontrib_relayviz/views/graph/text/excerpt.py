"""The ``ir`` option: the part of TVM's print that a tab draws, with the changes in it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from ....graph import Graph
from ...wording import count
from ..model import Vertex, ViewGraph
from .line_diff import same_lines
from .program_text import ProgramText, near_changes

MOST_LINES, MOST_CHARACTERS = 2_000, 250_000
_DEFINITION = re.compile(r"(\s*)def @?([^\s(\[]+)")
_LANGUAGES = {"relay": "relay", "relax": "python", "tir": "python", "te": "python"}


class _Row(NamedTuple):
    """A line of the text that is shown."""

    sign: str
    text: str
    #: The name of the function that it is part of, if any.
    function: str
    #: Its number in the earlier print and in this one, or 0.
    old: int
    new: int


def language_of(module: Graph) -> str:
    """The name of the Pygments lexer for its text."""
    return _LANGUAGES.get(module.ir, "text")


def program_text(
    module: Graph,
    earlier: Graph | None,
    view_graph: ViewGraph,
    vertices: Sequence[Vertex],
    cropped: bool,
) -> ProgramText | None:
    """``vertices`` are those of ``view_graph`` and of its kernels' loops, in any order."""
    if not module.text:
        return None
    language = language_of(module)
    new = Print(module.text)
    old = Print(earlier.text) if earlier and earlier.text else None
    if old and len(old.functions) == len(new.functions) == 1:
        # Two lone functions are compared with each other, whatever they are called.
        old.functions = dict(zip(new.functions, old.functions.values(), strict=True))
    regions = view_graph.regions()
    drawn = {region.function.name for region in regions}
    roots = {region.function.name for region in regions if region.root}
    if roots.isdisjoint([*new.functions, *(old.functions if old else ())]):
        drawn = roots = {*new.functions, *(old.functions if old else ())}
    rows = _rows(new, old, drawn, language, view_graph.successors)
    spans = _spans(rows, vertices)
    wanted = _around_vertices(rows, spans, roots) if cropped else set(range(len(rows)))
    kept = _within_limits(rows, wanted, roots)
    note = ""
    if len(kept) < len(wanted):
        note = (
            f"{len(kept):,} of {count(len(wanted), 'line')} are shown. "
            "The options function and focus choose others."
        )
    text, signs, numbers = _elided(rows, kept, "//" if language == "relay" else "#")
    lines = list(_shown_lines(rows, numbers, vertices, spans))
    starts: dict[str, int] = {}
    for at, number in numbers.items():
        if rows[at].function in new.functions:
            starts.setdefault(rows[at].function, number)
    entry = next((name for name in starts if name in roots), "")
    return ProgramText(language, text, signs, lines, note, tuple(starts.items()), entry)


class Print:
    """TVM's print of a module, cut into its functions."""

    def __init__(self, text: str) -> None:
        self.lines = text.rstrip("\n").split("\n")
        #: The lines of each function, from 0, with its decorators and the blank lines after it.
        self.functions: dict[str, range] = {}
        found = [(at, m) for at, line in enumerate(self.lines) if (m := _DEFINITION.match(line))]
        starts = {}
        for at, match in found:
            if len(match[1]) <= len(found[0][1][1]):
                while at and self.lines[at - 1].lstrip().startswith("@"):
                    at -= 1
                starts[match[2]] = at
        # A lone Relay function or expression has no name, and follows the version's line.
        starts = starts or {"main": int(text.startswith("#[version"))}
        ends = [*starts.values(), len(self.lines)]
        self.preamble = range(ends[0])
        for (name, start), end in zip(starts.items(), ends[1:], strict=True):
            self.functions[name] = range(start, end)


def _rows(
    new: Print,
    old: Print | None,
    drawn: set[str],
    language: str,
    successors: Mapping[Vertex, Vertex],
) -> list[_Row]:
    pairs = [(was.node.lines, now.node.lines) for was, now in successors.items()]
    old_hints = {was[0]: now[0] for was, now in pairs if was and now}
    new_hints = {line: line for line in old_hints.values()}
    gone = [name for name in old.functions if name not in new.functions] if old else []
    rows: list[_Row] = []
    for name in ("", *(name for name in (*new.functions, *gone) if name in drawn)):
        now = new.functions.get(name, range(0)) if name else new.preamble
        if old is None:
            rows += [_Row(" ", new.lines[at], name, 0, at + 1) for at in now]
        else:
            was = old.functions.get(name, range(0)) if name else old.preamble
            same = same_lines(
                [old.lines[at] for at in was],
                [new.lines[at] for at in now],
                language,
                [old_hints.get(at + 1) for at in was],
                [new_hints.get(at + 1) for at in now],
            )
            rows += _merged(old, was, new, now, same, name)
    while rows and not rows[-1].text.strip():
        rows.pop()
    return rows


def _merged(
    old: Print, was: range, new: Print, now: range, same: list[tuple[int, int]], name: str
) -> Iterator[_Row]:
    a = b = 0
    for next_a, next_b in (*same, (len(was), len(now))):
        for at in was[a:next_a]:
            if old.lines[at].strip():
                yield _Row("-", old.lines[at], name, at + 1, 0)
        for at in now[b:next_b]:
            yield _Row("+" if new.lines[at].strip() else " ", new.lines[at], name, 0, at + 1)
        if next_b < len(now):
            yield _Row(" ", new.lines[now[next_b]], name, was[next_a] + 1, now[next_b] + 1)
        a, b = next_a + 1, next_b + 1


def _spans(rows: Sequence[_Row], vertices: Iterable[Vertex]) -> list[range]:
    """The rows of each vertex."""
    by_old = {row.old: at for at, row in enumerate(rows) if row.old}
    by_new = {row.new: at for at, row in enumerate(rows) if row.new}
    spans = []
    for vertex in vertices:
        places = by_old if vertex.mark == "removed" else by_new
        ends = [places[line] for line in _lines_of(vertex) if line in places]
        if ends and vertex.was and vertex.was.node.lines:
            # The line that a changed card had stands just above the one that it has.
            above = by_old.get(vertex.was.node.lines[0])
            ends += [above] if above == ends[0] - 1 else []
        weights = {places.get(node.lines[0]) for _, node in vertex.folded() if node.lines}
        # Relay declares a free weight just above its first use.
        while ends and (row := min(ends) - 1) in weights and rows[row].text.startswith("free_var"):
            ends.append(row)
        spans.append(range(min(ends), max(ends) + 1) if ends else range(0))
    return spans


def _shown_lines(
    rows: Sequence[_Row],
    numbers: Mapping[int, int],
    vertices: Sequence[Vertex],
    spans: Sequence[range],
) -> Iterator[tuple[int, ...]]:
    """As ``ProgramText.lines``. ``numbers`` has the line of each row that is shown."""
    by_new = {rows[at].new: number for at, number in numbers.items() if rows[at].new}
    for vertex, span in zip(vertices, spans, strict=True):
        if not (shown := [numbers[at] for at in span if at in numbers]):
            yield 0, 0
            continue
        folded = vertex.folded() if vertex.mark != "removed" else ()
        weights = (node for _, node in folded if node.kind == "weight" and node.lines)
        declared = {by_new[node.lines[0]] for node in weights if node.lines[0] in by_new}
        yield shown[0], shown[-1], *sorted(declared.difference(shown))


def _lines_of(vertex: Vertex) -> Sequence[int]:
    """Its first and last line. An output with no ``return`` has those of what computes it."""
    if vertex.node.lines or vertex.node.kind != "output":
        return vertex.node.lines
    is_removed = vertex.mark == "removed"
    sources = (each for each in vertex.sources() if (each.mark == "removed") == is_removed)
    lines = [line for source in sources for line in source.node.lines]
    return (min(lines), max(lines)) if lines else ()


def _around_vertices(rows: Sequence[_Row], spans: Iterable[range], roots: set[str]) -> set[int]:
    """The rows of a crop, under the headings of their functions. Callees are whole."""
    kept = {at for span in spans for at in span}
    if not kept:
        return set(range(len(rows)))
    for function, run in groupby(range(len(rows)), lambda at: rows[at].function):
        body = list(run)
        if function not in roots:
            kept.update(body)
        elif not kept.isdisjoint(body):
            kept.update(
                at for at in body if rows[at].text.lstrip().startswith(("@", "def ", "fn ("))
            )
    return kept


def _within_limits(rows: Sequence[_Row], wanted: set[int], roots: set[str]) -> set[int]:
    """If not all fit: the functions that were asked for before their callees, changes first."""
    near = near_changes("".join(row.sign for row in rows))
    # Where a pass rewrites everything, the earlier program must not crowd out this one.
    surplus = set([at for at in sorted(wanted) if rows[at].sign == "-"][MOST_LINES // 4 :])

    def rank(at: int) -> tuple[int, ...]:
        function = rows[at].function
        is_heading = function in roots and _DEFINITION.match(rows[at].text)
        in_body = bool(function and not is_heading)
        return at in surplus, in_body, at not in near, function not in roots, at

    kept, size = set(), 0
    for at in sorted(wanted, key=rank)[:MOST_LINES]:
        if (size := size + len(rows[at].text) + 1) > MOST_CHARACTERS:
            break
        kept.add(at)
    return kept


def _elided(rows: Sequence[_Row], kept: set[int], comment: str) -> tuple[str, str, dict[int, int]]:
    """The text with a comment for each gap, its signs, and the line of each row that is kept."""
    lines: list[tuple[str, str]] = []
    numbers = {}
    for shown, group in groupby(range(len(rows)), kept.__contains__):
        run = list(group)
        if shown:
            numbers.update({at: len(lines) + offset for offset, at in enumerate(run, 1)})
            lines += [(rows[at].sign, rows[at].text) for at in run]
        else:
            first = rows[run[0]].text
            indent = first[: len(first) - len(first.lstrip())]
            lines.append((".", f"{indent}{comment} ... {count(len(run), 'line')} left out"))
    return "\n".join(text for _, text in lines), "".join(sign for sign, _ in lines), numbers
