"""The names that a model's own modules give to blocks, such as ``layers.0`` or ``unit2–4``."""

import re
from collections.abc import Iterable

from ..blocks import WRAPPER_SHARE, Block, Path, shared_path, work_by_module
from ..operations import WEIGHTED

#: A name ends in at most so many words, with their numbers. More are too long for a card.
_MOST_WORDS = 2
_NUMBERED = re.compile(r"(.*?)(\d{1,9})")


class ModuleNames:
    def __init__(self, layers: Iterable[Block]) -> None:
        """``layers`` are all the calls, layers and idioms of one function."""
        self._work = work_by_module(layers)

    def of_layer(self, block: Block, within: Path) -> str:
        """The end of the path of a layer or a norm, after ``within``."""
        return self._shortened(block.path, within, _MOST_WORDS if block.heavy else 1)

    def of_larger_block(self, block: Block, within: Path) -> str:
        """The name of the module that a block is, or the range of modules that a repeat is.

        Empty if the module has layers outside the block, or the block has layers outside it.
        """
        layers = sum(each.name in WEIGHTED for each in block.operations)
        if layers <= self._work[block.path] <= block.heavy:
            return self._shortened(block.path, within)
        return self._range(block, within) if block.is_repeat else ""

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
