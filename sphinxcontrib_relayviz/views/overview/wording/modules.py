"""The names that a model's own modules give to blocks, such as ``layers.0`` or ``unit2–4``."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ..blocks import WRAPPER_SHARE, Block, Path, shared_path, work_by_module
from ..operations import NORMS, WEIGHTED

#: A name ends in at most so many words, with their numbers. More are too long for a card.
_MOST_WORDS = 2
#: A title that lists more modules than this is no longer taken in at a glance.
_MOST_MODULES = 3
_NUMBERED = re.compile(r"(.*?)(\d{1,9})")


class ModuleNames:
    def __init__(self, layers: Iterable[Block]) -> None:
        """``layers`` are all the calls, layers and idioms of one function."""
        self._work = work_by_module(layers)
        #: False for a model that names none of its modules.
        self.has_any = len(self._work) > 1

    def of_layer(self, block: Block, within: Path) -> str:
        """The end of the path of a layer or a norm, after ``within``."""
        return self._shortened(block.path, within, _MOST_WORDS if block.heavy else 1)

    def of_larger_block(self, block: Block, within: Path) -> str:
        """The name of the module that a block is, or the range of modules that a repeat is.

        Empty if the module has layers outside the block, or the block has layers outside it.
        """
        layers = sum(each.name in WEIGHTED for each in block.operations)
        path = block.path
        if block.heavy == 1:  # That is the path of its one layer, which its norms may not share.
            norms = (each for each in block.walk() if not each.heavy and each.names & NORMS.keys())
            path = shared_path([path, *(each.path for each in norms)]) if path else ()
        if layers <= self._work[path] <= block.heavy:
            return self._shortened(path, within)
        return self._range(block, within) if block.is_repeat else ""

    def of_contents(self, layers: Sequence[Block], within: Path, width: int) -> str:
        """The largest modules that these layers fill, such as ``encode, blocks.0–2, …``.

        They are in the order of the layers. Those with least work are left out to fit ``width``.
        Empty if the ones that fit have less than half of the work.
        """
        work, filled = work_by_module(layers), Counter[Path]()
        for layer in layers:
            starts = (layer.path[:length] for length in range(1, len(layer.path) + 1))
            if layer.heavy and (path := next((p for p in starts if work[p] == self._work[p]), ())):
                filled[path] = work[path]
        names = {path: self._shortened(path, within, 1) for path in filled}
        # The names of lone layers, such as `Conv.7`, say less than their operators do.
        if max(filled.values(), default=0) < 2 or not all(names.values()):
            return ""
        ranges = _ranges([(names[path], filled[path]) for path in filled])
        for most in range(min(len(ranges), _MOST_MODULES), 0, -1):
            kept = dict(ranges.most_common(most))
            text = ", ".join(name for name in ranges if name in kept)
            text += "" if sum(kept.values()) == work[()] else ", …"
            if len(text) <= width and 2 * sum(kept.values()) >= work[()]:
                return text
        return ""

    def _range(self, repeat: Block, within: Path) -> str:
        """``unit2–4``, if each unit of a repeat is one such module, and they are in order."""
        depth = len(repeat.path) + 1
        paths = [unit.path[:depth] for unit in repeat.parts]
        first, last = (self._shortened(path, within) for path in (paths[0], paths[-1]))
        start, stop = _NUMBERED.fullmatch(first), _NUMBERED.fullmatch(last)
        is_range = start and stop and start[1] == stop[1] and int(start[2]) < int(stop[2])
        return f"{first}–{stop[2]}" if stop and is_range else ""

    def _shortened(self, path: Path, within: Path, most: int = _MOST_WORDS) -> str:
        """The last words of a path, less ``within`` and the modules that wrap the whole model."""
        start = len(shared_path((path, within))) if within else 0
        words = [at for at, word in enumerate(path) if not word.isdigit()]
        if start >= len(path) or not words:
            return "" if start else ".".join(path)
        for at in words[:-1]:
            if self._work[path[: at + 1]] >= WRAPPER_SHARE * self._work[()] > 0:
                start = max(start, at + 1)
        # A number needs the word before it.
        start = max([at for at in words if at <= start] or [0])
        return ".".join(path[max(start, words[-most:][0]) :])


def _ranges(modules: Sequence[tuple[str, int]]) -> Counter[str]:
    """The work of each module by its name, with ``up.1–3`` for ``up.1``, ``up.2`` and ``up.3``."""
    by_stem: dict[str, dict[str, int]] = {}
    for name, work in modules:
        found = _NUMBERED.fullmatch(name)
        stem, number = found.groups() if found else (name, "")
        numbers = by_stem.setdefault(stem, {})
        numbers[number] = numbers.get(number, 0) + work
    ranges = Counter[str]()
    for stem, numbers in by_stem.items():
        ordered = sorted(int(each) for each in numbers if each)
        if len(ordered) == len(numbers) > 1 and ordered[-1] - ordered[0] == len(ordered) - 1:
            ranges[f"{stem}{ordered[0]}–{ordered[-1]}"] = sum(numbers.values())
        else:
            ranges.update({stem + number: work for number, work in numbers.items()})
    return ranges
