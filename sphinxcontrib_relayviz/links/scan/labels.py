"""Find where labels are defined."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from docutils.nodes import fully_normalize_name

from .source import SourceFile

_LABEL = re.compile(
    r"""^[#\ufeff \t]*(?P<whole>
        \.\.[ ]+_`?(?P<rest>[^`\r\n]+?)`?:
        | \((?P<markdown>[^\s()]+)\)=
        | :name:[ ]+(?P<option>\S.*?)
    )[ \t]*\r?$""",
    re.VERBOSE | re.MULTILINE,
)


def labels_in(text: str) -> Iterator[tuple[str, int]]:
    """The name and offset of whatever looks like a label's definition."""
    for match in _LABEL.finditer(text):
        name = match["rest"] or match["markdown"] or match["option"]
        yield fully_normalize_name(name), match.start("whole")


def repeated_labels(sources: Iterable[SourceFile]) -> dict[str, list[tuple[SourceFile, int]]]:
    """Each label that is defined more than once, with the offsets of its definitions."""
    places = defaultdict(list)
    for source in sources:
        for name, offset in labels_in(source.text):
            places[name].append((source, offset))
    repeated = {name: list(_labels(found)) for name, found in places.items() if len(found) > 1}
    return {name: found for name, found in repeated.items() if len(found) > 1}


def _labels(places: list[tuple[SourceFile, int]]) -> Iterator[tuple[SourceFile, int]]:
    """The places that really define a label: not examples in code, nor names for URLs."""
    for source, offset in places:
        for markup in source.markups:
            urls = (each.span.start for each in markup.definitions if each.url)
            if offset in markup.marks and offset not in urls:
                yield source, offset
